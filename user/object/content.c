// SPDX-License-Identifier: GPL-2.0
#include "object/content.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "object/find/debug_file.h"
#include "object/internal.h"

struct layout {
	struct urs_build_id build_id;
	struct urs_segments segments;
};

static void *lazy_get(struct urs_object *object, struct urs_lazy *lazy,
		      void *(*create)(struct urs_object *object),
		      void (*destroy)(void *value))
{
	if (likely(__atomic_load_n(&lazy->made, __ATOMIC_ACQUIRE)))
		return lazy->value;
	pthread_mutex_lock(&lazy->lock);
	if (!lazy->made) {
		lazy->value = create(object);
		lazy->destroy = destroy;
		__atomic_store_n(&lazy->made, true, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&lazy->lock);
	return lazy->value;
}

u32 urs_object_pid(const struct urs_object *object)
{
	return __atomic_load_n(&object->pid, __ATOMIC_RELAXED);
}

void urs_object_warn(struct urs_object *object, const char *format, ...)
{
	char text[512];
	va_list args;

	if (__atomic_exchange_n(&object->warned, true, __ATOMIC_RELAXED))
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	urs_warn("%s: %s", object->file.path, text);
}

static const char *describe_error(int error)
{
	switch (error) {
	case -ESTALE:
		return "not the file that was running: it has been replaced";
	case -ENODATA:
		return "the file is empty";
	case -ENODEV:
		return "not a regular file";
	case -ETIMEDOUT:
		return "its file system does not answer";
	default:
		return strerror(-error);
	}
}

struct urs_image *urs_object_image(const struct urs_object *object)
{
	return object->image && urs_image_is_intact(object->image) ?
		       object->image :
		       NULL;
}

int urs_object_check(const struct urs_object *object)
{
	int error = object->image ? -ESTALE : object->error ?: -ENOENT;

	if (urs_object_image(object))
		return 0;
	return urs_fail(error, "%s: %s", object->file.path,
			describe_error(error));
}

struct urs_elf *urs_object_open(struct urs_object *object)
{
	const char *problem = NULL;
	struct urs_elf *elf = NULL;

	/* Mappings such as [vsyscall] and [uprobes] have no file to miss. */
	if (object->is_jit || (!object->image && !object->error))
		return NULL;
	if (!object->image)
		problem = describe_error(object->error);
	else if (!urs_image_is_intact(object->image))
		problem = describe_error(-ESTALE);
	else
		elf = urs_elf_open(object->image);
	if (!elf)
		urs_object_warn(object, "%s; its frames have no names",
				problem ? problem : "not a valid ELF file");
	else if (urs_elf_is_cut(elf))
		urs_object_warn(object, "the file is cut short or damaged");
	return elf;
}

static void *find_debug_image(struct urs_object *object)
{
	struct urs_elf *elf = urs_object_open(object);
	struct urs_image *image;

	if (!elf)
		return NULL;
	image = urs_debug_file_find(elf, object->file.path,
				    urs_object_pid(object));
	urs_elf_close(elf);
	return image;
}

static void drop_image(void *image)
{
	urs_image_unref(image);
}

struct urs_elf *urs_object_open_debug(struct urs_object *object)
{
	struct urs_image *image = lazy_get(object, &object->debug_image,
					   find_debug_image, drop_image);

	return image && urs_image_is_intact(image) ? urs_elf_open(image) : NULL;
}

static void *read_layout(struct urs_object *object)
{
	struct layout *layout = urs_new(struct layout);
	struct urs_elf *elf = urs_object_open(object);

	layout->build_id = object->file.build_id;
	if (!elf)
		return layout;
	urs_elf_build_id(elf, &layout->build_id);
	urs_elf_segments(elf, &layout->segments);
	if (!layout->segments.list.count)
		urs_object_warn(object, "damaged: it has no segments");
	urs_elf_close(elf);
	return layout;
}

static void free_layout(void *value)
{
	struct layout *layout = value;

	urs_vec_free(&layout->segments.list);
	free(layout);
}

static const struct layout *get_layout(struct urs_object *object)
{
	return lazy_get(object, &object->layout, read_layout, free_layout);
}

const struct urs_build_id *urs_object_build_id(struct urs_object *object)
{
	return &get_layout(object)->build_id;
}

bool urs_object_to_address(struct urs_object *object, u64 offset, u64 *address)
{
	return urs_segments_to_address(&get_layout(object)->segments, offset,
				       address);
}

void *urs_object_data(struct urs_object *object,
		      void *(*create)(struct urs_object *object),
		      void (*destroy)(void *data))
{
	return lazy_get(object, &object->data, create, destroy);
}
