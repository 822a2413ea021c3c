// SPDX-License-Identifier: GPL-2.0
/* Chooses among the sources of rows. */
#include "unwind/find_row.h"

#include <dwarf.h>
#include <errno.h>

#include "unwind/analyze/patterns.h"
#include "unwind/arch/stubs.h"
#include "unwind/binary.h"
#include "unwind/cfi/handler.h"

struct found_fde {
	int error; /* 0, -ENOENT or -EINVAL */
	const struct urs_cfi *cfi;
	struct urs_fde fde;
};

/* A 64-bit program may run 32-bit code, of which its tables know nothing. */
static bool has_tables(const struct urs_file_address *file)
{
	return file->arch == file->binary->arch;
}

static bool find_fde(const struct urs_file_address *file,
		     struct found_fde *found)
{
	found->error = has_tables(file) ?
			       urs_binary_find_fde(file->binary,
						   urs_file_instruction(file),
						   &found->cfi, &found->fde) :
			       -ENOENT;
	return !found->error;
}

static bool find_stub(const struct urs_file_address *file, u64 address,
		      struct urs_row *row)
{
	return urs_stub_find_row(file->arch, &file->code, address, row);
}

static void find_without_cfi(const struct urs_file_address *file,
			     struct urs_row *row)
{
	u64 entry = file->binary->elf->header.e_entry;
	struct urs_analysis analysis;
	bool in_clone;

	urs_row_init(row, URS_ROW_MISSING);
	if (find_stub(file, urs_file_instruction(file), row) &&
	    row->kind != URS_ROW_MISSING)
		return;
	analysis = urs_file_analysis(file);
	if ((entry && urs_code_is_start_up(&analysis, entry)) ||
	    urs_code_starts_coroutine(&analysis)) {
		urs_row_init(row, URS_ROW_ROOT);
		return;
	}
	in_clone = row->in_clone;
	urs_analyze_row(&analysis, row);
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

static void fix_cfi_row(const struct urs_file_address *file,
			const struct found_fde *found, struct urs_row *row)
{
	const struct urs_fde *fde = &found->fde;
	const struct urs_arch *arch = file->arch;
	struct urs_cfi_function function = {
		.code = &file->code,
		.ip = file->ip,
		.is_return = file->is_return,
		.size = fde->size,
		.is_frameless = is_frameless(fde),
	};
	struct urs_row second;

	if (!arch->fix_cfi_row)
		return;
	if (urs_file_instruction(file) == fde->start &&
	    !urs_cfi_run(found->cfi, fde, fde->start + arch->entry_alignment,
			 &second))
		function.second_row = &second;
	arch->fix_cfi_row(arch, &function, row);
}

/* Only an exception unwinder saves the registers that a landing pad gets. */
static bool installs_handler(const struct urs_file_address *file,
			     const struct urs_fde *fde,
			     const struct urs_row *row)
{
	u64 data = file->arch->exception_data;
	struct urs_analysis analysis = {
		.arch = file->arch,
		.code = &file->code,
		.ip = file->ip,
		.function = { fde->start, fde->start + fde->size },
	};

	return !row->is_signal_frame && (row->has_rule & data) == data &&
	       urs_code_installs_handler(&analysis);
}

static bool run_fde(const struct urs_file_address *file,
		    struct found_fde *found, struct urs_row *row)
{
	found->error = urs_cfi_run(found->cfi, &found->fde,
				   urs_file_instruction(file), row);
	if (found->error) {
		urs_binary_warn(file->binary, found->cfi, &found->fde);
		return false;
	}
	fix_cfi_row(file, found, row);
	if (installs_handler(file, &found->fde, row))
		urs_handler_adapt_row(file->arch, row);
	return !is_impossible(file->arch, row);
}

/*
 * The kernel and coroutine libraries push return addresses that follow no call.
 * The byte before such an address belongs to another function, so look up the
 * address itself.
 */
static bool find_trampoline(const struct urs_file_address *returned_to,
			    struct urs_row *row)
{
	struct urs_file_address file = *returned_to;
	struct urs_analysis analysis;
	struct found_fde found;
	bool has_fde, has_row;

	file.is_return = false;
	if (find_stub(&file, file.ip, row))
		return true;
	has_fde = find_fde(&file, &found);
	has_row = has_fde && !urs_cfi_run(found.cfi, &found.fde, file.ip, row);
	if (has_row && (row->is_signal_frame || row->kind == URS_ROW_ROOT))
		return true;

	analysis = urs_file_analysis(&file);
	if (has_fde)
		analysis.function.end = found.fde.start + found.fde.size;
	/* A function that is entered by a return has no caller in its link register. */
	if ((has_row && found.fde.start == file.ip &&
	     !urs_row_has(row, row->return_reg)) ||
	    ((!has_fde || found.fde.start == file.ip ||
	      is_frameless(&found.fde)) &&
	     urs_code_never_returns(&analysis))) {
		urs_row_init(row, URS_ROW_ROOT);
		return true;
	}
	/* Wrong CFI leads to function pointers too, so this one stays in doubt. */
	row->follows_no_call = true;
	return has_row && found.fde.start == file.ip;
}

static bool find_runtime_row(const struct urs_runtime *const *runtimes,
			     const struct urs_file_address *file,
			     struct urs_row *row)
{
	const struct urs_runtime_file *tables =
		urs_binary_runtime(file->binary, runtimes);
	enum urs_preceding preceding;
	struct urs_row stub;

	if (!tables ||
	    !tables->runtime->find_row(tables, file->ip, file->is_return, row))
		return false;
	/* A runtime's table lists its signal trampoline as a plain function. */
	preceding = urs_file_preceding(file);
	if ((!file->is_return || preceding <= URS_AFTER_SYSCALL) &&
	    find_stub(file, file->ip - (preceding == URS_AFTER_SYSCALL),
		      &stub) &&
	    stub.is_signal_frame)
		*row = stub;
	return true;
}

static void find_row(const struct urs_file_address *file, struct urs_row *row)
{
	bool follows_no_call = file->is_return &&
			       urs_file_preceding(file) == URS_AFTER_OTHER;
	struct found_fde found;

	if (follows_no_call && find_trampoline(file, row)) {
		row->is_trampoline = true;
		return;
	}
	if (!(find_fde(file, &found) && run_fde(file, &found, row)) &&
	    !(has_tables(file) &&
	      urs_sframe_find_row(&file->binary->sframe,
				  urs_file_instruction(file), row))) {
		find_without_cfi(file, row);
		if (found.error == -EINVAL)
			row->end = URS_END_BAD_UNWIND_INFO;
	}
	row->follows_no_call = follows_no_call && !row->is_trampoline;
}

static bool open_file(const struct urs_code_address *code,
		      struct urs_file_address *file, struct urs_row *row)
{
	struct urs_object *object = code->mapping->object;

	if (urs_code_address_in_file(code, file))
		return true;
	urs_row_init(row, URS_ROW_MISSING);
	if (object && !file->binary && !urs_object_is_jit(object))
		row->end = URS_END_NO_FILE;
	return false;
}

void urs_find_row(const struct urs_runtime *const *runtimes,
		  const struct urs_code_address *code, struct urs_row *row)
{
	struct urs_file_address file;

	if (open_file(code, &file, row) &&
	    !find_runtime_row(runtimes, &file, row))
		find_row(&file, row);
}

void urs_find_row_by_analysis(const struct urs_code_address *code,
			      struct urs_row *row)
{
	struct urs_file_address file;
	struct found_fde found;

	if (!open_file(code, &file, row))
		return;
	/* An entry point written in C has CFI that claims a caller. */
	if (find_fde(&file, &found) &&
	    found.fde.start == file.binary->elf->header.e_entry)
		urs_row_init(row, URS_ROW_ROOT);
	else
		find_without_cfi(&file, row);
}

void urs_find_row_from_entry(const struct urs_code_address *code, u64 entry,
			     struct urs_row *row)
{
	struct urs_analysis analysis;
	struct urs_file_address file;

	urs_row_init(row, URS_ROW_MISSING);
	if (!open_file(code, &file, row))
		return;
	analysis = urs_file_analysis(&file);
	analysis.function.start = file.ip + (entry - code->ip);
	urs_analyze_from_entry(&analysis, row);
}
