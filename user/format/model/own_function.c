// SPDX-License-Identifier: GPL-2.0
#include "format/model/own_function.h"

#include <fnmatch.h>

#include "format/model/frames.h"

/* From worst to best. */
enum rank {
	NO_FRAME,
	SCHEDULER,
	KERNEL,
	LIBRARY,
	NATIVE,
	/* The native frames around an interpreted one are the interpreter's. */
	INTERPRETED_LIBRARY,
	INTERPRETED,
};

/* clang-format off */
static const char *const scheduler_functions[] = {
	"*schedule*", "finish_task_switch*", "*wake*", "complete*",
	"ep_poll_callback", "__traceiter_*", NULL
};

static const char *const library_files[] = {
	"*/libc.so*", "*/libc-*", "*/ld-*", "*/libpthread*", "*/librt[.-]*",
	"*/libstdc++*", "*/libc++*", "*/libgcc_s*", "*/libgomp*", "\\[vdso]", NULL
};

/* Static programs and those in C++, Rust and Go hold their standard library. */
static const char *const library_functions[] = {
	"__*", "_IO_*", "pthread_*", "sem_*", "*futex*", "lll_*", "syscall", "read",
	"write", "recv", "send", "poll", "select", "epoll_wait", "pause", "sleep",
	"usleep", "nanosleep", "clock_nanosleep",
	"std::*", "<std::*", "core::*", "<core::*",
	"runtime[./]*", "internal/*", "syscall.*", "sync.*", "os.*", "net.*",
	"time.*", NULL
};

static const char *const interpreted_functions[] = {
	"java[./]*", "jdk[./]*", "sun[./]*", NULL
};

static const char *const interpreted_files[] = {
	"*/lib/python[23]*", "<frozen *", "node:*", NULL
};

/* clang-format on */

static bool matches(const char *const *patterns, const char *text)
{
	while (*patterns && fnmatch(*patterns, text, 0))
		patterns++;
	return *patterns;
}

static enum rank rank_of(const struct urs_profile *profile,
			 const struct urs_location *location)
{
	const struct urs_function *function =
		urs_profile_function(profile, location->function);
	const char *name = urs_profile_text(profile, function->name);
	const char *path = urs_profile_text(
		profile, urs_profile_file(profile, function->file)->path);

	if (location->flags & URS_FRAME_TRUNCATED)
		return NO_FRAME;
	if (location->flags & URS_LOCATION_KERNEL)
		return matches(scheduler_functions, name) ? SCHEDULER : KERNEL;
	if (!(location->flags & URS_LANGUAGE_FLAGS))
		return matches(library_files, path) ||
				       matches(library_functions, name) ?
			       LIBRARY :
			       NATIVE;
	if (matches(interpreted_functions, name) ||
	    (matches(interpreted_files, path) && !strstr(path, "-packages/")))
		return INTERPRETED_LIBRARY;
	return INTERPRETED;
}

u32 urs_own_location(const struct urs_profile *profile, u32 stack)
{
	enum rank best = NO_FRAME;
	u32 found = 0;

	while (stack && best != INTERPRETED) {
		const struct urs_node *node = urs_profile_node(profile, stack);
		const struct urs_location *location =
			urs_profile_location(profile, node->location);
		enum rank rank = NO_FRAME;

		if (best < NATIVE || location->flags & URS_LANGUAGE_FLAGS)
			rank = rank_of(profile, location);
		if (rank > best) {
			best = rank;
			found = node->location;
		}
		stack = node->parent;
	}
	return found;
}
