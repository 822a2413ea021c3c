// SPDX-License-Identifier: GPL-2.0
/*
 * Back references let a short name grow without bound, and the library has no
 * limit of its own. So build.mk renames its calls of malloc() and abort() to
 * the functions here, which give it a fixed arena and a way out.
 */
#include "symbols/demangle_llvm.h"

#include <setjmp.h>
#include <string.h>

#include "base/alloc.h"
#include "symbols/symbol.h"

#define ARENA_SIZE (512 * KIB)
#define ALIGNMENT 16

char *urs_cxa_demangle(const char *name, char *buffer, size_t *size,
		       int *status);
void *urs_cxa_malloc(size_t size);
void *urs_cxa_realloc(void *old, size_t size);
void urs_cxa_free(void *memory);
__noreturn void urs_cxa_abort(void);

static __thread struct {
	jmp_buf failure;
	u8 *bytes;
	size_t used;
} arena;

void urs_cxa_abort(void)
{
	longjmp(arena.failure, 1);
}

/* Each block follows its size. */
void *urs_cxa_malloc(size_t size)
{
	u8 *block = arena.bytes + arena.used;

	if (size > ARENA_SIZE ||
	    arena.used + size + 2UL * ALIGNMENT > ARENA_SIZE)
		urs_cxa_abort();
	memcpy(block, &size, sizeof(size));
	arena.used += (size / ALIGNMENT + 2) * ALIGNMENT;
	return block + ALIGNMENT;
}

void *urs_cxa_realloc(void *old, size_t size)
{
	void *block = urs_cxa_malloc(size);
	size_t old_size;

	if (!old)
		return block;
	memcpy(&old_size, (u8 *)old - ALIGNMENT, sizeof(old_size));
	return memcpy(block, old, urs_min(old_size, size));
}

void urs_cxa_free(void *memory)
{
}

static char *run_demangler(const char *mangled)
{
	const char *text;

	if (setjmp(arena.failure))
		return NULL;
	text = urs_cxa_demangle(mangled, NULL, NULL, NULL);
	return text && strlen(text) < URS_NAME_MAX ? urs_strdup(text) : NULL;
}

static char *demangle(const char *mangled)
{
	char *text;

	arena.bytes = urs_need(malloc(ARENA_SIZE));
	arena.used = 0;
	text = run_demangler(mangled);
	free(arena.bytes);
	return text;
}

/*
 * The library always prints the return type and the parameters. But they are
 * mangled after the name, which ends in 'E' if it is nested or a template's,
 * and a name alone is valid too. So the shortest valid prefix is the name.
 */
char *urs_llvm_demangle_name(const char *mangled)
{
	urs_autofree char *prefix = urs_strdup(mangled);
	char *whole = demangle(mangled);

	for (char *end = prefix; whole && (end = strchr(end, 'E'));) {
		char next = *++end, *name;

		*end = '\0';
		name = demangle(prefix);
		*end = next;
		if (name) {
			free(whole);
			return name;
		}
	}
	return whole;
}

char *urs_llvm_demangle_parameters(const char *mangled)
{
	urs_autofree char *name = urs_llvm_demangle_name(mangled);
	urs_autofree char *whole = demangle(mangled);
	urs_autofree char *call = urs_format("%s(", name ?: "");
	const char *found = name && whole ? strstr(whole, call) : NULL;

	return found ? urs_strdup(found + strlen(name)) : NULL;
}
