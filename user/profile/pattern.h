/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_PATTERN_H
#define URS_PROFILE_PATTERN_H

#include "base/types.h"

/* Tests whether @pattern, as a user typed it, selects @name. */
typedef bool urs_match_fn(const char *pattern, const char *name);

/* Matches an equal name, or a shell pattern. All below accept these too. */
urs_match_fn urs_match_name;
/* Also matches the base name. */
urs_match_fn urs_match_path;
/* Also matches the name without C++ parameters or a suffix such as ".cold". */
urs_match_fn urs_match_symbol;
/* Also matches the name without modifiers such as ":u". */
urs_match_fn urs_match_event;
/* Also matches an ancestor. A leading /sys/fs/cgroup or slash is optional. */
urs_match_fn urs_match_cgroup;
/* Also matches the name without ".service". */
urs_match_fn urs_match_unit;
/* Also matches the start of the name. */
urs_match_fn urs_match_prefix;

/* Like urs_match_symbol(), and also matches the name with its @parameters. */
bool urs_match_function(const char *pattern, const char *name,
			const char *parameters);

/* The length of @name without the suffixes that compilers give to clones. */
size_t urs_symbol_stem(const char *name);

#endif
