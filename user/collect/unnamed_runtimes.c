// SPDX-License-Identifier: GPL-2.0
#include "collect/unnamed_runtimes.h"

#include <fnmatch.h>

#include "base/text.h"
#include "runtimes/advice.h"

/* A script that a build runs in passing is not worth a line. */
#define SAMPLES_MIN 20
#define PERCENT_MIN 5
/* The other bits are those of the runtimes. */
#define HAS_UNNAMED_CODE BIT_ULL(URS_UNNAMED_RUNTIMES_MAX)
#define HAS_NAMED_CODE BIT_ULL(URS_UNNAMED_RUNTIMES_MAX - 1)

enum need {
	ALWAYS,
	WITHOUT_NAMES, /* unless some of its generated code has a name */
	FOR_UNNAMED_CODE, /* the same, and only samples in such code count */
};

static const struct {
	const char *files; /* a pattern for their base names */
	enum need need;
	const char *advice;
} runtimes[] = {
	{ "@(ruby|ruby[0-9]*|libruby[-.]*)", WITHOUT_NAMES,
	  "Ruby methods have no names: run Ruby 3.3 or later with --yjit --yjit-perf, which names those that it compiles" },
	{ "@(php|php[0-9]*|php-fpm*|php-cgi*|libphp*)", WITHOUT_NAMES,
	  "PHP functions have no names: run PHP 8 with -d opcache.enable_cli=1 -d opcache.jit=function -d opcache.jit_buffer_size=64M -d opcache.jit_debug=16" },
	{ "@(perl|perl5*|libperl.*)", ALWAYS,
	  "Perl subroutines cannot be named, only the interpreter's C functions: use perl -d:NYTProf for those" },
	{ "@(luajit*|libluajit*)", WITHOUT_NAMES,
	  "Lua functions have no names: use luajit -jp, or build LuaJIT with -DLUAJIT_USE_PERFTOOLS to name its traces" },
	{ "@(lua|lua5*|liblua5*|liblua[-.]*)", ALWAYS,
	  "Lua functions cannot be named, only the interpreter's C functions: use a profiler built on debug.sethook for those" },
	/* .NET 10 gives up its jitdump at the first block of stubs that it logs. */
	{ "@(dotnet|libcoreclr.so)", FOR_UNNAMED_CODE,
	  ".NET methods have no names: run the program with DOTNET_PerfMapEnabled=1 DOTNET_PerfMapStubGranularity=2" },
	{ "beam.smp", FOR_UNNAMED_CODE,
	  "Erlang and Elixir functions have no names: run the program with ERL_FLAGS='+JPperf true'" },
	{ "@(julia|libjulia*)", FOR_UNNAMED_CODE,
	  "Julia functions have no names: run the program with ENABLE_JITPROFILING=1" },
	{ "?(lib|_lib)wasmtime*", FOR_UNNAMED_CODE,
	  "WebAssembly functions have no names: run wasmtime with --profile=jitdump" },
	{ "[[]wasm]", ALWAYS,
	  "WebAssembly functions have no names: run node with --perf-basic-prof" },
	{ "[[]javascript]", ALWAYS,
	  "JavaScript names are read from the running process. For a perf.data, a raw capture or a very short run, give node --perf-basic-prof --interpreted-frames-native-stack" },
};

_Static_assert(ARRAY_SIZE(runtimes) < URS_UNNAMED_RUNTIMES_MAX,
	       "each runtime needs a bit");

static u16 runtimes_in(const char *path)
{
	u16 found = 0;

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (!fnmatch(runtimes[i].files, urs_text_basename(path),
			     FNM_EXTMATCH))
			found |= BIT_ULL(i);
	return found;
}

static void describe_new_stacks(struct urs_unnamed_runtimes *unnamed,
				const struct urs_profile *profile)
{
	for (u32 id = unnamed->files.count; id < profile->files.count; id++)
		*urs_vec_push(&unnamed->files) = runtimes_in(urs_profile_text(
			profile, urs_profile_file(profile, id)->path));
	for (u32 id = unnamed->stacks.count; id < profile->nodes.count; id++) {
		const struct urs_node *node = urs_profile_node(profile, id);
		const struct urs_location *location =
			urs_profile_location(profile, node->location);
		const struct urs_function *function =
			urs_profile_function(profile, location->function);
		u16 bits = id ? unnamed->stacks.items[node->parent] : 0;

		bits |= unnamed->files.items[function->file];
		if (location->flags & URS_LOCATION_JIT)
			bits |= function->name ? HAS_NAMED_CODE :
						 HAS_UNNAMED_CODE;
		*urs_vec_push(&unnamed->stacks) = bits;
	}
}

void urs_unnamed_runtimes_add(struct urs_unnamed_runtimes *unnamed,
			      const struct urs_profile *profile, size_t first)
{
	describe_new_stacks(unnamed, profile);
	for (size_t at = first; at < profile->samples.count; at++) {
		const struct urs_profile_sample *sample =
			&profile->samples.items[at];
		u32 program =
			urs_profile_thread(profile, sample->thread)->executable;
		u16 bits = unnamed->stacks.items[sample->stack] |
			   unnamed->files.items[program];

		unnamed->samples++;
		for (size_t i = 0; bits && i < ARRAY_SIZE(runtimes); i++) {
			if (!(bits & BIT_ULL(i)))
				continue;
			unnamed->counts[i] += runtimes[i].need !=
						      FOR_UNNAMED_CODE ||
					      (bits & HAS_UNNAMED_CODE);
			unnamed->has_names[i] |= runtimes[i].need != ALWAYS &&
						 (bits & HAS_NAMED_CODE);
		}
	}
}

void urs_unnamed_runtimes_finish(struct urs_unnamed_runtimes *unnamed)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (unnamed->counts[i] >= SAMPLES_MIN &&
		    !unnamed->has_names[i] &&
		    100 * unnamed->counts[i] >= PERCENT_MIN * unnamed->samples)
			urs_advise("%s", runtimes[i].advice);
	urs_vec_free(&unnamed->files);
	urs_vec_free(&unnamed->stacks);
	*unnamed = (struct urs_unnamed_runtimes){};
}
