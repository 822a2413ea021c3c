// SPDX-License-Identifier: GPL-2.0
/*
 * From Linux 6.18, x86-64 turns a probed long NOP into a call to a trampoline.
 * Until 7.2, undoing that oopses in a task with no mm, while no one can fork.
 * The trampoline also rewrites the frame where uprobe_trap.c cannot see it.
 */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/unistd.h>

#include "base/error.h"
#include "events/uprobe_nop.h"

/* The trampoline's system call. */
#ifdef __NR_uprobe
#define KERNEL_PATCHES_NOPS true
#else
#define KERNEL_PATCHES_NOPS false
#endif

#define INSTRUCTION_SIZE_MAX 15
#define CALL_SIZE 5

/* Operand size, a segment or REX. */
static bool is_padding_prefix(u8 byte)
{
	return byte == 0x66 || byte == 0x2e || byte == 0x3e ||
	       (byte & 0xf0) == 0x40;
}

/* NOPL, or a NOP with enough prefixes: all that compilers emit. */
static bool is_long_nop(const u8 *code)
{
	unsigned int i = 0;

	while (i < INSTRUCTION_SIZE_MAX - 2 && is_padding_prefix(code[i]))
		i++;
	return (code[i] == 0x0f && code[i + 1] == 0x1f) ||
	       (code[i] == 0x90 && i + 1 >= CALL_SIZE);
}

int urs_uprobe_refuse_nop(const struct path *path, u64 offset,
			  const char *field, struct uregsample_error *error)
{
	u8 code[INSTRUCTION_SIZE_MAX] = {};
	loff_t position = offset;
	struct file *file;
	int err;

	if (!KERNEL_PATCHES_NOPS)
		return 0;
	file = dentry_open(path, O_RDONLY | O_LARGEFILE, current_cred());
	err = PTR_ERR_OR_ZERO(file);
	if (!err) {
		err = kernel_read(file, code, sizeof(code), &position);
		fput(file);
	}
	if (err < 0)
		return urs_refuse(error, err,
				  "probe_path: cannot be read (error %d)", err);
	if (is_long_nop(code))
		return urs_refuse(
			error, -EOPNOTSUPP,
			"%s: offset %#llx holds a long NOP, which this kernel cannot probe safely",
			field, offset);
	return 0;
}
