// SPDX-License-Identifier: GPL-2.0
/* The program of a line table, which gives its rows one after the other. */
#include <dwarf.h>

#include "symbols/dwarf/line_table.h"

#define ROWS_PER_CHECKPOINT 32
#define LAST_OPCODE 255

struct machine {
	struct urs_cursor in;
	u64 address;
	u32 file;
	u32 line;
};

enum step {
	STEP_NOTHING,
	STEP_ROW,
	STEP_END_OF_SEQUENCE,
};

static enum step run_extended(struct machine *machine)
{
	u64 size = urs_cursor_uleb(&machine->in);
	const u8 *bytes = urs_cursor_take(&machine->in, size);

	if (!bytes || !size)
		return STEP_NOTHING;
	if (bytes[0] == DW_LNE_end_sequence)
		return STEP_END_OF_SEQUENCE;
	if (bytes[0] == DW_LNE_set_address && size - 1 <= sizeof(u64)) {
		machine->address = 0;
		memcpy(&machine->address, bytes + 1, size - 1);
	}
	return STEP_NOTHING;
}

static enum step run_standard(const struct urs_line_table *table,
			      struct machine *machine, u8 opcode)
{
	struct urs_cursor *in = &machine->in;

	switch (opcode) {
	case DW_LNS_copy:
		return STEP_ROW;
	case DW_LNS_advance_pc:
		machine->address += urs_cursor_uleb(in) * table->address_step;
		break;
	case DW_LNS_advance_line:
		machine->line += (u32)urs_cursor_sleb(in);
		break;
	case DW_LNS_set_file:
		machine->file = urs_cursor_uleb(in);
		break;
	case DW_LNS_const_add_pc:
		machine->address += (u64)(LAST_OPCODE - table->opcode_base) /
				    table->line_range * table->address_step;
		break;
	case DW_LNS_fixed_advance_pc:
		machine->address += urs_cursor_u16(in);
		break;
	default:
		for (int i = table->operand_counts[opcode - 1]; i > 0; i--)
			urs_cursor_uleb(in);
	}
	return STEP_NOTHING;
}

/* Runs up to the next row. STEP_NOTHING means that the program has ended. */
static enum step next_row(const struct urs_line_table *table,
			  struct machine *machine)
{
	enum step step = STEP_NOTHING;

	while (step == STEP_NOTHING && urs_cursor_left(&machine->in)) {
		u8 opcode = urs_cursor_u8(&machine->in);
		u8 special = opcode - table->opcode_base;

		if (opcode >= table->opcode_base) {
			machine->address += (u64)(special / table->line_range) *
					    table->address_step;
			machine->line +=
				table->line_base + special % table->line_range;
			return STEP_ROW;
		}
		step = opcode ? run_standard(table, machine, opcode) :
				run_extended(machine);
	}
	return step;
}

/* Records a checkpoint that covers the rows from @first up to address @end. */
static void add_checkpoint(struct urs_line_table *table,
			   const struct machine *first, u64 end)
{
	if (end <= first->address)
		return;
	urs_ranges_add(&table->ranges, first->address, end - first->address,
		       table->checkpoints.count);
	*urs_vec_push(&table->checkpoints) = (struct urs_line_checkpoint){
		.offset = first->in.at - table->program.at,
		.file = first->file,
		.line = first->line,
	};
}

/* Code that the linker has dropped is described as if it were at 0, or -1. */
static void index_sequence(struct urs_line_table *table, struct urs_cursor *in,
			   u64 code_start)
{
	struct machine machine = { .in = *in, .file = 1, .line = 1 }, first;
	enum step step = next_row(table, &machine);
	bool dropped = machine.address < code_start ||
		       machine.address == UINT64_MAX;

	while (step == STEP_ROW) {
		first = machine;
		for (int i = 0; step == STEP_ROW && i < ROWS_PER_CHECKPOINT;
		     i++)
			step = next_row(table, &machine);
		if (!dropped)
			add_checkpoint(table, &first, machine.address);
	}
	*in = machine.in;
}

void urs_line_table_index(struct urs_line_table *table, u64 code_start)
{
	struct urs_cursor in = table->program;

	while (urs_cursor_left(&in))
		index_sequence(table, &in, code_start);
	urs_ranges_sort(&table->ranges);
}

bool urs_line_table_find(const struct urs_line_table *table, u64 address,
			 u32 *file, u32 *line)
{
	const struct urs_code_range *range =
		urs_ranges_find(&table->ranges, address);
	struct machine machine = { .in = table->program };
	const struct urs_line_checkpoint *checkpoint;

	if (!range)
		return false;
	checkpoint = &table->checkpoints.items[range->value];
	urs_cursor_take(&machine.in, checkpoint->offset);
	machine.address = range->start;
	machine.file = checkpoint->file;
	machine.line = checkpoint->line;
	do {
		*file = machine.file;
		*line = machine.line;
	} while (next_row(table, &machine) == STEP_ROW &&
		 machine.address <= address);
	return true;
}
