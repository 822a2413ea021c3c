// SPDX-License-Identifier: GPL-2.0
#include "sample.h"

#include <string.h>

#include <asm/perf_regs.h>

#ifdef __aarch64__
#define REG_IP PERF_REG_ARM64_PC
#define REG_SP PERF_REG_ARM64_SP
#else
#define REG_IP PERF_REG_X86_IP
#define REG_SP PERF_REG_X86_SP
#endif

struct words {
	const uint64_t *next;
	const uint64_t *end;
};

static bool take_regs(struct words *words, bool present,
		      struct sample_regs *regs)
{
	memset(regs, 0, sizeof(*regs));
	if (!present)
		return true;
	if (words->end - words->next < 1)
		return false;
	regs->mask = *words->next++;
	if (words->end - words->next < __builtin_popcountll(regs->mask))
		return false;
	for (uint64_t mask = regs->mask; mask; mask &= mask - 1)
		regs->value[__builtin_ctzll(mask)] = *words->next++;
	return true;
}

/* Whether the windows and the return probes take exactly the rest, @words. */
static bool rest_fills(struct words words, struct sample *sample)
{
	unsigned int count = sample->record.window_count;
	const ptrdiff_t head = sizeof(struct uregsample_window) / 8;

	while (count--) {
		const struct uregsample_window *window =
			(const void *)words.next;

		if (words.end - words.next < head)
			return false;
		words.next += head + window->encoded_size / 8;
	}
	sample->return_probe_count = 0;
	if (!(sample->record.flags & UREGSAMPLE_SAMPLE_RETURN_PROBES))
		return words.next == words.end;
	if (words.next >= words.end)
		return false;
	sample->return_probe_count = *words.next++;
	sample->return_probes = (const void *)words.next;
	return words.next + 2 * sample->return_probe_count == words.end;
}

static const char *check_fixed_part(const struct uregsample_sample *record)
{
	bool has_user = record->user == UREGSAMPLE_USER_PRESENT;

	for (size_t i = strnlen(record->comm, sizeof(record->comm) - 1);
	     i < sizeof(record->comm); i++) {
		if (record->comm[i])
			return "bytes follow the end of comm";
	}
	if (record->reserved || record->chain[UREGSAMPLE_CONTEXT_HYPERVISOR] ||
	    record->flags >= 2 * UREGSAMPLE_SAMPLE_ALLOCATION || !record->count)
		return "a field is out of range";
	if (has_user != !!(record->flags & UREGSAMPLE_SAMPLE_USER_REGS) ||
	    has_user != (record->abi != UREGSAMPLE_ABI_NONE) ||
	    has_user != record->chain[UREGSAMPLE_CONTEXT_USER] ||
	    (!has_user && record->window_count))
		return "the fields disagree about the user side";
	return NULL;
}

const char *sample_parse(struct sample *sample,
			 const struct uregsample_header *record,
			 struct urs_stack_decoder *decoder)
{
	const struct uregsample_sample *fixed = (const void *)record;
	struct words words = { (const void *)(fixed + 1),
			       (const uint64_t *)record + record->size / 8 };

	if (record->size < sizeof(*fixed))
		return "a sample is too short";
	sample->record = *fixed;
	if (fixed->flags & UREGSAMPLE_SAMPLE_ALLOCATION) {
		memcpy(&sample->allocation, words.next,
		       sizeof(sample->allocation));
		words.next += sizeof(sample->allocation) / sizeof(*words.next);
	}
	if (!take_regs(&words, fixed->flags & UREGSAMPLE_SAMPLE_USER_REGS,
		       &sample->user) ||
	    !take_regs(&words,
		       fixed->flags & UREGSAMPLE_SAMPLE_INTERRUPTED_REGS,
		       &sample->interrupted) ||
	    !take_regs(&words, fixed->flags & UREGSAMPLE_SAMPLE_PRECISE_REGS,
		       &sample->precise))
		return "the registers overrun their sample";
	sample->chain = words.next;
	for (int i = 0; i < UREGSAMPLE_CONTEXTS; i++)
		words.next += fixed->chain[i];
	if (!rest_fills(words, sample))
		return "the parts of a sample do not fill it";
	if (urs_stack_decode(decoder, words.next, (words.end - words.next) * 8,
			     fixed->window_count, sample->windows))
		return "a stack does not decode";
	return check_fixed_part(fixed);
}

uint64_t sample_ip(const struct sample *sample)
{
	return sample->user.value[REG_IP];
}

uint64_t sample_sp(const struct sample *sample)
{
	return sample->user.value[REG_SP];
}

const void *sample_memory(const struct sample *sample, uint64_t address,
			  size_t size)
{
	for (int i = 0; i < sample->record.window_count; i++) {
		const struct urs_decoded_window *window = &sample->windows[i];
		uint64_t offset = address - window->start;

		if (offset > window->size || size > window->size - offset)
			continue;
		for (uint32_t h = 0; h < window->hole_count; h++) {
			const struct urs_decoded_hole *hole = &window->holes[h];

			if (hole->offset < offset + size &&
			    hole->offset + hole->size > offset)
				return NULL;
		}
		return window->bytes + offset;
	}
	return NULL;
}

bool sample_holds(const struct sample *sample, const void *address,
		  uint64_t value)
{
	const void *bytes =
		sample_memory(sample, (uintptr_t)address, sizeof(value));

	return bytes && !memcmp(bytes, &value, sizeof(value));
}
