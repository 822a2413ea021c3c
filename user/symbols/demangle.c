// SPDX-License-Identifier: GPL-2.0
#include "symbols/demangle.h"

/* Without this, libiberty.h declares a basename() that clashes with libc's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#include "base/alloc.h"

struct output {
	jmp_buf overflow;
	size_t length;
	char text[URS_NAME_MAX];
};

/* Back references let a short name grow without bound, so output is limited. */
static void append(const char *text, size_t length, void *context)
{
	struct output *output = context;

	if (length >= sizeof(output->text) - output->length)
		longjmp(output->overflow, 1);
	if (length)
		memcpy(output->text + output->length, text, length);
	output->length += length;
}

static bool demangle(const char *name, struct output *output)
{
	if (setjmp(output->overflow))
		return false;
	/* Rust first: its older names are also valid C++. */
	output->length = 0;
	if (rust_demangle_callback(name, DMGL_NO_OPTS, append, output))
		return true;
	/* The library's own limit would refuse names of over 1,024 bytes. */
	output->length = 0;
	return cplus_demangle_v3_callback(name, DMGL_NO_RECURSE_LIMIT, append,
					  output);
}

char *urs_demangle(const char *name)
{
	struct output output;

	if (!urs_is_mangled(name) || strlen(name) >= URS_NAME_MAX ||
	    !demangle(name, &output) || !output.length)
		return urs_need(strndup(name, URS_NAME_MAX));
	return urs_need(strndup(output.text, output.length));
}
