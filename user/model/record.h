/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MODEL_RECORD_H
#define URS_MODEL_RECORD_H

#include "model/end.h"
#include "model/heap.h"
#include "model/info.h"
#include "model/user_state.h"

/* The records and changes that every source yields. */

#define URS_COMM_SIZE 16

enum urs_context {
	URS_CONTEXT_HYPERVISOR,
	URS_CONTEXT_KERNEL,
	URS_CONTEXT_USER,
	URS_CONTEXT_COUNT
};

/* The part of a call chain in one context, innermost first. */
struct urs_chain {
	const u64 *addresses;
	u32 count;
};

struct urs_sample {
	u32 event; /* index in the source's events */
	char comm[URS_COMM_SIZE]; /* "" if the source leaves it to the changes */
	u64 period; /* off-CPU: how long it had waited already */
	u32 count; /* samples that it stands for: more at a lowered rate */
	u64 cgroup; /* its id, or 0 */
	struct urs_chain chains[URS_CONTEXT_COUNT];

	/* URS_END_ROOT if @user can be unwound, else why not. */
	enum urs_end no_user;
	struct urs_user_state user;
	bool compat_syscall;
	s32 syscall; /* if user.in_syscall */

	struct urs_allocation allocation; /* only for a URS_EVENT_HEAP */
	struct urs_regs interrupted;
	struct urs_regs precise;
	bool exact;
	bool preempted; /* off-CPU: the thread was still runnable */
	bool is_waker; /* off-CPU: no wait, but whoever ends some */
	bool guest; /* the thread was running a KVM guest */
	bool kernel_chain_cut; /* outer kernel frames are missing */
	bool scaled; /* @period allows for the time that the counter was off */
	bool on_altstack; /* the first window is of a sigaltstack */
};

/* The weight of samples that were lost. */
struct urs_lost_weight {
	u32 event; /* index in the source's events */
	u64 weight;
};

enum urs_record_type {
	URS_RECORD_SAMPLE,
	URS_RECORD_SWITCH_IN, /* ends the wait of an off-CPU sample */
	URS_RECORD_LOST,
	URS_RECORD_THROTTLE,
	URS_RECORD_FREE,
	URS_RECORD_WAKEUP, /* the CPU's last waker has woken this thread */
};

struct urs_record {
	enum urs_record_type type;
	u32 size; /* bytes that it took in its ring */
	u32 cpu; /* or URS_NO_CPU */
	u32 pid;
	u32 tid;
	u64 time;
	union {
		struct urs_sample sample;
		struct urs_free freed;
		struct {
			u64 woken; /* of a switch-in: when it became runnable, or 0 */
			/* With @woken: how often the time before it counts. */
			u32 blocked_count;
			/* If not 0: the wait's sample and end are this much older. */
			u32 delay;
		};
		u64 waker_time; /* of a wake-up: that of the waker's sample */
		struct {
			u64 lost[URS_LOSS_COUNT];
			u64 lost_switch_ins;
			/* Of an on-CPU event, and of waits. 0 if unknown. */
			struct urs_lost_weight lost_weights[2];
		};
		struct {
			enum urs_throttle reason;
			u32 event; /* index in the source's events */
			u32 divisor; /* of the rate from now on, or 0 */
		} throttle;
	};
};

/* A change to a process that affects how its later samples are read. */
enum urs_change_type {
	URS_CHANGE_MAP,
	URS_CHANGE_FORK, /* a new process or thread */
	URS_CHANGE_EXEC,
	URS_CHANGE_COMM,
	URS_CHANGE_EXIT, /* of one thread */
	URS_CHANGE_CGROUP, /* a new control group; it has no pid */
	URS_CHANGE_LOST, /* changes were lost, so all known state is stale */
};

struct urs_change {
	enum urs_change_type type;
	u32 pid;
	u32 tid;
	u64 time;
	union {
		struct {
			struct urs_file_ref file; /* no path: anonymous */
			u64 offset;
			bool is_program; /* if never set: the first mapping after an exec */
		} map;
		struct {
			u32 pid;
			u32 tid;
		} parent;
		struct {
			u64 id;
			const char *path;
		} cgroup;
		char comm[URS_COMM_SIZE]; /* also for an exec */
	};
};

#endif
