// SPDX-License-Identifier: GPL-2.0
/* Chooses among the sources of rows. */
#include "unwind/find_row.h"

#include <dwarf.h>
#include <errno.h>

#include "unwind/binary.h"
#include "unwind/arch/stubs.h"
#include "unwind/analyze/analyze.h"

/* A code address, translated to the addresses of its ELF file. */
struct location {
	const struct urs_arch *arch;
	struct urs_binary *binary;
	struct urs_bytes code;
	u64 ip;
	bool is_return;
};

static u64 address_of(const struct location *location)
{
	return location->ip - location->is_return;
}

static bool locate(const struct urs_code_address *code,
		   struct location *location)
{
	const struct urs_mapping *mapping = code->mapping;
	u64 offset = urs_mapping_offset(mapping, code->ip - code->is_return);
	u64 address;

	location->binary = mapping->object ? urs_binary_of(mapping->object) :
					     NULL;
	if (!location->binary ||
	    !urs_segments_to_address(&location->binary->segments, offset,
				     &address))
		return false;
	location->arch = code->arch;
	location->code = urs_binary_segment(location->binary, address);
	location->ip = address + code->is_return;
	location->is_return = code->is_return;
	return true;
}

static enum urs_preceding preceding_of(const struct location *location)
{
	return location->arch->preceding(&location->code, location->ip);
}

/* A 64-bit program may run 32-bit code, of which its CFI knows nothing. */
static int find_fde(const struct location *location, const struct urs_cfi **cfi,
		    struct urs_fde *fde)
{
	if (location->arch != location->binary->arch)
		return -ENOENT;
	return urs_binary_find_fde(location->binary, address_of(location), cfi,
				   fde);
}

static bool find_known_code(const struct location *location,
			    struct urs_row *row)
{
	u64 entry = location->binary->elf->header.e_entry;

	if (urs_stub_find_row(location->arch, &location->code,
			      address_of(location), row))
		return true;
	if (!entry || address_of(location) - entry > 4 * KIB ||
	    !urs_analyze_is_start_up(location->arch, &location->code, entry,
				     address_of(location)))
		return false;
	urs_row_init(row, URS_ROW_ROOT);
	return true;
}

static void find_without_cfi(const struct location *location,
			     struct urs_row *row)
{
	bool after_call = location->is_return &&
			  preceding_of(location) != URS_AFTER_SYSCALL;
	bool in_clone;

	urs_row_init(row, URS_ROW_MISSING);
	if (find_known_code(location, row) && row->kind != URS_ROW_MISSING)
		return;
	in_clone = row->in_clone;
	urs_analyze_row(location->arch, &location->code, location->ip,
			after_call, row);
	row->in_clone = in_clone;
}

/* Hand-written CFI sometimes puts the return address below the stack pointer. */
static bool is_impossible(const struct urs_arch *arch,
			  const struct urs_row *row)
{
	const struct urs_rule *caller = &row->rules[row->return_reg];

	return row->kind == URS_ROW_RULES && row->cfa.reg == arch->sp &&
	       urs_row_has(row, row->return_reg) &&
	       caller->kind == URS_RULE_SAVED &&
	       (s64)row->cfa.value + caller->value < 0;
}

static bool is_frameless(const struct urs_fde *fde)
{
	const struct urs_cursor *program = &fde->program;

	return !urs_cursor_left(program) || *program->at == DW_CFA_nop;
}

static void fix_cfi_row(const struct location *location,
			const struct urs_cfi *cfi, const struct urs_fde *fde,
			struct urs_row *row)
{
	const struct urs_arch *arch = location->arch;
	struct urs_cfi_function function = {
		.code = &location->code,
		.ip = location->ip,
		.is_return = location->is_return,
		.size = fde->size,
		.is_frameless = is_frameless(fde),
	};
	struct urs_row second;

	if (!arch->fix_cfi_row)
		return;
	if (address_of(location) == fde->start &&
	    !urs_cfi_run(cfi, fde, fde->start + arch->entry_alignment, &second))
		function.second_row = &second;
	arch->fix_cfi_row(arch, &function, row);
}

/* @error, @cfi and @fde are the results of find_fde(). */
static void make_row(const struct location *location, int error,
		     const struct urs_cfi *cfi, const struct urs_fde *fde,
		     struct urs_row *row)
{
	if (!error) {
		error = urs_cfi_run(cfi, fde, address_of(location), row);
		if (error)
			urs_binary_warn(location->binary, cfi, fde);
		else
			fix_cfi_row(location, cfi, fde, row);
		if (!error && !is_impossible(location->arch, row))
			return;
	}
	find_without_cfi(location, row);
	if (error == -EINVAL)
		row->end = URS_END_BAD_UNWIND_INFO;
}

/*
 * The kernel and makecontext() push return addresses that follow no call. The
 * byte before such an address belongs to another function, so look up the
 * address itself.
 */
static bool find_trampoline(const struct location *returned_to,
			    struct urs_row *row)
{
	struct location location = *returned_to;
	const struct urs_cfi *cfi;
	struct urs_fde fde;

	location.is_return = false;
	if (preceding_of(&location) != URS_AFTER_OTHER)
		return false;
	if (!urs_stub_find_row(location.arch, &location.code, location.ip,
			       row) &&
	    (find_fde(&location, &cfi, &fde) || fde.start != location.ip ||
	     urs_cfi_run(cfi, &fde, location.ip, row)))
		return false;
	/* A function that is entered by a return has no caller in its link register. */
	if (!row->is_signal_frame && row->kind == URS_ROW_RULES &&
	    !urs_row_has(row, row->return_reg))
		urs_row_init(row, URS_ROW_ROOT);
	row->is_trampoline = true;
	return true;
}

static bool find_runtime_row(const struct urs_runtime *const *runtimes,
			     const struct location *location,
			     struct urs_row *row)
{
	const struct urs_runtime_file *file =
		urs_binary_runtime(location->binary, runtimes);

	return file && file->runtime->find_row(file, address_of(location), row);
}

static void find_row(const struct urs_runtime *const *runtimes,
		     const struct location *location, struct urs_row *row)
{
	const struct urs_cfi *cfi = NULL;
	struct urs_fde fde;
	int error;

	if (find_runtime_row(runtimes, location, row)) {
		/* A runtime's table lists its signal trampoline as a plain function. */
		urs_stub_find_row(location->arch, &location->code, location->ip,
				  row);
		return;
	}
	error = find_fde(location, &cfi, &fde);
	if (location->is_return &&
	    (error || location->ip == fde.start + fde.size) &&
	    find_trampoline(location, row))
		return;
	make_row(location, error, cfi, &fde, row);
}

static bool locate_for_row(const struct urs_code_address *code,
			   struct location *location, struct urs_row *row)
{
	if (locate(code, location))
		return true;
	urs_row_init(row, URS_ROW_MISSING);
	if (code->mapping->object && !location->binary)
		row->end = URS_END_NO_FILE;
	return false;
}

void urs_find_row(const struct urs_runtime *const *runtimes,
		  const struct urs_code_address *code, struct urs_row *row)
{
	struct location location;

	if (locate_for_row(code, &location, row))
		find_row(runtimes, &location, row);
}

void urs_find_row_by_analysis(const struct urs_code_address *code,
			      struct urs_row *row)
{
	const struct urs_cfi *cfi;
	struct urs_fde fde;
	struct location location;

	if (!locate_for_row(code, &location, row))
		return;
	/* An entry point written in C has CFI that claims a caller. */
	if (!find_fde(&location, &cfi, &fde) &&
	    fde.start == location.binary->elf->header.e_entry)
		urs_row_init(row, URS_ROW_ROOT);
	else
		find_without_cfi(&location, row);
}

bool urs_find_preceding(const struct urs_code_address *code,
			enum urs_preceding *preceding)
{
	struct location location;

	*preceding = URS_AFTER_OTHER;
	if (locate(code, &location))
		*preceding = preceding_of(&location);
	return location.binary;
}
