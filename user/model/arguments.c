// SPDX-License-Identifier: GPL-2.0
#include "model/arguments.h"

#include <string.h>

#define I386_ARGUMENTS 6

static const struct {
	u8 count;
	u8 regs[URS_ARGUMENTS_MAX];
} conventions[] = {
	[URS_MACHINE_X86_64] = { 6,
				 { URS_X86_DI, URS_X86_SI, URS_X86_DX,
				   URS_X86_CX, URS_X86_R8, URS_X86_R9 } },
	[URS_MACHINE_ARM64] = { 8, { 0, 1, 2, 3, 4, 5, 6, 7 } },
	[URS_MACHINE_ARM] = { 4, { 0, 1, 2, 3 } },
};

static bool read_word(const struct urs_window *window, u64 address, u32 *word)
{
	if (window->size < sizeof(*word) ||
	    address - window->start > window->size - sizeof(*word))
		return false;
	for (u32 i = 0; i < window->nr_holes; i++)
		if (address < window->holes[i].end &&
		    address + sizeof(*word) > window->holes[i].start)
			return false;
	memcpy(word, window->bytes + (address - window->start), sizeof(*word));
	return true;
}

static void read_from_stack(const struct urs_user_state *state,
			    struct urs_arguments *arguments)
{
	u64 address = state->regs.value[URS_X86_SP];
	u32 word;

	if (!state->nr_windows || !urs_regs_have(&state->regs, URS_X86_SP))
		return;
	while (arguments->count < I386_ARGUMENTS) {
		address += sizeof(word); /* the return address comes first */
		if (!read_word(&state->windows[0], address, &word))
			break;
		arguments->value[arguments->count++] = word;
	}
}

void urs_arguments_read(const struct urs_user_state *state,
			struct urs_arguments *arguments)
{
	const struct urs_regs *regs = &state->regs;

	*arguments = (struct urs_arguments){};
	if (regs->machine == URS_MACHINE_I386)
		read_from_stack(state, arguments);
	for (u8 i = 0; i < conventions[regs->machine].count; i++) {
		u8 reg = conventions[regs->machine].regs[i];

		if (!urs_regs_have(regs, reg))
			break;
		arguments->value[arguments->count++] = regs->value[reg];
	}
}
