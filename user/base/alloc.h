/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_ALLOC_H
#define URS_BASE_ALLOC_H

#include <stdlib.h>

#include "base/types.h"

/*
 * None of these returns NULL: a program that runs out of memory says so and
 * exits. So check a size that comes from input against its limit first.
 */

/* The memory is zeroed. */
void *urs_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *urs_realloc(void *memory, size_t count, size_t size)
	__attribute__((returns_nonnull));
char *urs_strdup(const char *text) __attribute__((returns_nonnull));
void *urs_memdup(const void *bytes, size_t size)
	__attribute__((returns_nonnull));
char *urs_format(const char *format, ...) __printf(1, 2)
	__attribute__((returns_nonnull));

/* Checks a library's allocation: returns @memory, or exits if it is NULL. */
void *urs_need(void *memory) __attribute__((returns_nonnull));

#define urs_new(type) ((type *)urs_alloc(1, sizeof(type)))

static inline void urs_free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

/* Frees the variable when it goes out of scope. */
#define urs_autofree __cleanup(urs_free_indirect)

#endif
