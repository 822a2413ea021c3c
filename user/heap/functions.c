// SPDX-License-Identifier: GPL-2.0
#include "heap/functions.h"

#include <string.h>

#include "base/text.h"

#define ALLOCATE(name, arguments)                         \
	{                                                 \
		name, UREGSAMPLE_ROLE_ALLOCATE, arguments \
	}
#define FREE(name)                              \
	{                                       \
		name, UREGSAMPLE_ROLE_FREE, "a" \
	}
#define NOTHROW "RKSt9nothrow_t"
#define ALIGNED "St11align_val_t"
/* By name, since placement new and delete start the same way. */
#define NEW(start)                                          \
	ALLOCATE(start, "s"), ALLOCATE(start NOTHROW, "s"), \
		ALLOCATE(start ALIGNED, "s"),               \
		ALLOCATE(start ALIGNED NOTHROW, "s")
#define DELETE(start)                                          \
	FREE(start), FREE(start NOTHROW), FREE(start ALIGNED), \
		FREE(start ALIGNED NOTHROW), FREE(start "m"),  \
		FREE(start "m" ALIGNED)

/* jemalloc's, as Redis and Rust build it; tcmalloc's; mimalloc's. */
static const char *const prefixes[] = { "je_", "_rjem_", "tc_", "mi_" };

static const struct urs_heap_function plain[] = {
	ALLOCATE("malloc", "s"),
	ALLOCATE("calloc", "cs"),
	ALLOCATE("realloc", "as"),
	ALLOCATE("reallocarray", "acs"),
	ALLOCATE("memalign", "-s"),
	ALLOCATE("aligned_alloc", "-s"),
	ALLOCATE("posix_memalign", "r-s"),
	ALLOCATE("valloc", "s"),
	ALLOCATE("pvalloc", "s"),
	ALLOCATE("mallocx", "s"),
	ALLOCATE("rallocx", "as"),
	FREE("free"),
	FREE("cfree"),
	FREE("free_sized"),
	FREE("free_aligned_sized"),
	FREE("dallocx"),
	FREE("sdallocx"),
};

static const struct urs_heap_function others[] = {
	NEW("_Znwm"),
	NEW("_Znam"),
	DELETE("_ZdlPv"),
	DELETE("_ZdaPv"),
	ALLOCATE("mi_zalloc", "s"),
	ALLOCATE("mi_malloc_aligned", "s"),
	ALLOCATE("mi_zalloc_aligned", "s"),
	ALLOCATE("mi_realloc_aligned", "as"),
	ALLOCATE("mi_new", "s"),
	ALLOCATE("mi_new_aligned", "s"),
	{ "mmap", UREGSAMPLE_ROLE_MAP, "-s" },
	{ "mmap64", UREGSAMPLE_ROLE_MAP, "-s" },
	{ "mremap", UREGSAMPLE_ROLE_MAP, "aos" },
	{ "munmap", UREGSAMPLE_ROLE_UNMAP, "ao" },
};

static const struct urs_heap_function *
find(const struct urs_heap_function *functions, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(functions[i].name, name))
			return &functions[i];
	return NULL;
}

static const char *without_prefix(const char *symbol)
{
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (urs_text_starts_with(symbol, prefixes[i]))
			return symbol + strlen(prefixes[i]);
	return symbol;
}

const struct urs_heap_function *urs_heap_function_find(const char *symbol)
{
	return find(plain, ARRAY_SIZE(plain), without_prefix(symbol)) ?:
		       find(others, ARRAY_SIZE(others), symbol);
}

bool urs_heap_returns_argument(const char *symbol)
{
	/* musl's last one sets errno, and its argument is a failure as it stands. */
	static const char *const names[] = { "memset", "memcpy", "memmove",
					     "syscall_ret" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (urs_text_starts_with(symbol + strspn(symbol, "_"),
					 names[i]))
			return true;
	return false;
}

bool urs_heap_is_allocator_code(const char *path, const char *name)
{
	static const char *const libraries[] = { "libjemalloc", "libtcmalloc",
						 "libmimalloc" };
	static const char *const starts[] = { "je_", "_rjem_", "_mi_",
					      "tcmalloc::" };

	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++)
		if (urs_text_starts_with(urs_text_basename(path), libraries[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (urs_text_starts_with(name, starts[i]))
			return true;
	return false;
}
