// SPDX-License-Identifier: GPL-2.0
/* One object for each file, and a cache of those that nothing maps now. */
#include "object/object.h"

#include <zlib.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/text.h"
#include "object/elf/elf.h"
#include "object/find/locate.h"
#include "object/internal.h"
#include "object/io/path.h"

#define IDLE_MAX 128
#define COPY_CHECK_INTERVAL (100 * NSEC_PER_MSEC)

/* In a PE file: where its header's offset is, and offsets from that header. */
#define PE_HEADER_OFFSET 0x3c
#define PE_MAGIC 24
#define PE32_MAGIC 0x10b
#define PE32_CLR_DIRECTORY 232
#define PE64_CLR_DIRECTORY 248

struct urs_objects {
	pthread_mutex_t lock;
	struct urs_map by_key;
	TAILQ_HEAD(, urs_object) idle; /* oldest first */
	u32 nr_idle;
};

static void lazy_free(struct urs_lazy *lazy)
{
	if (lazy->value && lazy->destroy)
		lazy->destroy(lazy->value);
	pthread_mutex_destroy(&lazy->lock);
}

bool urs_path_is_shared_memory(const char *path)
{
	return urs_text_starts_with(path, "/memfd:") ||
	       urs_text_starts_with(path, "/dev/shm/") ||
	       urs_text_starts_with(path, "/dev/hugepages/") ||
	       strstr(path, "/libhugetlbfs.tmp.");
}

static u32 word_at(const struct urs_image *image, u64 offset)
{
	struct urs_cursor file = urs_cursor_over(image->bytes, image->size);

	urs_cursor_take(&file, offset);
	return urs_cursor_u32(&file);
}

static bool is_dotnet_image(const struct urs_image *image)
{
	u64 header = word_at(image, PE_HEADER_OFFSET);
	bool is_pe32 = (u16)word_at(image, header + PE_MAGIC) == PE32_MAGIC;

	return word_at(image, header) == ('P' | 'E' << 8) &&
	       word_at(image, header + (is_pe32 ? PE32_CLR_DIRECTORY :
						  PE64_CLR_DIRECTORY));
}

/*
 * JITs map their code from shared memory, but programs can run from it too. .NET
 * announces the methods of its precompiled images like those that it compiles.
 */
static bool holds_jit_code(const char *path, const struct urs_image *image)
{
	if (urs_text_ends_with(path, ".dll") ||
	    urs_text_ends_with(path, ".dll" URS_DELETED))
		return !image || is_dotnet_image(image);
	if (!urs_path_is_shared_memory(path))
		return false;
	/* On huge pages, an ELF header is part of a copy of one segment. */
	return !image || strstr(path, "huge") ||
	       memcmp(image->bytes, ELFMAG, urs_min(image->size, SELFMAG)) != 0;
}

/* Takes over the reference to @image. */
static struct urs_object *new_object(const struct urs_file_ref *file,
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

static void free_object(struct urs_object *object)
{
	lazy_free(&object->data);
	lazy_free(&object->debug_image);
	lazy_free(&object->layout);
	urs_map_free(&object->bases);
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

bool urs_object_is_missing(const struct urs_object *object)
{
	return object->error;
}

bool urs_object_is_jit(const struct urs_object *object)
{
	return object->is_jit;
}

struct urs_objects *urs_objects_new(void)
{
	struct urs_objects *objects = urs_new(struct urs_objects);

	pthread_mutex_init(&objects->lock, NULL);
	TAILQ_INIT(&objects->idle);
	return objects;
}

void urs_objects_free(struct urs_objects *objects)
{
	if (!objects)
		return;
	urs_map_for_each(slot, &objects->by_key)
		free_object(slot->pointer);
	urs_map_free(&objects->by_key);
	pthread_mutex_destroy(&objects->lock);
	free(objects);
}

/* The key leaves out the inode generation, which /proc/PID/maps lacks. */
static u64 key_of(const struct urs_file_ref *file)
{
	u64 key = crc32_z(0, (const u8 *)file->path, strlen(file->path));

	key = crc32_z(key, file->build_id.bytes, file->build_id.size);
	key = urs_hash_u64(key << 1 | urs_file_is_compat_vdso(file));
	return urs_hash_u64(key ^ file->device) ^ file->inode;
}

static bool is_same_file(const struct urs_file_ref *a,
			 const struct urs_file_ref *b)
{
	return a->device == b->device && a->inode == b->inode &&
	       (!a->generation || !b->generation ||
		a->generation == b->generation) &&
	       urs_build_id_equal(&a->build_id, &b->build_id) &&
	       !strcmp(a->path, b->path);
}

static void leave_idle(struct urs_objects *objects, struct urs_object *object)
{
	TAILQ_REMOVE(&objects->idle, object, idle);
	objects->nr_idle--;
}

static struct urs_object *find(struct urs_objects *objects, u64 key,
			       const struct urs_file_ref *file)
{
	struct urs_object *object;

	pthread_mutex_lock(&objects->lock);
	object = urs_map_get_pointer(&objects->by_key, key);
	if (object && !is_same_file(&object->file, file))
		object = NULL;
	if (object &&
	    !__atomic_fetch_add(&object->references, 1, __ATOMIC_RELAXED))
		leave_idle(objects, object);
	pthread_mutex_unlock(&objects->lock);
	return object;
}

/* Under the lock. Returns @object if the caller is to free it. */
static struct urs_object *evict(struct urs_objects *objects,
				struct urs_object *object)
{
	if (!object)
		return NULL;
	urs_map_remove(&objects->by_key, object->key);
	object->cached = false;
	if (__atomic_load_n(&object->references, __ATOMIC_RELAXED))
		return NULL;
	leave_idle(objects, object);
	return object;
}

static void add_to_cache(struct urs_objects *objects, u64 key,
			 struct urs_object *object)
{
	struct urs_object *old;

	object->objects = objects;
	object->key = key;
	object->cached = true;
	pthread_mutex_lock(&objects->lock);
	old = evict(objects, urs_map_get_pointer(&objects->by_key, key));
	urs_map_set_pointer(&objects->by_key, key, object);
	pthread_mutex_unlock(&objects->lock);
	if (old)
		free_object(old);
}

static int locate(const struct urs_file_ref *file, struct urs_image **image)
{
	*image = NULL;
	if (urs_file_is_vdso(file))
		return urs_locate_vdso(file, image);
	return file->path[0] == '[' ? 0 : urs_locate_file(file, image);
}

/* A copy cannot see writes to its original, and asking takes a thread. */
static bool is_stale_copy(struct urs_object *object,
			  const struct urs_file_ref *file)
{
	u64 now = urs_clock_now();

	if (!object->image->original.st_ino || file->build_id.size ||
	    now - __atomic_load_n(&object->checked_at, __ATOMIC_RELAXED) <
		    COPY_CHECK_INTERVAL)
		return false;
	__atomic_store_n(&object->checked_at, now, __ATOMIC_RELAXED);
	return urs_path_was_overwritten(file->pid, file->path,
					&object->image->original);
}

/* Whether the cached @object can be used without a new search. */
static bool is_current(struct urs_object *object,
		       const struct urs_file_ref *file)
{
	if (object->image)
		return urs_image_is_intact(object->image) &&
		       !is_stale_copy(object, file);
	/* Another process may lead to a file that the last one did not. */
	return !object->error || !file->pid ||
	       file->pid == __atomic_load_n(&object->pid, __ATOMIC_RELAXED);
}

struct urs_object *urs_objects_get(struct urs_objects *objects,
				   const struct urs_file_ref *file)
{
	u64 key = key_of(file);
	struct urs_object *known = find(objects, key, file), *object;
	struct urs_image *image;
	int error;

	if (known && is_current(known, file))
		goto reuse;
	error = locate(file, &image);
	if (known && !known->image && error)
		goto reuse;
	object = new_object(file, image, error);
	add_to_cache(objects, key, object);
	urs_object_unref(known);
	return object;
reuse:
	__atomic_store_n(&known->pid, file->pid, __ATOMIC_RELAXED);
	return known;
}

struct urs_object *urs_object_get_embedded(struct urs_object *outer, u64 base)
{
	urs_autofree char *path =
		urs_format("%s@0x%llx", outer->file.path, base);
	/* The outer object's id stands for all that identifies its file. */
	struct urs_file_ref file = { .path = path, .inode = outer->id };
	struct urs_object *object = find(outer->objects, key_of(&file), &file);
	struct urs_image *image;

	if (object || !outer->image ||
	    urs_image_tail(outer->image, base, &image))
		return object;
	file.pid = __atomic_load_n(&outer->pid, __ATOMIC_RELAXED);
	object = new_object(&file, image, 0);
	add_to_cache(outer->objects, key_of(&file), object);
	return object;
}

static u64 find_base(struct urs_object *object, u64 offset)
{
	pthread_mutex_t *lock = &object->objects->lock;
	u64 base;

	if (!offset || !object->image || object->is_jit)
		return 0;
	pthread_mutex_lock(lock);
	base = urs_map_get(&object->bases, offset);
	pthread_mutex_unlock(lock);
	if (base)
		return base - 1;
	base = urs_elf_find_base(object->image, offset);
	pthread_mutex_lock(lock);
	urs_map_set(&object->bases, offset, base + 1);
	pthread_mutex_unlock(lock);
	return base;
}

struct urs_object *urs_objects_get_mapped(struct urs_objects *objects,
					  const struct urs_file_ref *file,
					  u64 *offset)
{
	struct urs_object *outer = urs_objects_get(objects, file);
	u64 base = find_base(outer, *offset);
	struct urs_object *inner = base ? urs_object_get_embedded(outer, base) :
					  NULL;

	if (!inner)
		return outer;
	urs_object_unref(outer);
	*offset -= base;
	return inner;
}

struct urs_object *urs_object_ref(struct urs_object *object)
{
	if (object)
		__atomic_add_fetch(&object->references, 1, __ATOMIC_RELAXED);
	return object;
}

/* Only the last reference needs the lock. */
static bool unref_unless_last(struct urs_object *object)
{
	int count = __atomic_load_n(&object->references, __ATOMIC_RELAXED);

	while (count > 1)
		if (__atomic_compare_exchange_n(
			    &object->references, &count, count - 1, true,
			    __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
			return true;
	return false;
}

/* Under the lock. Returns an object for the caller to free, or NULL. */
static struct urs_object *make_idle(struct urs_objects *objects,
				    struct urs_object *object)
{
	if (!object->cached)
		return object;
	TAILQ_INSERT_TAIL(&objects->idle, object, idle);
	if (++objects->nr_idle <= IDLE_MAX)
		return NULL;
	return evict(objects, TAILQ_FIRST(&objects->idle));
}

void urs_object_unref(struct urs_object *object)
{
	struct urs_object *unused = NULL;
	struct urs_objects *objects;

	if (!object || unref_unless_last(object))
		return;
	objects = object->objects;
	pthread_mutex_lock(&objects->lock);
	if (!__atomic_sub_fetch(&object->references, 1, __ATOMIC_ACQ_REL))
		unused = make_idle(objects, object);
	pthread_mutex_unlock(&objects->lock);
	if (unused)
		free_object(unused);
}
