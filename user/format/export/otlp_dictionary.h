/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_EXPORT_OTLP_DICTIONARY_H
#define URS_FORMAT_EXPORT_OTLP_DICTIONARY_H

#include <otlp.pb-c.h>

#include "format/export/dictionary.h"

/* The dictionary of an OTLP request, and the memory of all its messages. */
struct urs_otlp_dictionary {
	struct urs_dictionary shared;
	URS_VEC(void *) allocations;
	URS_VEC(Otlp__Attribute *) attributes;
	URS_VEC(Otlp__Stack *) stacks;
	struct urs_strings texts; /* attributes' values */
	struct urs_table attribute_keys;
	struct urs_table stack_tree;
	struct urs_map stack_of_leaf;
};

void urs_otlp_dictionary_init(struct urs_otlp_dictionary *dictionary,
			      const struct urs_profile *profile);
void urs_otlp_dictionary_free(struct urs_otlp_dictionary *dictionary);

/* What these return lasts until the dictionary is freed. */
void *urs_otlp_copy(struct urs_otlp_dictionary *dictionary, const void *bytes,
		    size_t size);
/* @text is made printable. If it is NULL, the value is @number. */
Otlp__Value *urs_otlp_value(struct urs_otlp_dictionary *dictionary,
			    const char *text, u32 number);
/* Call it once, after the last sample has been made. */
Otlp__Dictionary *
urs_otlp_dictionary_finish(struct urs_otlp_dictionary *dictionary);

/* An empty message: URS_OTLP_NEW(dictionary, Otlp__Line, OTLP__LINE__INIT). */
#define URS_OTLP_NEW(dictionary, type, ...)                                 \
	({                                                                  \
		type empty_ = __VA_ARGS__;                                  \
		(type *)urs_otlp_copy(dictionary, &empty_, sizeof(empty_)); \
	})

/* These return an index. */
int32_t urs_otlp_string(struct urs_otlp_dictionary *dictionary,
			const char *text);
int32_t urs_otlp_attribute(struct urs_otlp_dictionary *dictionary,
			   const char *key, const char *text, u32 number);
int32_t urs_otlp_stack(struct urs_otlp_dictionary *dictionary,
		       const struct urs_total *row);

#endif
