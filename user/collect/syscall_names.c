// SPDX-License-Identifier: GPL-2.0
#include "collect/syscall_names.h"

#include <asm/unistd.h>
#include <stdio.h>

static const char *const names[] = {
#include "syscall_table.h"
};

u32 urs_intern_syscall(struct urs_strings *strings, enum urs_machine machine,
		       u32 number)
{
	char text[16];

	if (machine == URS_MACHINE_NATIVE && number < ARRAY_SIZE(names) &&
	    names[number])
		return urs_strings_intern(strings, names[number]);
	snprintf(text, sizeof(text), "#%u", number);
	return urs_strings_intern(strings, text);
}
