/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/uregsample. uregsample(4) lists the errors.
 *
 * Each open file is one session, which goes through its states once:
 *
 *	open -> CONFIGURE -> START -> read() or mmap() -> STOP -> close
 *
 * read() on a file that was never configured configures and starts it with
 * every default, so that "cat /dev/uregsample" makes a raw capture. Only the
 * program that opened the file can start it that way.
 *
 * Conventions:
 *  - The layout is the same for 32-bit and 64-bit clients, in the machine's
 *    byte order. Pointers travel as 64-bit numbers.
 *  - An ioctl's argument starts with its size. The kernel reads and writes no
 *    more than that, takes missing fields as zero, and refuses non-zero bytes
 *    that it does not know. Zero asks for the default.
 *  - Readers skip records of unknown type, ignore unknown flags, and ignore
 *    bytes that follow the known parts of a record. Additions of those kinds
 *    get a feature bit; any other change raises UREGSAMPLE_ABI_VERSION.
 *  - Times are CLOCK_MONOTONIC nanoseconds, in the initial time namespace.
 *  - Pids are those of the pid namespace of the task that configured the
 *    session, and 0 for a task that has none there.
 *  - Registers have perf's numbers, PERF_REG_X86_* or PERF_REG_ARM64_* of
 *    <asm/perf_regs.h>. Bit N of a mask stands for register N.
 */
#ifndef _UAPI_UREGSAMPLE_H
#define _UAPI_UREGSAMPLE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define UREGSAMPLE_DEVICE "/dev/uregsample"
#define UREGSAMPLE_ABI_VERSION 1
#define UREGSAMPLE_MAGIC 0x504d415347455255ULL /* "UREGSAMP" */

#define UREGSAMPLE_MAX_STACK_SIZE (8U << 20)
#define UREGSAMPLE_MAX_RING_SIZE (256U << 20)
#define UREGSAMPLE_MAX_CACHE_SIZE (64U << 20)
#define UREGSAMPLE_MAX_RECORD_SIZE (UREGSAMPLE_MAX_STACK_SIZE + (64U << 10))
#define UREGSAMPLE_MAX_TARGETS 4096 /* pids, and tids, of one session */
#define UREGSAMPLE_MAX_CHAIN 127 /* kernel frames of one sample */
#define UREGSAMPLE_MAX_WINDOWS 12 /* of one sample; 2 without stack_ops */
#define UREGSAMPLE_MAX_SLOTS 32 /* delta bases of one ring */
#define UREGSAMPLE_MAX_STACK_OPS 256
#define UREGSAMPLE_MAX_STACK_LOADS 64 /* that stack_ops run for one sample */
#define UREGSAMPLE_MAX_DATA_SIZE 256 /* bytes of a DATA window */
#define UREGSAMPLE_MAX_RETURN_PROBES 64 /* of one sample */
#define UREGSAMPLE_MAX_PROBES 4096 /* of one HEAP session */
#define UREGSAMPLE_MAX_BLOCKS (4U << 20) /* that one HEAP session tracks */
#define UREGSAMPLE_MAX_RECIPES 1024 /* of one session */
#define UREGSAMPLE_MAX_RECIPE_OPS 512
#define UREGSAMPLE_MAX_STEPS (256U << 10) /* of a recipe, for one sample */
#define UREGSAMPLE_MAX_WALK_SIZE (256U << 10) /* its words, in bytes */
#define UREGSAMPLE_MAX_NEW_NAMES_SIZE (96U << 10) /* of one sample */
#define UREGSAMPLE_MAX_NAME_SIZE (32U << 10)
#define UREGSAMPLE_MAX_NAMES 4096 /* of one ring */

/* The first sizes of the structs that have grown, as in older raw captures. */
#define UREGSAMPLE_INFO_SIZE_VER0 168
#define UREGSAMPLE_SWITCH_IN_SIZE_VER0 24
#define UREGSAMPLE_LOST_SIZE_VER0 64

/* Configuration */

enum uregsample_event {
	UREGSAMPLE_EVENT_DEFAULT, /* cycles if there is a PMU, else cpu-clock */
	UREGSAMPLE_EVENT_HARDWARE, /* event_config is a PERF_COUNT_HW_* */
	UREGSAMPLE_EVENT_SOFTWARE, /* event_config is a PERF_COUNT_SW_* */
	UREGSAMPLE_EVENT_CACHE, /* event_config as for PERF_TYPE_HW_CACHE */
	UREGSAMPLE_EVENT_RAW, /* event_config is the PMU's own code */
	/*
	 * Every period-th entry to the function at file offset event_config of
	 * probe_path, counted over all CPUs. Needs CAP_SYS_ADMIN.
	 */
	UREGSAMPLE_EVENT_FUNCTION,
	UREGSAMPLE_EVENT_NONE, /* only with UREGSAMPLE_CONFIG_OFF_CPU */
	/*
	 * Every period-th pass, on each CPU, of the tracepoint whose id in
	 * tracefs is event_config. The few that count a quantity, such as
	 * sched_stat_runtime, weigh by it.
	 */
	UREGSAMPLE_EVENT_TRACEPOINT,
	/*
	 * An event of the PMU whose type in sysfs is pmu_type, as event_config,
	 * event_config1 and event_config2 encode it. The PMU must count on a CPU
	 * and interrupt that CPU.
	 */
	UREGSAMPLE_EVENT_PMU,
	/*
	 * Allocations in pids, at random, one for every period bytes [512 KiB;
	 * at most 4 GiB]: see struct uregsample_probe. Up to event_config of the
	 * sampled blocks [131072] are tracked until they are freed. Needs
	 * CAP_SYS_ADMIN.
	 */
	UREGSAMPLE_EVENT_HEAP,
};

/* Sample only in user mode, and give no kernel call chains. */
#define UREGSAMPLE_CONFIG_USER_ONLY (1U << 0)
/* Leave out the idle task. */
#define UREGSAMPLE_CONFIG_NO_IDLE (1U << 1)
/* After START, wait until a task among pids or tids has completed an exec. */
#define UREGSAMPLE_CONFIG_ON_EXEC (1U << 2)
/* Also report waits: see struct uregsample_switch_in. */
#define UREGSAMPLE_CONFIG_OFF_CPU (1U << 3)
/* Sample only tasks in or below the cgroup v2 folder open as cgroup_fd. */
#define UREGSAMPLE_CONFIG_CGROUP (1U << 4)
/* Send every stack whole. */
#define UREGSAMPLE_CONFIG_NO_DELTA (1U << 5)
/* Send no stacks. */
#define UREGSAMPLE_CONFIG_NO_STACK (1U << 6)
/* Send no kernel frames. */
#define UREGSAMPLE_CONFIG_NO_KERNEL_CHAIN (1U << 7)
/* Sample only in kernel mode, as tracepoints all are. The user side stays. */
#define UREGSAMPLE_CONFIG_KERNEL_ONLY (1U << 8)
/* Leave out the processes that pids start after CONFIGURE. */
#define UREGSAMPLE_CONFIG_NO_INHERIT (1U << 9)
/* Also take the descendants that pids have at CONFIGURE, but not the caller. */
#define UREGSAMPLE_CONFIG_DESCENDANTS (1U << 10)
/*
 * Sample only tasks whose real user id is uid, in the caller's namespace. With
 * no pids and no tids, the caller's own process is left out.
 */
#define UREGSAMPLE_CONFIG_UID (1U << 11)
/*
 * Vary the gaps between samples around period, so that they cannot keep in step
 * with a loop. It has no effect on a frequency, a clock or a precise event.
 */
#define UREGSAMPLE_CONFIG_RANDOM_GAPS (1U << 12)
/*
 * Keep the weights free of bias under load. A filling ring lowers the rate, even
 * with no max_rate, and counts as full once the largest sample would not fit. At
 * a lowered rate, waits are chosen by their length and not by their number.
 */
#define UREGSAMPLE_CONFIG_UNBIASED (1U << 13)
/*
 * Spend memory only where samples are taken. Up to 16 CPUs of a node write to the
 * ring of the first, and a CPU moves to its own when that one is busy. The others
 * stay empty, and their data must not be touched. Such a session has no read().
 */
#define UREGSAMPLE_CONFIG_SHARE_RINGS (1U << 14)
/*
 * Also sample whoever ends a wait, be it a target or not: see struct
 * uregsample_wakeup. Needs the flags OFF_CPU and UNBIASED.
 */
#define UREGSAMPLE_CONFIG_WAKERS (1U << 15)

/*
 * A program runs within each sample of 64-bit user code, on variables v[] that
 * start as zero. It can read any address of the sampled process but those of
 * its arguments and environment, so it needs CAP_SYS_PTRACE. It never writes
 * there or faults a page in. There are two kinds:
 *
 *  - stack_ops runs in every process, and finds the stacks of a runtime that
 *    switches between several. It only jumps forward, and has no output.
 *  - A recipe runs in the processes of one executable, and walks the frames of
 *    an interpreter: see struct uregsample_recipe. It has no STACK or DATA.
 *
 * An operation that succeeds goes on with the next. One that fails changes no
 * variable, and goes on at on_failure, which is at most the number of
 * operations: the end. Fields that an operation does not use are zero.
 */
enum uregsample_op {
	/* v[x] = the user's register number a. Fails if that is unknown. */
	UREGSAMPLE_OP_REGISTER,
	/* v[x] = the thread pointer: the base of fs, or tpidr_el0. */
	UREGSAMPLE_OP_THREAD_POINTER,
	/*
	 * v[x] = the __u64 at v[a] + offset, or if size is 1, 2 or 4, a number
	 * of so many bytes. Fails if that is unaligned or cannot be read, and in
	 * stack_ops after UREGSAMPLE_MAX_STACK_LOADS loads.
	 */
	UREGSAMPLE_OP_LOAD,
	UREGSAMPLE_OP_ADD, /* v[x] = v[a] + offset */
	UREGSAMPLE_OP_BELOW, /* fails unless v[a] < v[b] */
	UREGSAMPLE_OP_EQUAL, /* fails unless v[a] == v[b] */
	/*
	 * [v[a], v[b]) is a stack that is in use from v[x] up. If it holds the
	 * sample's stack pointer, or the one that a handler on a sigaltstack has
	 * interrupted, v[b] becomes the top of that window, unless that is the main
	 * stack or a sigaltstack, whose tops the kernel knows. Otherwise, if it holds
	 * v[x], it gets a window of its own. If v[b] is 0, the stack at v[x] gets
	 * a window whose top the module finds, unless another window has v[x].
	 * Fails if none of this applies, or v[b] is no user address.
	 */
	UREGSAMPLE_OP_STACK,
	/*
	 * [v[a], v[a] + offset) gets a window. Both are multiples of 8, and offset
	 * is at most UREGSAMPLE_MAX_DATA_SIZE. Fails if no window is left.
	 */
	UREGSAMPLE_OP_DATA,
	UREGSAMPLE_OP_MULTIPLY_ADD, /* v[x] = v[a] + v[b] * offset */
	UREGSAMPLE_OP_AND, /* v[x] = v[a] & offset */
	/* v[x] = offset + the address of the executable's first PF_X segment. */
	UREGSAMPLE_OP_START_CODE,

	/* The rest is for recipes alone. */

	/*
	 * v[x] = a hash of v[x] and the v[b] bytes at v[a] + offset. Fails if
	 * those are more than UREGSAMPLE_MAX_NAME_SIZE, do not start at a
	 * multiple of 8, or cannot be read.
	 */
	UREGSAMPLE_OP_HASH,
	UREGSAMPLE_OP_EMIT, /* appends the word v[a] + offset to the output */
	/*
	 * Appends the v[b] bytes at v[a] + offset, and zeroes up to a whole word.
	 * Fails as HASH does, and then appends nothing.
	 */
	UREGSAMPLE_OP_COPY,
	/*
	 * Appends to the walk the number of the name whose key is v[a], or 0 if
	 * the name cannot be had. Then it fails, unless the reader still lacks the
	 * name: in that case output goes to the name, up to END_NAME.
	 */
	UREGSAMPLE_OP_NAME,
	/*
	 * Output goes to the walk again. The name is kept if offset is 1 and it
	 * has fitted. Otherwise, or without END_NAME, its number in the walk is 0,
	 * and the next NAME with its key tries again.
	 */
	UREGSAMPLE_OP_END_NAME,
};

#define UREGSAMPLE_STACK_VARIABLES 16

struct uregsample_stack_op {
	__u8 code; /* enum uregsample_op */
	__u8 x;
	__u8 a;
	__u8 b;
	__u16 size;
	__u16 on_failure;
	__s64 offset;
};

/*
 * Gives a recipe to all processes, now and later, whose executable is the file
 * open as fd. It replaces that file's last one; no operations remove it. Beyond
 * UREGSAMPLE_MAX_RECIPES, the one that has been idle longest goes. The session
 * is configured and may be running. It does not hold the file, but knows it by
 * its inode's numbers and size, so a recipe must check what it finds.
 *
 * A recipe's output is a walk: words, innermost frame first, whose meaning is
 * the client's. What many samples share, such as a function's name and lines,
 * goes into a name, which is sent once and then referred to by its number. A
 * key holds for one ring, recipe and process, until that calls exec.
 *
 * A recipe may loop. After UREGSAMPLE_MAX_STEPS steps, or stack_size if that is
 * less, it finds no more pages and ends at its next jump. An operation is a step,
 * 16 bytes of HASH or COPY another, finding a name up to 16 more, and finding a
 * page 64. The walk and the new names have up to a quarter of stack_size each,
 * which the stacks then lack.
 */
struct uregsample_recipe {
	__u32 size;
	__s32 fd; /* O_PATH will do */
	__aligned_u64 ops; /* struct uregsample_stack_op[] */
	__u32 op_count;
	__u32 reserved;
};

/*
 * With no pids and no tids the target is the whole system. The CPU mask, the
 * cgroup and uid narrow either kind of target. Defaults are in brackets;
 * those with a star are module parameters.
 */
struct uregsample_config {
	__u32 size;
	__u32 flags; /* UREGSAMPLE_CONFIG_* */

	__u32 event; /* enum uregsample_event */
	__u32 precise; /* perf's precise_ip, 0 to 3 */
	__aligned_u64 event_config;
	/* Events a sample [FUNCTION, TRACEPOINT: 1], a PMU's 2 or more; or ... */
	__aligned_u64 period;
	__u32 frequency; /* ... samples a second on each CPU [999*] */
	__s32 cgroup_fd;
	__aligned_u64 probe_path; /* const char * */
	__aligned_u64 min_block_ns; /* OFF_CPU: leave out shorter waits */

	/* __u32[]: processes, with all their threads and later descendants. */
	__aligned_u64 pids;
	__aligned_u64 tids; /* __u32[]: single threads */
	__u32 pid_count;
	__u32 tid_count;
	/* __u8[]: CPU N is bit N % 8 of byte N / 8, as in a cpu_set_t [all]. */
	__aligned_u64 cpu_mask;
	__u32 cpu_mask_size; /* bytes */

	/* The most stack bytes of a sample, a multiple of 8 [1 MiB*]. */
	__u32 stack_size;
	__aligned_u64 user_regs; /* [the general registers, ip and flags] */
	__aligned_u64 interrupted_regs; /* [none] */
	__aligned_u64 precise_regs; /* needs precise [none] */

	/* A power of two, at least twice stack_size [4 MiB*, or what fits]. */
	__u32 ring_size;
	/* Delta bases of each CPU, a power of two [2 MiB, or what fits]. */
	__u32 cache_size;
	/* Bytes of all rings and caches together [an eighth of the RAM]. */
	__aligned_u64 memory_limit;

	/*
	 * poll() and SIGIO report a ring that has gathered wakeup_bytes [a
	 * sixteenth of it], or has held a record for wakeup_ms [100]. With the
	 * flag UNBIASED they report it sooner if it is filling up.
	 */
	__u32 wakeup_bytes;
	__u32 wakeup_ms;

	/*
	 * Beyond max_rate samples a second on a CPU [20000*], or cpu_budget
	 * thousandths of its time [250*], the session lowers its rate: see
	 * struct uregsample_rate. HEAP, and FUNCTION on pids or tids, slow only
	 * their target, and have neither limit by default.
	 */
	__u32 max_rate;
	__u32 cpu_budget;

	__u32 uid; /* with the flag UID */
	__u32 pmu_type; /* these three with the event PMU */
	__aligned_u64 event_config1;
	__aligned_u64 event_config2;

	__aligned_u64 stack_ops; /* struct uregsample_stack_op[] */
	__u32 stack_op_count;
	__u32 reserved;
};

#define UREGSAMPLE_FEATURE_DELTA (1ULL << 0)
#define UREGSAMPLE_FEATURE_OFF_CPU (1ULL << 1)
#define UREGSAMPLE_FEATURE_FUNCTION (1ULL << 2)
#define UREGSAMPLE_FEATURE_CGROUP (1ULL << 3)
#define UREGSAMPLE_FEATURE_TRACEPOINT (1ULL << 4)
#define UREGSAMPLE_FEATURE_PMU (1ULL << 5)
#define UREGSAMPLE_FEATURE_KERNEL_ONLY (1ULL << 6)
/* The flags NO_INHERIT, DESCENDANTS and UID. */
#define UREGSAMPLE_FEATURE_TARGET_FLAGS (1ULL << 7)
#define UREGSAMPLE_FEATURE_RANDOM_GAPS (1ULL << 8)
#define UREGSAMPLE_FEATURE_STACK_OPS (1ULL << 9)
#define UREGSAMPLE_FEATURE_RETURN_PROBES (1ULL << 10)
/* uregsample_switch_in.woken and uregsample_lost.wait_ns. */
#define UREGSAMPLE_FEATURE_WAIT_TIMES (1ULL << 11)
#define UREGSAMPLE_FEATURE_UNBIASED (1ULL << 12)
#define UREGSAMPLE_FEATURE_HEAP (1ULL << 13)
#define UREGSAMPLE_FEATURE_RECIPES (1ULL << 14)
#define UREGSAMPLE_FEATURE_SHARE_RINGS (1ULL << 15)
#define UREGSAMPLE_FEATURE_STACK_TOP (1ULL << 16)
/* The flag WAKERS, and uregsample_switch_in.blocked_count. */
#define UREGSAMPLE_FEATURE_WAKERS (1ULL << 17)

/* Lockdown or kptr_restrict withholds kernel addresses from this session. */
#define UREGSAMPLE_INFO_KERNEL_HIDDEN (1U << 0)

/*
 * What the module can do, and what the session really does, with defaults
 * resolved. Before CONFIGURE the second part is zero.
 */
struct uregsample_info {
	__u32 size;
	__u32 abi_version;
	__aligned_u64 magic;
	__aligned_u64 features; /* UREGSAMPLE_FEATURE_* */
	__u32 machine; /* the kernel's: EM_X86_64 or EM_AARCH64 */
	__u32 page_size;
	__aligned_u64 supported_user_regs;
	__aligned_u64 supported_interrupted_regs;
	__aligned_u64 supported_precise_regs;
	/* The bits of a 64-bit user return address that hold a signature. */
	__aligned_u64 pointer_auth_mask;
	__u32 max_frequency;
	__u32 cpu_limit; /* every CPU number is below this */

	__u32 flags; /* UREGSAMPLE_INFO_* */
	__u32 config_flags; /* UREGSAMPLE_CONFIG_* */
	__u32 event; /* never UREGSAMPLE_EVENT_DEFAULT */
	__u32 precise;
	__aligned_u64 event_config;
	__aligned_u64 period; /* 0 if there is a frequency */
	__u32 frequency;
	__u32 stack_size;
	__aligned_u64 user_regs;
	__aligned_u64 interrupted_regs;
	__aligned_u64 precise_regs;
	__aligned_u64 min_block_ns;
	__u32 ring_count;
	__u32 ring_size;
	__u32 cache_size;
	__u32 wakeup_bytes;
	__u32 max_rate; /* 0 for no limit */
	__u32 cpu_budget;
	/* How many of the chosen CPUs lack the event, as on a hybrid machine. */
	__u32 missing_cpus;
	__u32 pmu_type;
	__aligned_u64 event_config1;
	__aligned_u64 event_config2;
	__u32 max_rings; /* that get memory: all of them, without SHARE_RINGS */
	__u32 reserved;
};

enum uregsample_loss {
	UREGSAMPLE_LOSS_RING_FULL, /* the reader was too slow */
	UREGSAMPLE_LOSS_BAD_TAIL, /* the tail was outside the ring */
	UREGSAMPLE_LOSS_OVERRUN, /* overflows came faster than their handling */
	UREGSAMPLE_LOSS_CAUSES = 4, /* with one to spare */
};

/*
 * Sums over all CPUs. After STOP, taken = delivered + the sum of lost[], and
 * lost[] equals the sums of the LOST records.
 */
struct uregsample_stats {
	__u32 size;
	__u32 reserved;
	__aligned_u64 taken; /* samples that were due */
	__aligned_u64 delivered; /* samples put into a ring */
	__aligned_u64 lost[UREGSAMPLE_LOSS_CAUSES];
	__aligned_u64 lost_switch_ins;
	__aligned_u64 skipped; /* events passed over at a lowered rate */
	__aligned_u64 throttles;
	__aligned_u64 ring_bytes; /* of all records */
	__aligned_u64 stack_bytes; /* of delivered windows, once decoded */
	__aligned_u64 busy_ns; /* time spent taking samples */
};

/* Why the last CONFIGURE, START or RECIPE failed: "field: what is wrong with it". */
struct uregsample_error {
	__u32 size;
	__u32 reserved;
	char message[184];
};

/*
 * Where to mmap() one ring. Both mappings are MAP_SHARED, of exactly these
 * sizes. A session is read through mmap() or through read(), never both.
 *
 * The producer area is read-only: a page that starts with the head, and at
 * data_offset the ring's bytes twice in a row, so that no record wraps. The
 * consumer page is writable and starts with the tail. Head and tail are __u64
 * counts of bytes that only grow:
 *
 *	head = load_acquire(producer);
 *	while (tail != head) {
 *		record = producer + data_offset + (tail & (data_size - 1));
 *		tail += record->size;
 *	}
 *	store_release(consumer, tail);
 */
struct uregsample_ring {
	__u32 size;
	__u32 index; /* in: below uregsample_info.ring_count */
	__u32 cpu;
	__u32 data_size;
	__aligned_u64 data_offset;
	__aligned_u64 producer_offset;
	__aligned_u64 producer_size;
	__aligned_u64 consumer_offset;
	__aligned_u64 consumer_size;
};

/* What a HEAP session's probe stands for, and the registers that it needs. */
enum uregsample_role {
	/*
	 * Entry to a function that allocates size bytes, times count if given.
	 * If it succeeds, or the size is 0, it frees the block at address. With
	 * result, it returns the int 0 and stores the new block's address there.
	 */
	UREGSAMPLE_ROLE_ALLOCATE,
	UREGSAMPLE_ROLE_FREE, /* entry to one that frees the block at address */
	/*
	 * As ALLOCATE, for whole pages, and in place of old_size bytes at address.
	 * Only an anonymous mapping that allows some access is sampled.
	 */
	UREGSAMPLE_ROLE_MAP,
	UREGSAMPLE_ROLE_UNMAP, /* entry to one that unmaps old_size at address */
	/*
	 * An instruction at which ALLOCATE or MAP ends, with the value that it
	 * returns in address. 0 and -4095 to -1 are failures.
	 */
	UREGSAMPLE_ROLE_RETURN,
};

#define UREGSAMPLE_NO_REGISTER 0xff

/*
 * A probe in 64-bit code, where the function's stack pointer is the one that it
 * was entered with. No return address is ever replaced. Of a thread's nested
 * calls only the outermost allocates, but all of them free.
 */
struct uregsample_probe {
	__aligned_u64 offset; /* of an instruction, in the file */
	__u8 role; /* enum uregsample_role */
	/* Each is the number of a register, or UREGSAMPLE_NO_REGISTER. */
	__u8 address;
	__u8 size;
	__u8 count;
	__u8 old_size;
	__u8 result;
	__u8 link; /* the return address; with none, that is at the stack pointer */
	__u8 reserved;
};

/*
 * For ADD_PROBES, between CONFIGURE and STOP. The probes are inserted in order,
 * and those before one that fails stay. Put FREE and UNMAP first, so that no
 * block is sampled whose free would be missed.
 */
struct uregsample_probes {
	__u32 size;
	__s32 fd; /* of the file to probe */
	__aligned_u64 probes; /* struct uregsample_probe[] */
	__u32 count;
	__u32 reserved;
};

/*
 * For the ioctl HEAP, also after STOP. It takes frees out of the module's table,
 * oldest first. They do not pass through a ring, so that none can be lost.
 */
struct uregsample_heap {
	__u32 size;
	__u32 count; /* in: the room in frees; out: how many were written */
	__aligned_u64 frees; /* struct uregsample_free[] */
	__aligned_u64 until; /* in: leave those after this time [none] */
	/* Out: totals of the session. */
	__aligned_u64 probe_hits;
	/* Calls that passed no RETURN, as after an exception, or found no room. */
	__aligned_u64 missed_calls;
	/* Blocks, and rests of mappings, for which the table had no room. */
	__aligned_u64 untracked;
	__aligned_u64 target_ns; /* after STOP: the CPU time of all targets */
};

/*
 * Narrows the TOP_UNKNOWN windows of a stack that the client has unwound to its
 * root: in the process pid, those of a stack pointer from about sp up end at top,
 * for as long as the __u64 at mark_address is mark. That should be the outermost
 * return address. The module may forget any stack; a top of 0 tells it to.
 */
struct uregsample_stack_top {
	__u32 size;
	__u32 pid;
	__aligned_u64 sp;
	__aligned_u64 top; /* a multiple of 8, at most 64 KiB above sp */
	__aligned_u64 mark_address; /* a multiple of 8, from sp and below top */
	__aligned_u64 mark;
};

/* The numbers hold no size, so that the arguments can grow. */
#define UREGSAMPLE_IOC_TYPE 0xE7
#define UREGSAMPLE_IOC_INFO _IO(UREGSAMPLE_IOC_TYPE, 0)
#define UREGSAMPLE_IOC_CONFIGURE _IO(UREGSAMPLE_IOC_TYPE, 1)
#define UREGSAMPLE_IOC_START _IO(UREGSAMPLE_IOC_TYPE, 2)
/* Afterwards poll() gives POLLHUP, and read() what is left and then 0. */
#define UREGSAMPLE_IOC_STOP _IO(UREGSAMPLE_IOC_TYPE, 3)
#define UREGSAMPLE_IOC_STATS _IO(UREGSAMPLE_IOC_TYPE, 4)
#define UREGSAMPLE_IOC_ERROR _IO(UREGSAMPLE_IOC_TYPE, 5)
#define UREGSAMPLE_IOC_RING _IO(UREGSAMPLE_IOC_TYPE, 6)
#define UREGSAMPLE_IOC_ADD_PROBES _IO(UREGSAMPLE_IOC_TYPE, 7)
#define UREGSAMPLE_IOC_HEAP _IO(UREGSAMPLE_IOC_TYPE, 8)
#define UREGSAMPLE_IOC_RECIPE _IO(UREGSAMPLE_IOC_TYPE, 9)
#define UREGSAMPLE_IOC_STACK_TOP _IO(UREGSAMPLE_IOC_TYPE, 10)

/*
 * Records
 *
 * Time never goes back within a ring. read() gives an INFO record and then
 * merges the rings, oldest record first; a record that is still being written
 * may arrive after younger ones of other CPUs. It is a stream of bytes: a
 * buffer of any size will do, and may end within a record.
 */

enum uregsample_record_type {
	UREGSAMPLE_RECORD_INFO = 1,
	UREGSAMPLE_RECORD_SAMPLE,
	UREGSAMPLE_RECORD_SWITCH_IN,
	UREGSAMPLE_RECORD_LOST,
	UREGSAMPLE_RECORD_THROTTLE, /* bare: perf pauses the event for a tick */
	UREGSAMPLE_RECORD_RATE,
	UREGSAMPLE_RECORD_STOP, /* bare: the last record of its ring */
	UREGSAMPLE_RECORD_FREE, /* only from UREGSAMPLE_IOC_HEAP */
	UREGSAMPLE_RECORD_WAKEUP,
};

struct uregsample_header {
	__u32 size; /* of the whole record, a multiple of 8 */
	__u16 type; /* enum uregsample_record_type */
	__u16 cpu; /* the one that wrote it; 0 in INFO */
	__aligned_u64 time;
};

struct uregsample_info_record {
	struct uregsample_header header;
	struct uregsample_info info;
};

enum uregsample_kind {
	UREGSAMPLE_KIND_EVENT, /* the session's event */
	UREGSAMPLE_KIND_OFF_CPU, /* a wait */
	UREGSAMPLE_KIND_WAKER, /* ends waits; it has no weight of its own */
};

/* How to unwind. The values are those of PERF_SAMPLE_REGS_ABI_*. */
enum uregsample_abi {
	UREGSAMPLE_ABI_NONE,
	UREGSAMPLE_ABI_32,
	UREGSAMPLE_ABI_64,
};

/* Whether a sample has a user side, and if not, why. */
enum uregsample_user {
	UREGSAMPLE_USER_PRESENT,
	UREGSAMPLE_USER_IDLE,
	UREGSAMPLE_USER_KERNEL_THREAD,
	UREGSAMPLE_USER_IO_WORKER, /* of io_uring or vhost */
	UREGSAMPLE_USER_EXEC, /* the registers are the old program's */
	UREGSAMPLE_USER_EXIT,
	UREGSAMPLE_USER_SWITCHED, /* the CPU changed task after the overflow */
	UREGSAMPLE_USER_FRAME_BUSY, /* the kernel was rewriting the registers */
	UREGSAMPLE_USER_INTERRUPT, /* a WAKER that is no task: no pid or comm */
};

enum uregsample_context {
	UREGSAMPLE_CONTEXT_HYPERVISOR, /* empty on x86-64 and arm64 */
	UREGSAMPLE_CONTEXT_KERNEL,
	UREGSAMPLE_CONTEXT_USER, /* the user ip: the rest takes unwinding */
	UREGSAMPLE_CONTEXTS,
};

#define UREGSAMPLE_SAMPLE_USER_REGS (1U << 0)
#define UREGSAMPLE_SAMPLE_INTERRUPTED_REGS (1U << 1)
#define UREGSAMPLE_SAMPLE_PRECISE_REGS (1U << 2)
/* The precise ip is that of the very instruction that caused the event. */
#define UREGSAMPLE_SAMPLE_EXACT (1U << 3)
/* The CPU was in kernel mode. */
#define UREGSAMPLE_SAMPLE_KERNEL (1U << 4)
/* A system call by the 32-bit convention is in progress, whatever the ABI. */
#define UREGSAMPLE_SAMPLE_COMPAT (1U << 5)
/* The task was running a KVM guest; the sample shows the host's side. */
#define UREGSAMPLE_SAMPLE_GUEST (1U << 6)
/* OFF_CPU: the thread could have gone on running. Otherwise it blocked. */
#define UREGSAMPLE_SAMPLE_PREEMPTED (1U << 7)
/* The kernel's call chain goes on beyond the frames given. */
#define UREGSAMPLE_SAMPLE_CHAIN_CUT (1U << 8)
/* Return probes have replaced return addresses. The true ones follow. */
#define UREGSAMPLE_SAMPLE_RETURN_PROBES (1U << 9)
/* The counter is shared: period is scaled up for the time that it was off. */
#define UREGSAMPLE_SAMPLE_SCALED (1U << 10)
/* HEAP: the block that has been allocated follows. */
#define UREGSAMPLE_SAMPLE_ALLOCATION (1U << 11)

/*
 * These parts follow, in this order:
 *
 *	allocation	if flags has ALLOCATION: a struct uregsample_allocation
 *	registers	if flags has USER_REGS
 *	registers	if flags has INTERRUPTED_REGS
 *	registers	if flags has PRECISE_REGS
 *	__u64 address[]	chain[0] + chain[1] + chain[2] of them, leaf first
 *	windows		window_count of struct uregsample_window with its runs
 *	return probes	if flags has RETURN_PROBES: a __u64 count, and that many
 *			struct uregsample_return_probe, innermost first
 *
 * "registers" is a __u64 mask and then a __u64 value for each bit of it,
 * lowest first. The mask holds those of the session's registers whose true
 * value is known.
 */
struct uregsample_sample {
	struct uregsample_header header;
	__u32 pid;
	__u32 tid;
	/*
	 * EVENT: the sample's weight, in events (nanoseconds for the clocks).
	 * OFF_CPU: how long the thread had already waited at header.time.
	 */
	__aligned_u64 period;
	__aligned_u64 cgroup; /* cgroup v2 id: the inode number of its folder */
	char comm[16]; /* padded with NUL */
	/*
	 * How many overflows or waits the sample stands for: 1 unless the rate
	 * was lowered. An EVENT's period already allows for it.
	 */
	__u32 count;
	__s32 syscall; /* the system call in progress, or -1 */
	__u32 flags; /* UREGSAMPLE_SAMPLE_* */
	__u8 kind; /* enum uregsample_kind */
	__u8 abi; /* enum uregsample_abi */
	__u8 user; /* enum uregsample_user */
	__u8 window_count;
	__u16 chain[UREGSAMPLE_CONTEXTS];
	__u16 reserved;
};

/* The block is an anonymous mapping, of which parts can be freed. */
#define UREGSAMPLE_ALLOCATION_MAPPING (1U << 0)

/*
 * A block is sampled with a chance of max(size, 1) / period, or for certain if
 * that is above 1. The sample's period is the size divided by that chance. Its
 * registers are those at the RETURN probe.
 */
struct uregsample_allocation {
	__aligned_u64
		id; /* counts up from 1; 0 if its free will not be reported */
	__aligned_u64 address;
	__aligned_u64 size;
	__aligned_u64 period; /* the session's, times a lowered rate's divisor */
	__aligned_u64 function; /* the ip at the call's ALLOCATE or MAP probe */
	__u32 flags; /* UREGSAMPLE_ALLOCATION_* */
	__u32 reserved;
};

enum uregsample_free_cause {
	UREGSAMPLE_FREE_CALL,
	UREGSAMPLE_FREE_EXIT, /* the process has ended without freeing it */
	UREGSAMPLE_FREE_EXEC,
};

/*
 * The end of a block, or of size bytes of a mapping. Its time is not before the
 * sample's. A block whose sample was lost has a FREE too. header.cpu is 0.
 */
struct uregsample_free {
	struct uregsample_header header;
	__aligned_u64 id;
	__aligned_u64 size;
	__u32 cause; /* enum uregsample_free_cause */
	__u32 reserved;
};

/* The window builds on the previous one of its slot. */
#define UREGSAMPLE_WINDOW_DELTA (1U << 0)
/* The stack goes on above the window, which stack_size has cut. */
#define UREGSAMPLE_WINDOW_CUT (1U << 1)
/* The stack's top is unknown: the window ends after 64 KiB, or at a likely one. */
#define UREGSAMPLE_WINDOW_TOP_UNKNOWN (1U << 2)
/* A sigaltstack. The next window, if any, is the interrupted stack. */
#define UREGSAMPLE_WINDOW_ALTSTACK (1U << 3)
/* stack_ops asked for the window. Such windows come after the others. */
#define UREGSAMPLE_WINDOW_EXTRA (1U << 4)
/* An EXTRA window that is no stack. */
#define UREGSAMPLE_WINDOW_DATA (1U << 5)
/* The last window is no memory, but a struct uregsample_walk. Ignore start. */
#define UREGSAMPLE_WINDOW_WALK (1U << 6)

/*
 * The user memory [start, start + size), as runs from the lowest address up.
 * What the runs do not reach is kept. All sizes are multiples of 8.
 *
 * The reader holds the last window of each slot of each ring. A kept byte is
 * the one at the same address in that window, where it was not in a hole. Only
 * a DELTA window keeps bytes; its base is the window whose sequence is one
 * less. The windows of one sample have different slots.
 */
struct uregsample_window {
	__aligned_u64 start;
	__u32 size;
	__u32 encoded_size; /* bytes of runs that follow */
	__u32 sequence;
	__u16 slot; /* below UREGSAMPLE_MAX_SLOTS */
	__u16 flags; /* UREGSAMPLE_WINDOW_* */
};

/* In uregsample_run.size: the memory was absent, and no bytes follow. */
#define UREGSAMPLE_RUN_HOLE (1U << 31)

/* Keep so many bytes, then take so many from behind this struct. */
struct uregsample_run {
	__u32 keep;
	__u32 size;
};

enum uregsample_walk_end {
	UREGSAMPLE_WALK_DONE, /* the recipe has run to its end */
	UREGSAMPLE_WALK_FULL, /* there was no room for more words */
	UREGSAMPLE_WALK_STEPS, /* it has used up its steps */
};

/* A recipe's output. The new names follow, and then the words of the walk. */
struct uregsample_walk {
	__u32 end; /* enum uregsample_walk_end */
	__u32 names_size; /* bytes */
};

/* The reader holds the last name of each number of each ring. */
struct uregsample_name {
	__u32 number; /* from 1 to UREGSAMPLE_MAX_NAMES */
	__u32 size; /* bytes that follow, a multiple of 8 */
};

/*
 * A call whose return address the kernel has replaced by that of its [uprobes]
 * mapping. After a longjmp() an entry may remain whose sp is below the live one.
 */
struct uregsample_return_probe {
	__aligned_u64 sp; /* at the function's first instruction */
	__aligned_u64 return_address;
};

/*
 * Ends the wait that the thread's last OFF_CPU sample, in any ring, began. The
 * wait weighs
 *
 *	(sample.period + header.time - sample.header.time) * sample.count
 *
 * nanoseconds. STOP ends the waits that are still open, and first gives those
 * that have been woken a SWITCH_IN. Threads that were waiting at START get their
 * sample then, or as soon as the ring has room. A SWITCH_IN for which there is
 * no open wait means nothing.
 *
 * With min_block_ns a wait costs almost nothing until it has proved long
 * enough: its sample is taken when it ends, after some seconds, or at STOP. A
 * few shorter waits may still be reported.
 *
 * With the flag UNBIASED, waits at a lowered rate are sampled that late too. Long
 * ones are all kept, and a short one has a chance proportional to its length.
 */
struct uregsample_switch_in {
	struct uregsample_header header;
	__u32 pid;
	__u32 tid;
	/*
	 * When the thread became runnable, which may be before it had left its
	 * CPU. 0 if it never blocked, or unknown.
	 */
	__aligned_u64 woken;
	/*
	 * The part of the wait before woken weighs so many times more. It is 1
	 * unless WAKERS are sampled at a lowered rate: then 0 if the waker was
	 * passed over, or else the number of such wakers that it stands for.
	 */
	__u32 blocked_count;
	/*
	 * Not 0 if the wait was sampled at its end, and another CPU moved a shared
	 * ring's time on meanwhile. The wait then ended so many nanoseconds before
	 * header.time, and its length is sample.period.
	 */
	__u32 delay;
};

/*
 * The thread is woken by the last WAKER sample of this CPU. One sample may serve
 * many wake-ups. The record belongs to the thread's next SWITCH_IN, if woken
 * there equals header.time here, and so may come before the wait's own sample.
 *
 * There is none for a thread that is woken before it has left its CPU, within
 * min_block_ns, or by this module. A softirq is an interrupt, unless it receives
 * a packet that the task which runs it has just sent.
 */
struct uregsample_wakeup {
	struct uregsample_header header;
	__u32 pid;
	__u32 tid;
	__aligned_u64 waker_time; /* header.time of that sample */
};

/* What this ring has lost since its last LOST record. */
struct uregsample_lost {
	struct uregsample_header header;
	__aligned_u64 samples[UREGSAMPLE_LOSS_CAUSES];
	/*
	 * The weight of the EVENT samples among them. At STOP, also that of the
	 * events that a lowered rate has skipped since the last sample.
	 */
	__aligned_u64 period;
	__aligned_u64 switch_ins;
	__aligned_u64 wait_ns; /* the weight of the lost waits, where known */
};

enum uregsample_rate_reason {
	UREGSAMPLE_RATE_RECOVERED,
	UREGSAMPLE_RATE_MAX_RATE,
	UREGSAMPLE_RATE_CPU_BUDGET,
	UREGSAMPLE_RATE_RING_FULL, /* only with the flag UNBIASED */
};

/*
 * From now on this CPU samples one in about divisor events of a kind. With the
 * flag UNBIASED it samples all waits of divisor microseconds, and fewer of the
 * shorter ones.
 */
struct uregsample_rate {
	struct uregsample_header header;
	__u32 divisor;
	__u16 kind; /* enum uregsample_kind */
	__u16 reason; /* enum uregsample_rate_reason */
};

#endif /* _UAPI_UREGSAMPLE_H */
