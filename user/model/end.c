// SPDX-License-Identifier: GPL-2.0
#include "model/end.h"

static const struct urs_end_info ends[URS_END_COUNT + 1] = {
	[URS_END_ROOT] = { "root", "root" },
	[URS_END_KERNEL_THREAD] = { "kernel-thread", "kernel thread" },
	[URS_END_IO_WORKER] = { "io-worker", "io_uring worker" },
	[URS_END_EXEC] = { "exec", "exec in progress" },
	[URS_END_EXIT] = { "exit", "task exiting" },
	[URS_END_GUEST] = { "guest", "running a guest" },
	[URS_END_NO_USER_REGS] = { "no-user-regs", "no user registers" },
	[URS_END_STACK_CUT] = { "stack-cut", "stack too large",
				"raise --stack-size (past 64 KiB only with the module)" },
	[URS_END_STACK_HOLE] = { "stack-hole", "stack not readable",
				 "a page was not in memory; record with the module, which skips untouched pages, and as root, so that swapped ones are read back" },
	[URS_END_NO_MAPPING] = { "no-mapping", "address not mapped" },
	[URS_END_NO_FILE] = { "no-file", "binary not readable",
			      "keep the binaries in place and readable" },
	[URS_END_NO_UNWIND_INFO] = { "no-unwind-info", "no unwind info",
				     "install debug files, or rebuild with unwind tables (.cfi directives in assembly)" },
	[URS_END_BAD_UNWIND_INFO] = { "bad-unwind-info", "damaged unwind info",
				      "reinstall or rebuild the binary" },
	[URS_END_UNKNOWN_REGISTER] = { "unknown-register", "register not known",
				       "if the recording chose its registers with --user-regs, leave that out" },
	[URS_END_BAD_FRAME] = { "bad-frame", "implausible frame",
				"correct the .cfi directives of the outermost function shown" },
	[URS_END_TOO_DEEP] = { "too-deep", "too many frames" },
	[URS_END_UNSUPPORTED] = { "unsupported", "unsupported code",
				  "if you chose an --unwinder, leave that out" },
	[URS_END_FRAME_POINTERS] = { "frame-pointers", "frame pointers only",
				     "record with uregsample, or with perf record --call-graph dwarf" },
	[URS_END_OTHER_STACK] = { "other-stack", "continues on another stack",
				  "record with the module and CAP_SYS_PTRACE, to follow signal handlers, Go and OCaml" },
	[URS_END_TOP_UNKNOWN] = { "top-unknown", "top of stack unknown",
				  "only 64 KiB of a coroutine's stack are copied; run deeper code in a thread" },
	[URS_END_RED_ZONE] = { "red-zone", "red zone not copied",
			       "record with the module" },
	[URS_END_EXCEPTION] = { "exception", "exception being delivered" },
	[URS_END_RETURN_PROBE] = { "return-probe", "return probe",
				   "record with the module, or remove the other tool's uretprobe" },
	[URS_END_JVM_UNREADABLE] = { "jvm-unreadable", "JVM not readable",
				     "record a running JVM with uregsample; code that it first ran just before its exit cannot be read" },
	[URS_END_VIRTUAL_THREAD] = { "virtual-thread",
				     "virtual thread's callers in the heap" },
	[URS_END_DEOPTIMIZATION] = { "deoptimization",
				     "Java frame being deoptimized" },
	[URS_END_COUNT] = { "unknown", "unknown reason" },
};

const struct urs_end_info *urs_end_describe(unsigned int end)
{
	return &ends[urs_min(end, URS_END_COUNT)];
}
