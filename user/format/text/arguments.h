/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_TEXT_ARGUMENTS_H
#define URS_FORMAT_TEXT_ARGUMENTS_H

#include "format/model/measure.h"

struct urs_value {
	u64 value;
	u64 calls;
};

struct urs_values {
	URS_VEC(struct urs_value) list;
};

/*
 * The values of argument @index (from 0) in the samples of @measure, most
 * frequent first. False, and nothing to free, if no sample has that argument.
 */
bool urs_argument_values(const struct urs_profile *profile,
			 const struct urs_measure *measure, unsigned int index,
			 struct urs_values *values);

#endif
