// SPDX-License-Identifier: GPL-2.0
#include "model/frame_name.h"

#include <string.h>

#include "base/alloc.h"

static size_t size_of(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static const char *append(const char *text, char **end)
{
	char *copy = *end;

	if (!text)
		return NULL;
	*end = mempcpy(copy, text, size_of(text));
	return copy;
}

size_t urs_frame_name_size(const struct urs_frame_name *fields)
{
	return sizeof(*fields) + size_of(fields->function) +
	       size_of(fields->parameters) + size_of(fields->file);
}

struct urs_frame_name *urs_frame_name_new(const struct urs_frame_name *fields)
{
	static u64 last_id;
	struct urs_frame_name *name = urs_alloc(1, urs_frame_name_size(fields));
	char *end = (char *)(name + 1);

	*name = *fields;
	name->function = append(fields->function, &end);
	name->parameters = append(fields->parameters, &end);
	name->file = append(fields->file, &end);
	name->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
	name->references = 1;
	return name;
}

void urs_frame_name_unref(struct urs_frame_name *name)
{
	if (name && !__atomic_sub_fetch(&name->references, 1, __ATOMIC_ACQ_REL))
		free(name);
}
