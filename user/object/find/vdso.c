// SPDX-License-Identifier: GPL-2.0
/* The vDSO has no file, but all processes of one word size share it. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "object/elf/elf.h"
#include "object/find/locate.h"

#define VDSO_SIZE_MAX (256 * KIB)

bool urs_file_is_vdso(const struct urs_file_ref *file)
{
	return urs_text_starts_with(file->path, "[vdso");
}

bool urs_file_is_compat_vdso(const struct urs_file_ref *file)
{
	return urs_file_is_vdso(file) && file->end && file->end <= 4 * GIB;
}

/* A vDSO ends with its section headers. */
static int copy_own(struct urs_image **image)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return -ENOENT;
	return urs_image_copy(
		header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr),
		image);
}

static int copy_from_process(u32 pid, u64 start, struct urs_image **image)
{
	urs_autofree char *path = urs_format("/proc/%u/mem", pid);
	urs_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	urs_autofree Elf32_Ehdr *header = urs_alloc(1, VDSO_SIZE_MAX);
	ssize_t count = pread(fd, header, VDSO_SIZE_MAX, (off_t)start);
	size_t size = header->e_shoff + header->e_shnum * sizeof(Elf32_Shdr);

	if (count < (ssize_t)size ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS32)
		return -ENOENT;
	return urs_image_copy(header, size, image);
}

#ifdef __x86_64__
/*
 * Every i386 system call goes through the vDSO, so stacks need it even after
 * the process has gone. This program writes its own to standard output.
 */
extern const u8 urs_vdso_dumper[], urs_vdso_dumper_end[];
asm(".pushsection .rodata; .code32\n"
    "urs_vdso_dumper:\n"
    "	add $16, %esp\n" /* skip argc, argv and the empty environment */
    "1:	pop %eax\n"
    "	pop %ecx\n"
    "	test %eax, %eax\n" /* AT_NULL */
    "	jz 2f\n"
    "	cmp $33, %eax\n" /* AT_SYSINFO_EHDR */
    "	jne 1b\n"
    "	movzwl 48(%ecx), %edx\n" /* e_shnum */
    "	imul $40, %edx\n"
    "	add 32(%ecx), %edx\n" /* e_shoff */
    "	mov $1, %ebx\n"
    "	mov $4, %eax\n" /* write */
    "	int $0x80\n"
    "2:	mov $1, %eax\n" /* exit */
    "	int $0x80\n"
    "urs_vdso_dumper_end:\n"
    ".code64; .popsection");

#define DUMPER_ADDRESS 0x10000

static int write_dumper(int fd)
{
	size_t size =
		(uintptr_t)urs_vdso_dumper_end - (uintptr_t)urs_vdso_dumper;
	struct {
		Elf32_Ehdr header;
		Elf32_Phdr segment;
	} elf = {
		.header = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
				     ELFCLASS32, ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_EXEC,
			.e_machine = EM_386,
			.e_entry = DUMPER_ADDRESS + sizeof(elf),
			.e_phoff = sizeof(Elf32_Ehdr),
			.e_phentsize = sizeof(Elf32_Phdr),
			.e_phnum = 1,
		},
		.segment = {
			.p_type = PT_LOAD,
			.p_vaddr = DUMPER_ADDRESS,
			.p_filesz = sizeof(elf) + size,
			.p_memsz = sizeof(elf) + size,
			.p_flags = PF_R | PF_X,
		},
	};

	return urs_write_all(fd, &elf, sizeof(elf)) ?:
		       urs_write_all(fd, urs_vdso_dumper, size);
}

static int copy_from_dumper(struct urs_image **image)
{
	urs_autoclose int program =
		memfd_create("uregsample-vdso", MFD_CLOEXEC);
	urs_autoclose int output =
		memfd_create("uregsample-image", MFD_CLOEXEC);
	urs_autofree char *path = urs_format("/proc/self/fd/%d", program);
	char *const arguments[] = { "uregsample-vdso", NULL };
	posix_spawn_file_actions_t actions;
	pid_t child;

	if (write_dumper(program))
		return -ENOENT;
	posix_spawn_file_actions_init(&actions);
	if (!posix_spawn_file_actions_adddup2(&actions, output,
					      STDOUT_FILENO) &&
	    !posix_spawn(&child, path, &actions, NULL, arguments,
			 &arguments[1]))
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	posix_spawn_file_actions_destroy(&actions);
	return urs_image_map_copy(output, image) ? -ENOENT : 0;
}
#else
static int copy_from_dumper(struct urs_image **image)
{
	return -ENOENT;
}
#endif

static int copy_running(const struct urs_file_ref *file,
			struct urs_image **image)
{
	if (!urs_file_is_compat_vdso(file))
		return copy_own(image);
	if (!copy_from_process(file->pid, file->start, image))
		return 0;
	return copy_from_dumper(image);
}

int urs_locate_vdso(const struct urs_file_ref *file, struct urs_image **image)
{
	int error;

	*image = urs_locate_cached(&file->build_id, "vdso");
	if (*image)
		return 0;
	error = copy_running(file, image);
	if (error || !file->build_id.size)
		return error;
	*image = urs_image_if_build_id(*image, &file->build_id);
	return *image ? 0 : -ESTALE;
}
