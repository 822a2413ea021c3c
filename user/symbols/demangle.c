// SPDX-License-Identifier: GPL-2.0
/* Without this, libiberty.h declares a basename() that clashes with libc's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/demangle_llvm.h"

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

enum style {
	RUST,
	CXX_NAME,
	CXX_SIGNATURE,
};

static bool run_demangler(const char *name, enum style style,
			  struct output *output)
{
	if (setjmp(output->overflow))
		return false;
	if (style == RUST)
		return rust_demangle_callback(name, DMGL_NO_OPTS, append,
					      output);
	/* The library's own limit would refuse names of over 1,024 bytes. */
	return cplus_demangle_v3_callback(
		name,
		DMGL_NO_RECURSE_LIMIT |
			(style == CXX_SIGNATURE ? DMGL_PARAMS | DMGL_RET_DROP :
						  0),
		append, output);
}

static char *demangle(const char *name, enum style style)
{
	struct output output;

	output.length = 0;
	if (!run_demangler(name, style, &output) || !output.length)
		return NULL;
	return urs_need(strndup(output.text, output.length));
}

static bool can_demangle(const char *name)
{
	return urs_is_mangled(name) && strlen(name) < URS_NAME_MAX;
}

char *urs_demangle(const char *name)
{
	char *plain = NULL;

	/* Rust first: its older names are also valid C++. */
	if (can_demangle(name))
		plain = demangle(name, RUST)		 ?:
				demangle(name, CXX_NAME) ?:
				urs_llvm_demangle_name(name);
	return plain ?: urs_need(strndup(name, URS_NAME_MAX));
}

char *urs_demangle_parameters(const char *name)
{
	urs_autofree char *rust = NULL;
	urs_autofree char *stem = NULL;
	urs_autofree char *plain = NULL;
	urs_autofree char *signature = NULL;

	if (!can_demangle(name))
		return NULL;
	rust = demangle(name, RUST);
	if (rust)
		return NULL;
	/* A clone such as ".isra.0" is the same overload. */
	stem = urs_need(strndup(name, strcspn(name, ".")));
	plain = demangle(stem, CXX_NAME);
	signature = demangle(stem, CXX_SIGNATURE);
	if (!plain || !signature || !urs_text_starts_with(signature, plain))
		return urs_llvm_demangle_parameters(stem);
	return signature[strlen(plain)] ?
		       urs_strdup(signature + strlen(plain)) :
		       NULL;
}
