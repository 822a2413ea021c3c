// SPDX-License-Identifier: GPL-2.0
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

static void lazy_free(struct urs_lazy *lazy)
{
	if (lazy->value && lazy->destroy)
		lazy->destroy(lazy->value);
	pthread_mutex_destroy(&lazy->lock);
}

/* A program that runs from a memfd is a file like any other. */
static bool holds_jit_code(const char *path, const struct urs_image *image)
{
	if (!urs_text_starts_with(path, "/memfd:") &&
	    !urs_text_starts_with(path, "/dev/shm/"))
		return false;
	return !image ||
	       memcmp(image->bytes, ELFMAG, urs_min(image->size, SELFMAG)) != 0;
}

struct urs_object *urs_object_new(const struct urs_file_ref *file,
				  struct urs_image *image, int error)
{
	struct urs_object *object = urs_new(struct urs_object);
	static u32 last_id;

	object->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
	object->file = *file;
	object->file.path = urs_strdup(file->path);
	object->image = image;
	object->error = error;
	object->is_jit = holds_jit_code(file->path, image);
	object->references = 1;
	object->pid = file->pid;
	pthread_mutex_init(&object->layout.lock, NULL);
	pthread_mutex_init(&object->debug_image.lock, NULL);
	pthread_mutex_init(&object->data.lock, NULL);
	return object;
}

void urs_object_free(struct urs_object *object)
{
	lazy_free(&object->data);
	lazy_free(&object->debug_image);
	lazy_free(&object->layout);
	urs_image_unref(object->image);
	free((void *)object->file.path);
	free(object);
}

u32 urs_object_id(const struct urs_object *object)
{
	return object->id;
}

const char *urs_object_path(const struct urs_object *object)
{
	return object->file.path;
}

bool urs_object_is_jit(const struct urs_object *object)
{
	return object->is_jit;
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

static const char *describe(int error)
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

struct urs_elf *urs_object_open(struct urs_object *object)
{
	const char *problem = NULL;
	struct urs_elf *elf = NULL;

	/* Such as [vsyscall] and [uprobes]: there never was a file. */
	if (object->is_jit || (!object->image && !object->error))
		return NULL;
	if (!object->image)
		problem = describe(object->error);
	else if (!urs_image_is_intact(object->image))
		problem = describe(-ESTALE);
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

int urs_object_address(struct urs_object *object, u64 offset, u64 *address)
{
	return urs_segments_address(&get_layout(object)->segments, offset,
				    address);
}

void *urs_object_data(struct urs_object *object,
		      void *(*create)(struct urs_object *object),
		      void (*destroy)(void *data))
{
	return lazy_get(object, &object->data, create, destroy);
}
