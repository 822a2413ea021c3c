// SPDX-License-Identifier: GPL-2.0
#include <asm/perf_regs.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "fake_heap.h"

#define NONE UREGSAMPLE_NO_REGISTER
#define LABEL(name) ".globl " #name "; .type " #name ", %function; " #name ": "

/* clang-format off */
#ifdef __aarch64__
enum { ARG0, ARG1, ARG2, ARG3, ARG4, RESULT = 0, LINK = PERF_REG_ARM64_LR };
#define JUMP "b "
#define BODY "stp x1, x30, [sp, #-16]!; cbz x3, 2f; blr x3; 2: ldp x0, x30, [sp], #16;"
#else
enum {
	ARG0 = PERF_REG_X86_DI, ARG1 = PERF_REG_X86_SI, ARG2 = PERF_REG_X86_DX,
	ARG4 = PERF_REG_X86_R8, RESULT = PERF_REG_X86_AX, LINK = NONE
};
#define JUMP "jmp "
#define BODY "push %rsi; test %rcx, %rcx; jz 2f; call *%rcx; 2: pop %rax;"
#endif

asm(".pushsection .text; .balign 4;"
    LABEL(fake_wrapper) JUMP "3f;"
    LABEL(fake_realloc) "3: " JUMP "1f;"
    LABEL(fake_store) JUMP "1f;"
    LABEL(fake_remap) JUMP "1f;"
    "1: " BODY
    LABEL(fake_return) "ret;"
    LABEL(fake_free) "ret;"
    LABEL(fake_unmap) "ret;"
    ".popsection");
/* clang-format on */

void fake_return(void);

static struct uregsample_probe probe(const void *code, uint8_t role,
				     uint8_t address, uint8_t size)
{
	return (struct uregsample_probe){ file_offset_of(code),
					  role,
					  address,
					  size,
					  NONE,
					  NONE,
					  NONE,
					  LINK };
}

struct uregsample_probe fake_free_probe(void)
{
	return probe(fake_free, UREGSAMPLE_ROLE_FREE, ARG0, NONE);
}

int probes_add(struct session *session, int fd,
	       const struct uregsample_probe *probes, uint32_t count)
{
	struct uregsample_probes request = { sizeof(request), fd,
					     (uintptr_t)probes, count };

	return ioctl(session->fd, UREGSAMPLE_IOC_ADD_PROBES, &request) ?
		       -errno :
		       0;
}

int fake_heap_probe(struct session *session)
{
	struct uregsample_probe probes[] = {
		fake_free_probe(),
		probe(fake_unmap, UREGSAMPLE_ROLE_UNMAP, ARG0, NONE),
		probe(fake_return, UREGSAMPLE_ROLE_RETURN, RESULT, NONE),
		probe(fake_remap, UREGSAMPLE_ROLE_MAP, ARG2, ARG0),
		probe(fake_store, UREGSAMPLE_ROLE_ALLOCATE, NONE, ARG0),
		probe(fake_realloc, UREGSAMPLE_ROLE_ALLOCATE, ARG2, ARG0),
		probe(fake_wrapper, UREGSAMPLE_ROLE_ALLOCATE, ARG2, ARG0),
	};
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	int err;

	probes[1].old_size = ARG1;
	probes[3].old_size = ARG4;
	probes[4].result = ARG2;
	probes[4].count = ARG4;
	err = probes_add(session, fd, probes, sizeof(probes) / sizeof(*probes));
	close(fd);
	return err;
}

struct uregsample_heap heap_read(struct session *session,
				 struct uregsample_free *frees, uint32_t room)
{
	struct uregsample_heap heap = { sizeof(heap), room, (uintptr_t)frees };

	MUST(!ioctl(session->fd, UREGSAMPLE_IOC_HEAP, &heap));
	return heap;
}
