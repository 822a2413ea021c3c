// SPDX-License-Identifier: GPL-2.0
#include "model/end.h"

static const struct urs_end_info ends[URS_END_COUNT + 1] = {
	[URS_END_ROOT] = { "root", "root" },
	[URS_END_KERNEL_THREAD] = { "kernel-thread", "kernel thread" },
	[URS_END_IO_WORKER] = { "io-worker", "io_uring worker" },
	[URS_END_EXEC] = { "exec", "exec in progress",
			   "the old stack is gone; --user-only leaves these out" },
	[URS_END_EXIT] = { "exit", "task exiting",
			   "its memory is gone; --user-only leaves these out" },
	[URS_END_GUEST] = { "guest", "running a guest",
			    "profile inside the guest" },
	[URS_END_NO_USER_REGS] = { "no-user-regs", "no user registers" },
	[URS_END_STACK_CUT] = { "stack-cut", "stack too large",
				"raise --stack-size (past 64 KiB only with the module)" },
	[URS_END_STACK_HOLE] = { "stack-hole", "stack not readable",
				 "its pages were swapped out or being moved (kernel.numa_balancing); without the module, also during exec" },
	[URS_END_NO_MAPPING] = { "no-mapping", "address not mapped",
				 "unwind while the process runs" },
	[URS_END_NO_FILE] = { "no-file", "binary not readable",
			      "keep the binaries in place and readable" },
	[URS_END_NO_UNWIND_INFO] = { "no-unwind-info", "no unwind info",
				     "install debug files, or build with -fasynchronous-unwind-tables or frame pointers" },
	[URS_END_BAD_UNWIND_INFO] = { "bad-unwind-info", "damaged unwind info",
				      "reinstall or rebuild the binary" },
	[URS_END_UNKNOWN_REGISTER] = { "unknown-register", "register not known",
				       "sample all user registers" },
	[URS_END_BAD_FRAME] = { "bad-frame", "implausible frame",
				"look for assembly with wrong CFI in the outermost frame" },
	[URS_END_TOO_DEEP] = { "too-deep", "too many frames" },
	[URS_END_UNSUPPORTED] = { "unsupported", "unsupported code",
				  "use the default unwinder" },
	[URS_END_FRAME_POINTERS] = { "frame-pointers", "frame pointers only",
				     "record with --call-graph dwarf" },
	[URS_END_OTHER_STACK] = { "other-stack", "continues on another stack" },
	[URS_END_COUNT] = { "unknown", "unknown reason" },
};

const struct urs_end_info *urs_end_describe(unsigned int end)
{
	return &ends[urs_min(end, URS_END_COUNT)];
}
