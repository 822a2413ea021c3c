/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_DEVICE_WALK_DECODER_H
#define URS_SOURCE_DEVICE_WALK_DECODER_H

#include "model/recipe_walk.h"

/*
 * Takes a recipe's output apart, and keeps the names in it. One decoder serves
 * one ring, and must see all of its walks in order. All zeroes is a new one.
 */
struct urs_walk_decoder {
	struct urs_recipe_name **names; /* UREGSAMPLE_MAX_NAMES, or NULL */
	u32 count; /* of those that are not NULL */
};

/*
 * @bytes is a window with the flag WALK, aligned to 8 and not trusted. @walk
 * points into it, and is valid until the next call. Returns 0 or -EBADMSG.
 */
int urs_walk_decode(struct urs_walk_decoder *decoder, const void *bytes,
		    size_t size, struct urs_recipe_walk *walk);

/* Forgets all names, and frees all memory. */
void urs_walk_decoder_clear(struct urs_walk_decoder *decoder);

#endif
