// SPDX-License-Identifier: GPL-2.0
#include "tracee.h"

#include <elf.h>
#include <err.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "base/alloc.h"
#include "base/file.h"

#define IGNORED 0xff

/* The order of NT_PRSTATUS. On arm64 it is perf's own. */
static const u8 x86_64_order[] = {
	URS_X86_R15, URS_X86_R14, URS_X86_R13, URS_X86_R12,   URS_X86_BP,
	URS_X86_BX,  URS_X86_R11, URS_X86_R10, URS_X86_R9,    URS_X86_R8,
	URS_X86_AX,  URS_X86_CX,  URS_X86_DX,  URS_X86_SI,    URS_X86_DI,
	IGNORED,     URS_X86_IP,  URS_X86_CS,  URS_X86_FLAGS, URS_X86_SP,
};

static const u8 i386_order[] = {
	URS_X86_BX, URS_X86_CX, URS_X86_DX, URS_X86_SI, URS_X86_DI,
	URS_X86_BP, URS_X86_AX, IGNORED,    IGNORED,	IGNORED,
	IGNORED,    IGNORED,	URS_X86_IP, URS_X86_CS, URS_X86_FLAGS,
	URS_X86_SP, URS_X86_SS,
};

static void set_reg(struct urs_regs *regs, u8 reg, u64 value)
{
	if (reg == IGNORED)
		return;
	regs->value[reg] = value;
	regs->valid |= BIT_ULL(reg);
}

void tracee_read_regs(pid_t tid, struct urs_regs *regs)
{
	union {
		u64 wide[64];
		u32 narrow[128];
	} raw = {};
	struct iovec vector = { &raw, sizeof(raw) };

	if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &vector))
		err(1, "PTRACE_GETREGSET");
	*regs = (struct urs_regs){ .machine = URS_MACHINE_NATIVE };
	if (URS_MACHINE_NATIVE == URS_MACHINE_ARM64) {
		for (int i = 0; i < URS_REGS_MAX; i++)
			set_reg(regs, i, raw.wide[i]);
	} else if (vector.iov_len == ARRAY_SIZE(i386_order) * sizeof(u32)) {
		regs->machine = URS_MACHINE_I386;
		for (size_t i = 0; i < ARRAY_SIZE(i386_order); i++)
			set_reg(regs, i386_order[i], raw.narrow[i]);
	} else {
		for (size_t i = 0; i < ARRAY_SIZE(x86_64_order); i++)
			set_reg(regs, x86_64_order[i], raw.wide[i]);
	}
}

static size_t read_memory(pid_t tid, u64 address, void *buffer, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec remote = { (void *)address, size };
	struct iovec local = { buffer, size };
	ssize_t done = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	return done < 0 ? 0 : done;
}

u64 tracee_read_word(pid_t tid, u64 address, size_t size)
{
	u64 word = 0;

	read_memory(tid, address, &word, size);
	return word;
}

struct urs_window tracee_read_window(pid_t tid, u64 start, u8 *buffer,
				     size_t size)
{
	struct urs_window window = { .start = start, .bytes = buffer };

	/* The stack pointer may have run ahead of the stack's mapping. */
	while (!(window.size = read_memory(tid, window.start, buffer, size)) &&
	       window.start - start < size)
		window.start = (window.start | (4 * KIB - 1)) + 1;
	window.cut = window.size == size;
	return window;
}

static bool parse_mapping(char *line, struct urs_file_ref *file, u64 *offset)
{
	unsigned int major, minor;
	bool executable;

	file->start = strtoull(line, &line, 16);
	file->end = strtoull(line + 1, &line, 16);
	executable = line[3] == 'x';
	*offset = strtoull(line + 5, &line, 16);
	major = strtoul(line, &line, 16);
	minor = strtoul(line + 1, &line, 16);
	file->device = makedev(major, minor);
	file->inode = strtoull(line, &line, 10);
	line[strcspn(line, "\n")] = '\0';
	file->path = line + strspn(line, " ");
	return executable && strcmp(file->path, "[vsyscall]") != 0;
}

struct urs_space *tracee_read_space(pid_t tid, struct urs_objects *objects)
{
	urs_autofree char *path = urs_format("/proc/%d/maps", tid);
	urs_autofclose FILE *maps = fopen(path, "re");
	struct urs_space *space = urs_space_new();
	urs_autofree char *line = NULL;
	size_t capacity = 0;

	while (maps && getline(&line, &capacity, maps) > 0) {
		struct urs_file_ref file = { .pid = tid };
		struct urs_mapping mapping = {};

		if (!parse_mapping(line, &file, &mapping.offset))
			continue;
		mapping.start = file.start;
		mapping.end = file.end;
		if (*file.path)
			mapping.object = urs_objects_get(objects, &file);
		space = urs_space_map(space, &mapping);
		if (mapping.object)
			urs_object_unref(mapping.object);
	}
	return space;
}
