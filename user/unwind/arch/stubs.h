/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ARCH_STUBS_H
#define URS_UNWIND_ARCH_STUBS_H

#include "unwind/arch/arch.h"

/*
 * A stub is a piece of code that a C library or the kernel leaves without
 * usable CFI, and that is recognised by its bytes.
 */
enum urs_stub_kind {
	URS_STUB_ROOT, /* the first frame of a thread or coroutine */
	URS_STUB_CLONE, /* parent and child run it, and differ in the result */
	URS_STUB_SIGNAL, /* a signal trampoline, with the context on the stack */
	URS_STUB_SWITCH, /* loads the context that register @base points to */
	URS_STUB_LINK, /* the return address is still in the link register */
	URS_STUB_OTHER_STACK, /* the return address is in memory that is no stack */
};

struct urs_stub {
	enum urs_stub_kind kind;
	const char *bytes;
	u8 size;
	u8 span; /* how much code belongs to the stub, from its first byte on */
	u16 offset; /* of the saved context or the CFA, from sp or @base */
	u8 base;
};

#define URS_STUB_BYTES(text) text, sizeof(text) - 1

/* False, with @row unchanged, if @address is in no stub. */
bool urs_stub_find_row(const struct urs_arch *arch,
		       const struct urs_bytes *code, u64 address,
		       struct urs_row *row);

#endif
