// SPDX-License-Identifier: GPL-2.0
/*
 * Steps through the builds of programs/stacks, and compares the unwinder's
 * stack with the true one at every instruction.
 */
#include <elf.h>
#include <sys/mman.h>

#include "base/file.h"
#include "kselftest_harness.h"
#include "lib/step_check.h"

#define TIMEOUT 120
#define ON_ARM64 (URS_MACHINE_NATIVE == URS_MACHINE_ARM64)
/* arm64's longjmp() has its frame in the jmp_buf, which is on no stack. */
#define IN_LONGJMP (ON_ARM64 ? 14 : 0)

enum {
	/* From the first instruction of ld.so or the program to the last. */
	WHOLE = 1 << 0,
	INTERRUPTED = 1 << 1,
	/* Some code on the way has no CFI. */
	GUESSES = 1 << 2,
	/* libunwind cannot follow it. */
	FAST_ONLY = 1 << 3,
	RED_ZONE = 1 << 4,
	THROUGH_LD_SO = 1 << 5,
	NO_HEADER_TABLE = 1 << 6,
	NO_SECTION_HEADERS = 1 << 7,
	/* Also on arm64, where it is slow and libunwind fails in it. */
	LAZY_BINDING = 1 << 8,
	UNSORTED_TABLE = 1 << 9,
};

FIXTURE(stepped)
{
	char *program;
	int copy;
};

FIXTURE_VARIANT(stepped)
{
	const char *build;
	const char *shape;
	unsigned int flags;
	/* Instructions at which the code's own CFI is wrong, or lacks data. */
	unsigned int wrong;
	unsigned int imperfect; /* marked as guessed, or cut short */
};

#define CASE(name, ...)                    \
	FIXTURE_VARIANT_ADD(stepped, name) \
	{                                  \
		__VA_ARGS__                \
	}

/* clang-format off */
/* Layout */
CASE(pie, "pie", "callback", LAZY_BINDING);
CASE(no_pie, "no-pie", "callback");
CASE(static_pie, "static-pie", "callback");
CASE(several_code_segments, "segments", "plain");
CASE(segments_share_a_page, "shared-page", "plain");
CASE(split_by_mprotect, "pie", "split");
CASE(started_by_ld_so, "pie", "plain", THROUGH_LD_SO);

/* Finding CFI */
CASE(no_eh_frame_hdr, "no-header", "plain");
CASE(no_table, "pie", "plain", NO_HEADER_TABLE);
CASE(unsorted_table, "pie", "callback", UNSORTED_TABLE);
CASE(no_section_headers, "pie", "plain", NO_SECTION_HEADERS);
CASE(no_table_or_sections, "pie", "plain", NO_HEADER_TABLE | NO_SECTION_HEADERS);
CASE(debug_frame, "debug-frame", "realigned", FAST_ONLY);
CASE(debug_frame_zlib, "compressed", "realigned", FAST_ONLY);
CASE(debug_frame_zstd, "zstd", "realigned", FAST_ONLY);
CASE(debug_frame_elsewhere, "separate", "realigned", FAST_ONLY);
CASE(sframe, "sframe", "plain", FAST_ONLY);

/* Applying CFI */
CASE(noreturn_and_longjmp, "pie", "noreturn", .imperfect = IN_LONGJMP);
CASE(fault_at_first_instruction, "pie", "first-instruction", .imperfect = IN_LONGJMP);
CASE(signal_at_every_instruction, "pie", "interrupted", INTERRUPTED);
CASE(realigned_stack, "pie", "realigned");
CASE(vfork, "pie", "vfork");

/* No CFI */
CASE(assembly_without_cfi, "pie", "no-cfi", GUESSES);
CASE(jit_with_frame, "pie", "jit-frame", GUESSES);
CASE(jit_leaf, "pie", "jit-leaf", GUESSES);
CASE(stripped_c, "no-cfi", "callback", GUESSES | FAST_ONLY);
CASE(stripped_signals, "no-cfi", "nested-signals", GUESSES | FAST_ONLY);

/* Special code */
CASE(nested_signals, "pie", "nested-signals");
CASE(altstack, "pie", "altstack");
CASE(altstack_above, "static", "altstack-above", GUESSES);
CASE(altstack_below, "static", "altstack-below", GUESSES);
/* In swapcontext() the registers are in a context that is on no stack. */
/* On arm64 the code that ends a coroutine has itself in the link register. */
CASE(coroutine, "pie", "coroutine", GUESSES | FAST_ONLY * ON_ARM64,
     .wrong = ON_ARM64 ? 14 : 0, .imperfect = ON_ARM64 ? 400 : 40);
CASE(big_frame, "pie", "big-frame");

#ifdef __aarch64__
CASE(signed_addresses, "signed", "interrupted", INTERRUPTED | FAST_ONLY);
#else
/* On arm64 start-up has exclusive loads, which cannot be stepped through. */
CASE(static_from_start, "static", "deep-thread", WHOLE | GUESSES);
CASE(dynamic_from_start, "pie", "deep-thread", WHOLE | GUESSES);
/* Emulated steps are too slow for its retry loop ever to end. */
CASE(vdso, "pie", "vdso");
/* arm64's longjmp() leaves no stack pointer for the analysis. */
CASE(stripped_noreturn, "no-cfi", "noreturn", GUESSES | FAST_ONLY);
CASE(gold, "gold", "callback");
CASE(lld, "lld", "callback", GUESSES);
CASE(mold, "mold", "callback", GUESSES);
CASE(clang, "clang", "realigned");
CASE(unusual_cfi, "pie", "unusual-cfi", RED_ZONE);
CASE(wrong_cfi, "pie", "wrong-cfi", GUESSES);
CASE(cfi_leads_to_code, "pie", "code-address", GUESSES | FAST_ONLY);
CASE(sp_saved_in_frame, "pie", "saved-sp", GUESSES | FAST_ONLY);

CASE(musl_from_start, "musl-static", "deep-thread", WHOLE | GUESSES | FAST_ONLY);
CASE(musl_dynamic, "musl", "altstack-below", GUESSES | FAST_ONLY);
CASE(musl_interrupted, "musl", "interrupted", INTERRUPTED | GUESSES | FAST_ONLY);

#define I386 (GUESSES | FAST_ONLY)
/* _start calls a thunk of two instructions that its FDE also covers. */
CASE(i386_from_start, "i386", "deep-thread", I386 | WHOLE, .wrong = 2);
CASE(i386_dynamic, "i386-dynamic", "callback", I386);
CASE(i386_vdso, "i386", "vdso", FAST_ONLY);
CASE(i386_signals, "i386", "nested-signals", I386);
CASE(i386_interrupted, "i386", "interrupted", I386 | INTERRUPTED);
CASE(i386_longjmp, "i386", "noreturn", I386);
CASE(i386_jit, "i386", "jit-frame", I386);
CASE(i386_stripped, "i386-no-cfi", "callback", I386);
/* swapcontext() has no CFI for the instruction after it switches stacks. */
CASE(i386_coroutine, "i386", "coroutine", I386, .wrong = 1, .imperfect = 6);
#endif
/* clang-format on */

static void remove_header_table(char *file)
{
	const Elf64_Ehdr *header = (void *)file;
	const Elf64_Phdr *segments = (void *)(file + header->e_phoff);

	for (int i = 0; i < header->e_phnum; i++)
		if (segments[i].p_type == PT_GNU_EH_FRAME)
			memset(file + segments[i].p_offset + 2, 0xff, 2);
}

/* The table follows a header of 12 bytes, and has 8 for each FDE. */
static void reverse_header_table(char *file)
{
	const Elf64_Ehdr *header = (void *)file;
	const Elf64_Phdr *segment = (void *)(file + header->e_phoff);
	char *low, *high, entry[8];

	while (segment->p_type != PT_GNU_EH_FRAME)
		segment++;
	low = file + segment->p_offset + 12;
	high = file + segment->p_offset + segment->p_filesz - sizeof(entry);
	for (; low < high; low += sizeof(entry), high -= sizeof(entry)) {
		memcpy(entry, low, sizeof(entry));
		memcpy(low, high, sizeof(entry));
		memcpy(high, entry, sizeof(entry));
	}
}

static void remove_section_headers(char *file)
{
	Elf64_Ehdr *header = (void *)file;

	header->e_shoff = 0;
	header->e_shnum = 0;
	header->e_shstrndx = 0;
}

static FIXTURE_SETUP(stepped)
{
	urs_autofree char *file = NULL;
	size_t size;

	self->program = stacks_program(variant->build);
	self->copy = -1;
	if (!(variant->flags &
	      (NO_HEADER_TABLE | NO_SECTION_HEADERS | UNSORTED_TABLE)))
		return;
	ASSERT_EQ(0, urs_read_file(self->program, GIB, &file, &size));
	if (variant->flags & NO_HEADER_TABLE)
		remove_header_table(file);
	if (variant->flags & UNSORTED_TABLE)
		reverse_header_table(file);
	if (variant->flags & NO_SECTION_HEADERS)
		remove_section_headers(file);
	self->copy = memfd_create("stacks", 0);
	ASSERT_EQ(0, urs_write_all(self->copy, file, size));
	free(self->program);
	self->program = urs_format("/proc/self/fd/%d", self->copy);
}

static FIXTURE_TEARDOWN(stepped)
{
	urs_close_indirect(&self->copy);
	free(self->program);
}

TEST_F_TIMEOUT(stepped, stack_is_true_at_every_instruction, TIMEOUT)
{
	char *ld_so = ON_ARM64 ? "/lib/ld-linux-aarch64.so.1" :
				 "/lib64/ld-linux-x86-64.so.2";
	char *argv[] = { ld_so, self->program, (char *)variant->shape, NULL };
	struct step_counts counts = step_check((struct stepper_options){
		.argv = argv + !(variant->flags & THROUGH_LD_SO),
		.whole = variant->flags & WHOLE,
		.interrupts = variant->flags & INTERRUPTED,
		.binds_now = ON_ARM64 && !(variant->flags & LAZY_BINDING),
	});

	ASSERT_EQ(0, counts.status);
	EXPECT_GT(counts.steps, 20);
	EXPECT_LE(counts.wrong, variant->wrong);
	EXPECT_LE(counts.misguessed + counts.incomplete, variant->imperfect);
	EXPECT_EQ(!!(variant->flags & RED_ZONE), !!counts.needs_red_zone);
	EXPECT_EQ(0, counts.different);
	if (!(variant->flags & FAST_ONLY))
		EXPECT_GT(counts.compared, counts.steps / 2);
	/* On arm64 the PLT and the vDSO have no CFI. */
	if (!ON_ARM64 && !(variant->flags & GUESSES))
		EXPECT_EQ(0, counts.guessed);
	if (!_metadata->passed)
		fputs(counts.report, stderr);
	free(counts.report);
}

TEST_HARNESS_MAIN
