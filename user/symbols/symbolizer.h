/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_SYMBOLIZER_H
#define URS_SYMBOLS_SYMBOLIZER_H

#include "object/object.h"
#include "symbols/jit/query.h"
#include "symbols/symbol.h"

struct urs_symbolizer_options {
	/* Symbol tables alone: no inlined functions, source files or lines. */
	bool no_inline;
	/* The most bytes of JIT maps to read in a second; 0 for no limit. */
	u64 jit_rate;
	struct urs_kernel_ref kernel;
};

/*
 * Gives names to addresses. Not thread-safe, but it takes no lock that
 * unwinding needs. Callers cache the results, except for JIT code.
 */
struct urs_symbolizer;

struct urs_symbolizer *
urs_symbolizer_new(const struct urs_symbolizer_options *options);
void urs_symbolizer_free(struct urs_symbolizer *symbolizer);

void urs_symbolize_object(struct urs_symbolizer *symbolizer,
			  struct urs_object *object, u64 file_offset,
			  struct urs_symbol *symbol);
/*
 * The same for a symbol that is folded: chooses the function that the call
 * before @return_offset in @caller names, if its debug information tells.
 */
void urs_symbolize_called(struct urs_symbolizer *symbolizer,
			  struct urs_object *object, u64 file_offset,
			  struct urs_object *caller, u64 return_offset,
			  struct urs_symbol *symbol);
void urs_symbolize_kernel(struct urs_symbolizer *symbolizer, u64 address,
			  struct urs_symbol *symbol);
/* From the process's jitdump or perf map, as they were at the last refresh. */
void urs_symbolize_jit(struct urs_symbolizer *symbolizer,
		       const struct urs_jit_query *query,
		       struct urs_symbol *symbol);

/* Checks again for new lines in JIT maps and for changed kernel modules. */
void urs_symbolizer_refresh(struct urs_symbolizer *symbolizer);
/* Forgets a process that has exited, since its pid may be used again. */
void urs_symbolizer_forget_process(struct urs_symbolizer *symbolizer, u32 pid);

#endif
