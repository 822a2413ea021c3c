// SPDX-License-Identifier: GPL-2.0
#include "collect/builder.h"

#include "base/text.h"
#include "collect/syscall_names.h"
#include "object/cache_scale.h"

#define RECENT_THREADS 64
/* On a large server, for stacks that are not deep. */
#define MANY_RECENT_THREADS 8192
#define DEEP_FRAMES 256

/* A thread's last sample. The next one mostly has the same outer frames. */
struct recent {
	struct urs_unwound_sample *sample;
	u32 thread;
	/* The stacks of its outermost user frame, the outer two, and so on. */
	URS_VEC(u32) stacks;
};

struct urs_builder {
	const struct urs_source_info *info;
	struct urs_namer *namer;
	struct urs_cgroups *cgroups;
	u8 events[URS_EVENTS_MAX];
	struct recent recent[MANY_RECENT_THREADS];
};

struct urs_builder *urs_builder_new(const struct urs_source_info *info,
				    struct urs_namer *namer,
				    struct urs_cgroups *cgroups)
{
	struct urs_builder *builder = urs_new(struct urs_builder);

	builder->info = info;
	builder->namer = namer;
	builder->cgroups = cgroups;
	return builder;
}

static void forget_recent(struct urs_builder *builder)
{
	for (int i = 0; i < MANY_RECENT_THREADS; i++) {
		urs_unwound_sample_free(builder->recent[i].sample);
		urs_vec_free(&builder->recent[i].stacks);
		builder->recent[i].sample = NULL;
	}
}

void urs_builder_free(struct urs_builder *builder)
{
	if (!builder)
		return;
	forget_recent(builder);
	free(builder);
}

void urs_builder_restart(struct urs_builder *builder,
			 struct urs_profile *profile)
{
	const struct urs_source_info *info = builder->info;
	struct urs_strings *strings = &profile->strings;

	forget_recent(builder);
	urs_namer_restart(builder->namer);
	profile->source = urs_strings_intern(strings, info->name);
	profile->hostname = urs_strings_intern(strings, info->hostname);
	if (!profile->command)
		profile->command = urs_strings_intern(strings, info->command);
	if (!profile->wall_offset)
		profile->wall_offset = info->wall_offset;
	for (u32 i = 0; i < info->nr_events; i++) {
		const struct urs_event_info *event = &info->events[i];
		struct urs_event_type type = {
			urs_strings_intern(strings, event->name), event->unit,
			event->frequency, event->period
		};

		builder->events[i] = urs_table_intern(&profile->events, &type);
	}
}

static bool is_same_thread(const struct urs_unwound_sample *a,
			   const struct urs_unwound_sample *b)
{
	return a->pid == b->pid && a->tid == b->tid && a->cgroup == b->cgroup &&
	       a->executable == b->executable && !strcmp(a->comm, b->comm);
}

static u32 intern_thread(struct urs_builder *builder,
			 struct urs_profile *profile,
			 const struct urs_unwound_sample *sample)
{
	struct urs_strings *strings = &profile->strings;
	struct urs_thread thread = {
		.pid = sample->pid,
		.tid = sample->tid,
		.comm = urs_strings_intern(strings, sample->comm),
		.executable = urs_namer_file(builder->namer, profile,
					     sample->executable),
	};

	if (sample->cgroup) {
		const struct urs_cgroup *cgroup =
			urs_cgroups_find(builder->cgroups, sample->cgroup);

		thread.cgroup = urs_strings_intern(strings, cgroup->path);
		thread.unit = urs_strings_intern(strings, cgroup->unit);
		thread.container =
			urs_strings_intern(strings, cgroup->container);
	}
	return urs_table_intern(&profile->threads, &thread);
}

static size_t shared_frames(const struct recent *recent,
			    const struct urs_unwound_sample *sample)
{
	const struct urs_unwound_sample *last = recent->sample;
	size_t most = urs_min(recent->stacks.count,
			      sample->nr_frames - sample->nr_kernel_frames);
	size_t count = 0;

	if (!last || last->space->id != sample->space->id)
		return 0;
	for (; count < most; count++) {
		const struct urs_frame *a =
			&last->frames[last->nr_frames - 1 - count];
		const struct urs_frame *b =
			&sample->frames[sample->nr_frames - 1 - count];

		/* @last keeps its names alive, so equal pointers mean equal names. */
		if (a->ip != b->ip || a->flags != b->flags ||
		    a->kind != b->kind)
			break;
	}
	return count;
}

static u32 intern_stack(struct urs_builder *builder,
			struct urs_profile *profile, struct recent *recent,
			const struct urs_unwound_sample *sample)
{
	size_t shared = shared_frames(recent, sample);
	u32 stack = shared ? recent->stacks.items[shared - 1] : 0;
	bool reusable = true;

	recent->stacks.count = shared;
	for (u32 index = sample->nr_frames - shared; index--;) {
		struct urs_site site =
			urs_namer_site(builder->namer, profile, sample, index);

		for (u32 i = 0; i < site.count; i++) {
			struct urs_node node = { stack, site.locations[i] };

			stack = urs_table_intern(&profile->nodes, &node);
		}
		reusable &= !site.transient &&
			    index >= sample->nr_kernel_frames;
		if (reusable)
			*urs_vec_push(&recent->stacks) = stack;
	}
	return stack;
}

/* perf does not say that a sample is of an exec or exit, but its frames do. */
static u8 refine_end(const struct urs_profile *profile, u32 stack, u8 end)
{
	if (end != URS_END_STACK_HOLE && end != URS_END_NO_USER_REGS)
		return end;
	for (; stack; stack = urs_profile_node(profile, stack)->parent) {
		const struct urs_location *location = urs_profile_location(
			profile, urs_profile_node(profile, stack)->location);
		const char *name = urs_profile_text(
			profile,
			urs_profile_function(profile, location->function)->name);

		if (!strcmp(name, "do_exit"))
			return URS_END_EXIT;
		if (!strcmp(name, "bprm_execve") ||
		    urs_text_starts_with(name, "do_execveat_common"))
			return URS_END_EXEC;
	}
	return end;
}

static struct recent *recent_of(struct urs_builder *builder,
				const struct urs_unwound_sample *sample)
{
	if (urs_cache_scale() > 1 && sample->nr_frames < DEEP_FRAMES)
		return &builder->recent[sample->tid % MANY_RECENT_THREADS];
	return &builder->recent[sample->tid % RECENT_THREADS];
}

/*
 * Fills in the thread, stack and end. @sample is taken over, and stays valid
 * until the next call.
 */
static void intern_sample(struct urs_builder *builder,
			  struct urs_profile *profile,
			  struct urs_unwound_sample *sample,
			  struct urs_profile_sample *stored)
{
	struct recent *recent = recent_of(builder, sample);

	if (!recent->sample || !is_same_thread(recent->sample, sample))
		recent->thread = intern_thread(builder, profile, sample);
	stored->thread = recent->thread;
	stored->stack = intern_stack(builder, profile, recent, sample);
	stored->end = sample->end;
	if (sample->nr_frames == sample->nr_kernel_frames)
		stored->end = refine_end(profile, stored->stack, stored->end);
	urs_unwound_sample_free(recent->sample);
	recent->sample = sample;
}

/* Stores the blocked and the runnable part of a wait, one after the other. */
static void add_wait(struct urs_builder *builder, struct urs_profile *profile,
		     const struct urs_unwound_sample *sample,
		     struct urs_profile_sample stored,
		     const struct urs_profile_sample *waker)
{
	enum urs_machine machine = builder->info->machine;
	struct urs_profile_sample blocked;

	if (sample->syscall >= 0)
		stored.syscall = urs_intern_syscall(
			&profile->strings,
			sample->compat_syscall ? urs_machine_compat(machine) :
						 machine,
			sample->syscall);
	blocked = stored;
	blocked.weight *= sample->blocked_count;
	blocked.count *= sample->blocked_count;
	blocked.waker_thread = waker->thread;
	blocked.waker_stack = waker->stack;
	blocked.waker_end = waker->end;
	if (sample->blocked_count)
		*urs_vec_push(&profile->samples) = blocked;
	if (!sample->runnable)
		return;
	stored.time += stored.weight / sample->count;
	stored.weight = sample->runnable;
	stored.flags |= URS_SAMPLE_RUNNABLE | URS_SAMPLE_CONTINUED;
	*urs_vec_push(&profile->samples) = stored;
}

void urs_builder_add(struct urs_builder *builder, struct urs_profile *profile,
		     struct urs_unwound_sample *sample)
{
	struct urs_profile_sample waker = {}, stored = {
		.time = sample->time,
		.weight = sample->period - sample->runnable,
		.count = sample->count,
		.cpu = sample->cpu,
		.event = builder->events[sample->event],
		.flags = sample->flags,
	};

	if (sample->waker)
		intern_sample(builder, profile, sample->waker, &waker);
	sample->waker = NULL;
	intern_sample(builder, profile, sample, &stored);
	if (sample->arguments)
		stored.arguments = urs_table_intern(&profile->arguments,
						    sample->arguments);
	if (builder->info->events[sample->event].kind == URS_EVENT_OFF_CPU)
		add_wait(builder, profile, sample, stored, &waker);
	else
		*urs_vec_push(&profile->samples) = stored;
}

void urs_builder_add_loss(struct urs_builder *builder,
			  struct urs_profile *profile,
			  const struct urs_loss_report *loss)
{
	u32 label = urs_profile_add_label(profile, "[lost]", 0);
	const struct urs_thread thread = {
		.comm = urs_strings_intern(&profile->strings, "[lost]")
	};

	*urs_vec_push(&profile->samples) = (struct urs_profile_sample){
		.time = loss->time,
		.weight = loss->lost.weight,
		.stack = urs_profile_push_frame(profile, 0, label),
		.thread = urs_table_intern(&profile->threads, &thread),
		.cpu = loss->cpu,
		.event = builder->events[loss->lost.event],
		.flags = URS_SAMPLE_LOST,
	};
}
