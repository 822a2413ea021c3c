// SPDX-License-Identifier: GPL-2.0
#include "native_recipe.h"

#include <elf.h>
#include <err.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "../../../../../module/recipe/check.h"
#include "base/alloc.h"
#include "base/file.h"
#include "source/host.h"
#include "tracee.h"

/* Fields of /proc/PID/stat. */
enum {
	STATE = 3,
	START_TIME = 22,
	START_CODE = 26,
	START_STACK = 28,
	ENV_END = 51,
};

static struct native_recipe *ring_of(struct urs_run *run)
{
	return container_of(run, struct native_recipe, run);
}

static const void *map_page(struct urs_run *run, unsigned int slot, u64 address)
{
	struct native_recipe *ring = ring_of(run);
	struct urs_window window;

	ring->page_count++;
	if (ring->target->map)
		return ring->target->map(address);
	window = tracee_read_window(ring->target->tid, address,
				    (u8 *)ring->pages[slot], URS_RUN_PAGE);
	return window.start == address && window.size ? window.bytes : NULL;
}

static bool execute(struct urs_run *run, const struct uregsample_stack_op *op,
		    u64 *x, u64 a, u64 b)
{
	const struct recipe_target *target = ring_of(run)->target;

	if (op->code == UREGSAMPLE_OP_THREAD_POINTER)
		*x = target->thread_pointer;
	else if (op->code == UREGSAMPLE_OP_START_CODE)
		*x = target->start_code + op->offset;
	else if (op->a < URS_REGS_MAX && urs_regs_have(&target->regs, op->a))
		*x = target->regs.value[op->a];
	else
		return false;
	return true;
}

struct native_recipe *native_recipe_new(u32 stack_size)
{
	static const struct urs_run_ops ops = { map_page, execute };
	struct native_recipe *ring = urs_new(struct native_recipe);

	ring->stack_size = stack_size;
	ring->run.ops = &ops;
	ring->run.writer = urs_alloc(1, urs_walk_writer_size(stack_size));
	urs_walk_writer_init(ring->run.writer, stack_size);
	return ring;
}

void native_recipe_free(struct native_recipe *ring)
{
	urs_walk_decoder_clear(&ring->decoder);
	free(ring->run.writer);
	free(ring);
}

static u64 read_thread_pointer(pid_t tid)
{
#ifdef __aarch64__
	u64 value;
	struct iovec vector = { &value, sizeof(value) };

	if (ptrace(PTRACE_GETREGSET, tid, NT_ARM_TLS, &vector))
		err(1, "PTRACE_GETREGSET");
	return value;
#else
	return ptrace(PTRACE_PEEKUSER, tid,
		      offsetof(struct user_regs_struct, fs_base), NULL);
#endif
}

void native_recipe_target(pid_t tid, struct recipe_target *target)
{
	u32 pid = urs_host_process_of(tid);
	urs_autofree char *path = urs_format("/proc/%u/stat", pid);
	urs_autofclose FILE *file = fopen(path, "re");
	u64 fields[ENV_END + 1] = {};
	char line[1024], *next;

	if (!file || !fgets(line, sizeof(line), file))
		err(1, "%s", path);
	next = strrchr(line, ')') + strlen(") S");
	for (int i = STATE + 1; i <= ENV_END; i++)
		fields[i] = strtoull(next, &next, 10);
	*target = (struct recipe_target){
		.tid = tid,
		/* An exec moves the stack. */
		.owner = urs_hash_word(fields[START_TIME] << 32 | pid,
				       fields[START_STACK]),
		.thread_pointer = read_thread_pointer(tid),
		.start_code = fields[START_CODE],
		.arguments_start = fields[START_STACK],
		.arguments_end = fields[ENV_END],
	};
	tracee_read_regs(tid, &target->regs);
}

struct urs_recipe_walk native_recipe_run(struct native_recipe *ring,
					 const struct uregsample_stack_op *ops,
					 u32 count,
					 const struct recipe_target *target)
{
	struct urs_walk_writer *writer = ring->run.writer;
	struct urs_recipe_walk walk = {};
	enum uregsample_walk_end end;
	unsigned int index;
	const char *fault = urs_program_check(ops, count, true, &index);

	if (fault)
		errx(1, "operation %u %s", index, fault);
	ring->target = target;
	ring->page_count = 0;
	ring->run.arguments_start = target->arguments_start;
	ring->run.arguments_end = target->arguments_end;
	urs_walk_begin(writer, target->owner);
	end = urs_run_program(&ring->run, ops, count, ring->stack_size);
	ring->steps = urs_min(ring->stack_size, UREGSAMPLE_MAX_STEPS) -
		      ring->run.steps;
	ring->size = urs_walk_finish(writer, end);
	if (ring->loses_records)
		return walk;
	urs_walk_commit(writer);
	if (urs_walk_decode(&ring->decoder, writer->output, ring->size, &walk))
		abort();
	return walk;
}
