/* SPDX-License-Identifier: GPL-2.0 */
/* A SAMPLE record taken apart, strictly: every byte must be accounted for. */
#ifndef SELFTESTS_SAMPLE_H
#define SELFTESTS_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <uregsample.h>

#include "source/device/stack_decoder.h"

/* value[N] is perf's register N, or 0 if mask lacks bit N. */
struct sample_regs {
	uint64_t mask;
	uint64_t value[64];
};

struct sample {
	struct uregsample_sample record;
	struct uregsample_allocation allocation;
	struct sample_regs user;
	struct sample_regs interrupted;
	struct sample_regs precise;
	const uint64_t *chain;
	struct urs_decoded_window windows[UREGSAMPLE_MAX_WINDOWS];
	const struct uregsample_return_probe *return_probes;
	uint64_t return_probe_count;
};

/* Returns NULL, or what is wrong with @record. */
const char *sample_parse(struct sample *sample,
			 const struct uregsample_header *record,
			 struct urs_stack_decoder *decoder);

uint64_t sample_ip(const struct sample *sample);
uint64_t sample_sp(const struct sample *sample);

/* The sampled bytes at @address, or NULL unless it has all @size of them. */
const void *sample_memory(const struct sample *sample, uint64_t address,
			  size_t size);

bool sample_holds(const struct sample *sample, const void *address,
		  uint64_t value);

#endif /* SELFTESTS_SAMPLE_H */
