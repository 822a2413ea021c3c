/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_CODE_H
#define URS_SYMBOLS_CODE_H

#include "model/machine.h"
#include "symbols/symbol.h"

/* The instructions and source lines of a file that a profile names. */
struct urs_code;

/*
 * Looks at @path, in perf's cache and on the debuginfod servers. Fails with
 * -ESTALE if there is only another build. @build_id is in hex; if it is "",
 * the file at @path is taken unchecked.
 */
int urs_code_open(const char *path, const char *build_id,
		  struct urs_code **result);
void urs_code_free(struct urs_code *code);

enum urs_machine urs_code_machine(const struct urs_code *code);
/* Finds the bytes of the function at the ELF address @start, or fails. */
int urs_code_function(struct urs_code *code, u64 start, const u8 **bytes,
		      size_t *size);
/* Names the instruction at an ELF address. Valid until the next call. */
void urs_code_symbolize(struct urs_code *code, u64 address,
			struct urs_symbol *symbol);

#endif
