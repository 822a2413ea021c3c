// SPDX-License-Identifier: GPL-2.0
/* The vDSO is in no file, but is the same in every process of its width. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "object/elf/elf.h"
#include "object/find/locate.h"

#define VDSO_SIZE_MAX (256 * KIB)
#define STUB_ADDRESS 0x10000

#ifdef __aarch64__
#define EM_COMPAT EM_ARM
#define EF_COMPAT EF_ARM_EABI_VER5
#else
#define EM_COMPAT EM_386
#define EF_COMPAT 0
#endif

bool urs_file_is_vdso(const struct urs_file_ref *file)
{
	return urs_text_starts_with(file->path, "[vdso");
}

bool urs_file_is_compat_vdso(const struct urs_file_ref *file)
{
	return urs_file_is_vdso(file) && file->end && file->end <= 4 * GIB;
}

/* The section headers come last. */
static struct urs_image *copy_own(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;
	return urs_image_copy(
		header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
}

static struct urs_image *copy_compat(u32 pid, u64 start)
{
	urs_autofree char *path = urs_format("/proc/%u/mem", pid);
	urs_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	urs_autofree void *bytes = NULL;
	Elf32_Ehdr header;
	size_t size;

	if (fd < 0 ||
	    pread(fd, &header, sizeof(header), (off_t)start) !=
		    sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS32)
		return NULL;
	size = header.e_shoff + header.e_shnum * sizeof(Elf32_Shdr);
	if (size > VDSO_SIZE_MAX)
		return NULL;
	bytes = urs_alloc(1, size);
	if (pread(fd, bytes, size, (off_t)start) != (ssize_t)size)
		return NULL;
	return urs_image_copy(bytes, size);
}

/* A 32-bit program with no code: it is stopped before it would run any. */
static int write_stub(int fd)
{
	struct {
		Elf32_Ehdr header;
		Elf32_Phdr segment;
	} stub = {
		.header = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
				     ELFCLASS32, ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_EXEC,
			.e_machine = EM_COMPAT,
			.e_version = EV_CURRENT,
			.e_entry = STUB_ADDRESS,
			.e_phoff = sizeof(Elf32_Ehdr),
			.e_flags = EF_COMPAT,
			.e_ehsize = sizeof(Elf32_Ehdr),
			.e_phentsize = sizeof(Elf32_Phdr),
			.e_phnum = 1,
		},
		.segment = {
			.p_type = PT_LOAD,
			.p_vaddr = STUB_ADDRESS,
			.p_filesz = sizeof(stub),
			.p_memsz = sizeof(stub),
			.p_flags = PF_R,
		},
	};

	return urs_write_all(fd, &stub, sizeof(stub));
}

static u64 find_compat_vdso(pid_t pid)
{
	urs_autofree char *path = urs_format("/proc/%d/auxv", pid);
	urs_autofclose FILE *vector = fopen(path, "re");
	Elf32_auxv_t entry;

	while (vector && fread(&entry, sizeof(entry), 1, vector) == 1)
		if (entry.a_type == AT_SYSINFO_EHDR)
			return entry.a_un.a_val;
	return 0;
}

static __noreturn void run_stub(int fd)
{
	char *const arguments[] = { "uregsample-vdso", NULL };
	sigset_t none;

	/* A traced exec stops by SIGTRAP, which must not be blocked. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
		fexecve(fd, arguments, &arguments[1]);
	_exit(1);
}

/* Has the kernel map the 32-bit vDSO into a child, for a moment. */
static struct urs_image *copy_from_stub(void)
{
	urs_autoclose int fd = memfd_create("uregsample-vdso", MFD_CLOEXEC);
	struct urs_image *image;
	int status = 0;
	pid_t child;

	if (fd < 0 || write_stub(fd))
		return NULL;
	child = fork();
	if (!child)
		run_stub(fd);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 ||
	    !WIFSTOPPED(status))
		return NULL;
	image = copy_compat(child, find_compat_vdso(child));
	kill(child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return image;
}

static struct urs_image *copy_running(const struct urs_file_ref *file)
{
	struct urs_image *image = NULL;

	if (!urs_file_is_compat_vdso(file))
		return copy_own();
	if (file->pid)
		image = copy_compat(file->pid, file->start);
	return image ? image : copy_from_stub();
}

int urs_locate_vdso(const struct urs_file_ref *file, struct urs_image **image)
{
	*image = urs_locate_cached(&file->build_id, "vdso");
	if (*image)
		return 0;
	*image = copy_running(file);
	if (!*image)
		return -ENOENT;
	if (file->build_id.size)
		*image = urs_image_if_build_id(*image, &file->build_id);
	return *image ? 0 : -ESTALE;
}
