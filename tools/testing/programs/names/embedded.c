// SPDX-License-Identifier: GPL-2.0
/*
 * embedded FILE OFFSET: runs the function inside() of an ELF file that starts at
 * OFFSET in FILE. With -DLIBRARY, this is the source of that file.
 */
#include "spin.h"

#ifdef LIBRARY
WHOLE static void innermost(long turns)
{
	while (turns--)
		__asm__ volatile("");
}

WHOLE void inside(long turns)
{
	innermost(turns);
}
#else
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int fd = open(argv[1], O_RDONLY);
	long base = atol(argv[2]), page_mask = sysconf(_SC_PAGESIZE) - 1;
	Elf64_Phdr code = {};
	Elf64_Ehdr header;
	char *mapped;

	if (pread(fd, &header, sizeof(header), base) != sizeof(header))
		err(1, "%s", argv[1]);
	for (long at = base + header.e_phoff; !(code.p_flags & PF_X);
	     at += sizeof(code))
		if (pread(fd, &code, sizeof(code), at) != sizeof(code))
			errx(1, "no code");
	mapped = mmap(NULL, code.p_filesz + (code.p_offset & page_mask),
		      PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
		      base + (code.p_offset & ~page_mask));
	mapped += header.e_entry - (code.p_vaddr & ~page_mask);
	FOR_MS(100)
	((void (*)(long))mapped)(300000);
	return 0;
}
#endif
