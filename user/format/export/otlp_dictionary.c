// SPDX-License-Identifier: GPL-2.0
#include "format/export/otlp_dictionary.h"

#include "base/text.h"

#define TRACE_ID_SIZE 16
#define SPAN_ID_SIZE 8

struct attribute_key {
	u32 key;
	u32 text;
	u32 number;
};

/* Hands @memory to the dictionary, which frees it at its end. */
static void *own(struct urs_otlp_dictionary *dictionary, void *memory)
{
	*urs_vec_push(&dictionary->allocations) = memory;
	return memory;
}

void urs_otlp_dictionary_init(struct urs_otlp_dictionary *dictionary,
			      const struct urs_profile *profile)
{
	*dictionary = (struct urs_otlp_dictionary){};
	urs_dictionary_init(&dictionary->shared, profile);
	urs_strings_init(&dictionary->texts);
	urs_table_init(&dictionary->attribute_keys,
		       sizeof(struct attribute_key));
	urs_table_init_tree(&dictionary->stack_tree);
	*urs_vec_push(&dictionary->attributes) = URS_OTLP_NEW(
		dictionary, Otlp__Attribute, OTLP__ATTRIBUTE__INIT);
	*urs_vec_push(&dictionary->stacks) =
		URS_OTLP_NEW(dictionary, Otlp__Stack, OTLP__STACK__INIT);
}

void urs_otlp_dictionary_free(struct urs_otlp_dictionary *dictionary)
{
	urs_dictionary_free(&dictionary->shared);
	urs_vec_for_each(memory, &dictionary->allocations)
		free(*memory);
	urs_vec_free(&dictionary->allocations);
	urs_strings_free(&dictionary->texts);
	urs_vec_free(&dictionary->attributes);
	urs_vec_free(&dictionary->stacks);
	urs_table_free(&dictionary->attribute_keys);
	urs_table_free(&dictionary->stack_tree);
	urs_map_free(&dictionary->stack_of_leaf);
}

void *urs_otlp_copy(struct urs_otlp_dictionary *dictionary, const void *bytes,
		    size_t size)
{
	return size ? own(dictionary, urs_memdup(bytes, size)) : NULL;
}

static void *new_pointers(struct urs_otlp_dictionary *dictionary, size_t count)
{
	return own(dictionary, urs_alloc(count, sizeof(void *)));
}

Otlp__Value *urs_otlp_value(struct urs_otlp_dictionary *dictionary,
			    const char *text, u32 number)
{
	Otlp__Value *value =
		URS_OTLP_NEW(dictionary, Otlp__Value, OTLP__VALUE__INIT);

	if (text) {
		urs_autofree char *clean = urs_text_printable(text);

		value->kind_case = OTLP__VALUE__KIND_TEXT;
		value->text =
			urs_otlp_copy(dictionary, clean, strlen(clean) + 1);
	} else {
		value->kind_case = OTLP__VALUE__KIND_NUMBER;
		value->number = number;
	}
	return value;
}

int32_t urs_otlp_string(struct urs_otlp_dictionary *dictionary,
			const char *text)
{
	return (int32_t)urs_dictionary_string(&dictionary->shared, text);
}

int32_t urs_otlp_attribute(struct urs_otlp_dictionary *dictionary,
			   const char *key, const char *text, u32 number)
{
	const struct attribute_key wanted = {
		urs_otlp_string(dictionary, key),
		urs_strings_intern(&dictionary->texts, text),
		number,
	};
	u32 index = urs_table_intern(&dictionary->attribute_keys, &wanted);

	if (index == dictionary->attributes.count) {
		Otlp__Attribute *attribute = URS_OTLP_NEW(
			dictionary, Otlp__Attribute, OTLP__ATTRIBUTE__INIT);

		attribute->key = (int32_t)wanted.key;
		attribute->value = urs_otlp_value(dictionary, text, number);
		*urs_vec_push(&dictionary->attributes) = attribute;
	}
	return (int32_t)index;
}

int32_t urs_otlp_stack(struct urs_otlp_dictionary *dictionary,
		       const struct urs_total *row)
{
	struct urs_dictionary *shared = &dictionary->shared;
	struct urs_edge edge = {};
	Otlp__Stack *stack;
	u32 index;

	urs_dictionary_add_stack(shared, row);
	for (size_t i = shared->stack.count; i--;) {
		edge.label = shared->stack.items[i];
		edge.parent = urs_table_intern(&dictionary->stack_tree, &edge);
	}
	index = urs_map_get(&dictionary->stack_of_leaf, edge.parent);
	if (index || !shared->stack.count)
		return (int32_t)index;
	stack = URS_OTLP_NEW(dictionary, Otlp__Stack, OTLP__STACK__INIT);
	stack->n_locations = shared->stack.count;
	stack->locations = urs_otlp_copy(dictionary, shared->stack.items,
					 shared->stack.count * sizeof(u32));
	index = dictionary->stacks.count;
	*urs_vec_push(&dictionary->stacks) = stack;
	urs_map_set(&dictionary->stack_of_leaf, edge.parent, index);
	return (int32_t)index;
}

/* A list of that one attribute, or an empty list if @text is empty. */
static void set_attribute(struct urs_otlp_dictionary *dictionary,
			  const char *key, const char *text, size_t *count,
			  int32_t **list)
{
	int32_t index;

	if (!text[0])
		return;
	index = urs_otlp_attribute(dictionary, key, text, 0);
	*list = urs_otlp_copy(dictionary, &index, sizeof(index));
	*count = 1;
}

static Otlp__Mapping *make_mapping(struct urs_otlp_dictionary *dictionary,
				   u32 index)
{
	const struct urs_dictionary_mapping *from =
		&dictionary->shared.mappings.items[index];
	Otlp__Mapping *mapping =
		URS_OTLP_NEW(dictionary, Otlp__Mapping, OTLP__MAPPING__INIT);

	mapping->memory_limit = index ? URS_MAPPING_LIMIT : 0;
	mapping->filename = (int32_t)from->path;
	set_attribute(dictionary, "process.executable.build_id.gnu",
		      urs_strings_get(&dictionary->shared.strings,
				      from->build_id),
		      &mapping->n_attributes, &mapping->attributes);
	return mapping;
}

/* A JIT's map does not say which runtime wrote it, so its code has no type. */
static const char *frame_type(const struct urs_dictionary_location *location)
{
	if (location->flags & URS_LANGUAGE_FLAGS)
		return urs_language_of(location->flags)->frame_type;
	if (!location->is_code || location->flags & URS_LOCATION_JIT)
		return "";
	return location->flags & URS_LOCATION_KERNEL ? "kernel" : "native";
}

static Otlp__Location *make_location(struct urs_otlp_dictionary *dictionary,
				     u32 index)
{
	const struct urs_dictionary_location *from =
		&dictionary->shared.locations.items[index];
	Otlp__Location *location =
		URS_OTLP_NEW(dictionary, Otlp__Location, OTLP__LOCATION__INIT);

	location->mapping = (int32_t)from->mapping;
	location->address = from->address;
	location->n_lines = from->nr_lines;
	location->lines = new_pointers(dictionary, from->nr_lines);
	for (u32 i = 0; i < from->nr_lines; i++) {
		const struct urs_dictionary_line *line =
			&dictionary->shared.lines.items[from->first_line + i];

		location->lines[i] =
			URS_OTLP_NEW(dictionary, Otlp__Line, OTLP__LINE__INIT);
		location->lines[i]->function = (int32_t)line->function;
		location->lines[i]->line = line->line;
	}
	set_attribute(dictionary, "profile.frame.type", frame_type(from),
		      &location->n_attributes, &location->attributes);
	return location;
}

static Otlp__Function *make_function(struct urs_otlp_dictionary *dictionary,
				     u32 index)
{
	const struct urs_dictionary_function *from =
		urs_table_get(&dictionary->shared.functions, index);
	Otlp__Function *function =
		URS_OTLP_NEW(dictionary, Otlp__Function, OTLP__FUNCTION__INIT);

	function->name = (int32_t)from->name;
	function->filename = (int32_t)from->source;
	function->start_line = from->start_line;
	return function;
}

/* Some decoders insist on the ids' lengths even in the empty link. */
static Otlp__Link *make_link(struct urs_otlp_dictionary *dictionary, u32 index)
{
	static u8 zeroes[TRACE_ID_SIZE];
	Otlp__Link *link =
		URS_OTLP_NEW(dictionary, Otlp__Link, OTLP__LINK__INIT);

	link->trace_id = (ProtobufCBinaryData){ TRACE_ID_SIZE, zeroes };
	link->span_id = (ProtobufCBinaryData){ SPAN_ID_SIZE, zeroes };
	return link;
}

#define FILL_TABLE(dictionary, message, field, count, make)          \
	do {                                                         \
		(message)->n_##field = (count);                      \
		(message)->field = new_pointers(dictionary, count);  \
		for (u32 i_ = 0; i_ < (count); i_++)                 \
			(message)->field[i_] = make(dictionary, i_); \
	} while (0)

Otlp__Dictionary *
urs_otlp_dictionary_finish(struct urs_otlp_dictionary *dictionary)
{
	Otlp__Dictionary *message = URS_OTLP_NEW(dictionary, Otlp__Dictionary,
						 OTLP__DICTIONARY__INIT);
	const struct urs_dictionary *shared = &dictionary->shared;

	/* These add attributes and strings, so they come first. */
	FILL_TABLE(dictionary, message, mappings, shared->mappings.count,
		   make_mapping);
	FILL_TABLE(dictionary, message, locations, shared->locations.count,
		   make_location);
	FILL_TABLE(dictionary, message, functions, shared->functions.count,
		   make_function);
	FILL_TABLE(dictionary, message, links, 1, make_link);
	message->n_strings = shared->strings.all.count;
	message->strings = shared->strings.all.items;
	message->n_attributes = dictionary->attributes.count;
	message->attributes = dictionary->attributes.items;
	message->n_stacks = dictionary->stacks.count;
	message->stacks = dictionary->stacks.items;
	return message;
}
