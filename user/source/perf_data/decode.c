// SPDX-License-Identifier: GPL-2.0
#include "source/perf_data/decode.h"

#include <errno.h>

#include "source/perf/sample.h"

static void set_user_chain(struct urs_sample *sample, const u64 *addresses,
			   u32 count)
{
	sample->chains[URS_CONTEXT_USER] =
		(struct urs_chain){ addresses, count };
	if (count && sample->no_user == URS_END_NO_USER_REGS)
		sample->no_user = URS_END_FRAME_POINTERS;
}

/*
 * Newer versions of perf have a BPF program write the samples of --off-cpu. It
 * runs in another task, so the true fields are in the raw data.
 */
static int decode_raw_wait(const struct urs_perf_dispatcher *dispatcher,
			   struct urs_perf_extras *extras,
			   struct urs_perf_scratch *scratch,
			   struct urs_record *record)
{
	struct urs_sample *sample = &record->sample;
	size_t size = urs_cursor_left(&extras->raw) & ~(sizeof(u64) - 1);
	struct urs_cursor raw;
	u32 first, second;

	/* The data follows its 4-byte size, and so is not aligned. */
	urs_cursor_read(&extras->raw,
			urs_vec_extend(&scratch->addresses, size / sizeof(u64)),
			size);
	raw = urs_cursor_over(scratch->addresses.items, size);
	first = urs_cursor_u32(&raw);
	second = urs_cursor_u32(&raw);
	*sample = (struct urs_sample){ .event = sample->event, .count = 1 };
	sample->period = urs_cursor_u64(&raw);
	urs_perf_parse_chain(&raw, sample, extras);
	sample->cgroup = urs_cursor_u64(&raw);

	/* perf 7.3 writes the pid first in a total, and the tid in a single wait. */
	if (urs_map_get(&dispatcher->pid_of_tid, first) == second) {
		record->pid = second;
		record->tid = first;
	} else {
		record->pid = first;
		record->tid = second;
	}
	return raw.failed ? -EBADMSG : 0;
}

static int decode_wait(struct urs_perf_dispatcher *dispatcher,
		       const struct urs_perf_entry *entry,
		       struct urs_perf_extras *extras,
		       struct urs_perf_scratch *scratch,
		       struct urs_record *record)
{
	struct urs_sample *sample = &record->sample;
	struct urs_chain *chain = &sample->chains[URS_CONTEXT_USER];

	if (entry->layout->attr.sample_type & PERF_SAMPLE_RAW &&
	    decode_raw_wait(dispatcher, extras, scratch, record))
		return -EBADMSG;
	/* perf gives a wait whose stack it could not take an ip of 0. */
	if (chain->count && !chain->addresses[0])
		chain->count = 0;
	sample->no_user = chain->count ? URS_END_FRAME_POINTERS :
					 URS_END_NO_USER_REGS;
	if (urs_perf_record_time(entry->layout, entry->record) >=
	    URS_PERF_OFF_CPU_TOTALS) {
		record->cpu = URS_NO_CPU;
		urs_perf_warn(dispatcher, URS_PERF_WARN_WAIT_TOTALS);
	}
	return 0;
}

/* With --call-graph lbr, each branch is a call that has not yet returned. */
static void decode_branch_stack(const struct urs_perf_extras *extras,
				struct urs_perf_scratch *scratch,
				struct urs_sample *sample)
{
	const struct urs_chain *chain = &sample->chains[URS_CONTEXT_USER];
	u64 *addresses =
		urs_vec_extend(&scratch->addresses, 1 + extras->nr_branches);

	addresses[0] = chain->count ? chain->addresses[0] :
				      extras->branches[0].to;
	/* Callers are looked up one byte back, as return addresses are. */
	for (u64 i = 0; i < extras->nr_branches; i++)
		addresses[1 + i] = extras->branches[i].from + 1;
	set_user_chain(sample, addresses, 1 + extras->nr_branches);
}

/*
 * A precise event gives the address of the instruction that it counted, but the
 * kernel takes the chain from where the interrupt arrived a moment later.
 */
static void remove_skid(u16 misc, u64 ip, struct urs_perf_scratch *scratch,
			struct urs_sample *sample)
{
	bool in_user = (misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
		       PERF_RECORD_MISC_USER;
	struct urs_chain *chain =
		&sample->chains[in_user ? URS_CONTEXT_USER : URS_CONTEXT_KERNEL];
	u64 *copy;

	if (in_user)
		sample->chains[URS_CONTEXT_KERNEL].count = 0;
	if (!chain->count || chain->addresses[0] == ip)
		return;
	copy = urs_vec_extend(&scratch->addresses, chain->count);
	memcpy(copy, chain->addresses, chain->count * sizeof(u64));
	copy[0] = ip;
	chain->addresses = copy;
}

static void check_for_bpf(struct urs_perf_dispatcher *dispatcher,
			  const struct urs_chain *chain)
{
	urs_vec_for_each(program, &dispatcher->bpf_programs)
		for (u32 i = 0; i < chain->count; i++)
			if (chain->addresses[i] >= program->start &&
			    chain->addresses[i] < program->end)
				urs_perf_warn(dispatcher,
					      URS_PERF_WARN_BPF_NAMES);
}

static int decode_sample(struct urs_perf_dispatcher *dispatcher,
			 const struct urs_perf_entry *entry,
			 struct urs_perf_scratch *scratch,
			 struct urs_record *record)
{
	const struct perf_event_attr *attr = &entry->layout->attr;
	struct urs_sample *sample = &record->sample;
	struct urs_perf_extras extras;

	*record = (struct urs_record){ .size = entry->size,
				       .cpu = URS_NO_CPU,
				       .time = entry->time };
	if (urs_perf_parse_sample(entry->layout, entry->record, record,
				  &extras))
		return -EBADMSG;
	sample->event = entry->event;
	sample->period = entry->amount ?: sample->period;
	/* Room for every chain of this sample, so that none of them moves. */
	scratch->addresses.count = 0;
	urs_vec_reserve(&scratch->addresses, 2 * (entry->size / sizeof(u64)) +
						     entry->user_chain_count);
	if (urs_perf_events_is_off_cpu(&dispatcher->header->events,
				       entry->layout))
		return decode_wait(dispatcher, entry, &extras, scratch, record);
	if (entry->user_chain)
		set_user_chain(sample, entry->user_chain,
			       entry->user_chain_count);
	if (extras.nr_branches &&
	    attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		decode_branch_stack(&extras, scratch, sample);
	if (attr->precise_ip && extras.ip)
		remove_skid(entry->record->misc, *extras.ip, scratch, sample);
	check_for_bpf(dispatcher, &sample->chains[URS_CONTEXT_KERNEL]);
	return 0;
}

int urs_perf_decode(struct urs_perf_dispatcher *dispatcher,
		    const struct urs_perf_entry *entry,
		    struct urs_perf_scratch *scratch, struct urs_record *record)
{
	/* The file has changed; the next round will fail and say so. */
	if (entry->record->size != entry->size)
		return -EBADMSG;
	if (entry->record->type == PERF_RECORD_SAMPLE)
		return decode_sample(dispatcher, entry, scratch, record);
	if (urs_perf_parse_record(entry->layout, entry->record, record) <= 0)
		return -EBADMSG;
	if (entry->amount) {
		record->lost[URS_LOSS_OTHER] = 0;
		record->lost[URS_LOSS_RING_FULL] = entry->amount;
	}
	return 0;
}
