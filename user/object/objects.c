// SPDX-License-Identifier: GPL-2.0
/* One object for each file, and a cache of those that nothing maps now. */
#include <zlib.h>

#include "base/map.h"
#include "object/find/locate.h"
#include "object/internal.h"

#define IDLE_MAX 128

struct urs_objects {
	pthread_mutex_t lock;
	struct urs_map by_key;
	TAILQ_HEAD(, urs_object) idle; /* oldest first */
	u32 nr_idle;
};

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
		urs_object_free(slot->pointer);
	urs_map_free(&objects->by_key);
	pthread_mutex_destroy(&objects->lock);
	free(objects);
}

/* Leaves out the generation, which /proc/PID/maps does not tell. */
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
static struct urs_object *unlist(struct urs_objects *objects,
				 struct urs_object *object)
{
	if (!object)
		return NULL;
	urs_map_remove(&objects->by_key, object->key);
	object->listed = false;
	if (__atomic_load_n(&object->references, __ATOMIC_RELAXED))
		return NULL;
	leave_idle(objects, object);
	return object;
}

static void list(struct urs_objects *objects, u64 key,
		 struct urs_object *object)
{
	struct urs_object *old;

	object->objects = objects;
	object->key = key;
	object->listed = true;
	pthread_mutex_lock(&objects->lock);
	old = unlist(objects, urs_map_get_pointer(&objects->by_key, key));
	urs_map_set_pointer(&objects->by_key, key, object);
	pthread_mutex_unlock(&objects->lock);
	if (old)
		urs_object_free(old);
}

static int locate(const struct urs_file_ref *file, struct urs_image **image)
{
	*image = NULL;
	if (urs_file_is_vdso(file))
		return urs_locate_vdso(file, image);
	return file->path[0] == '[' ? 0 : urs_locate_file(file, image);
}

/* Whether there is no point in looking for the file again. */
static bool is_current(const struct urs_object *object,
		       const struct urs_file_ref *file)
{
	if (object->image)
		return urs_image_is_intact(object->image);
	/* Another process may lead to a file that the last one did not. */
	return !object->error || !file->pid || urs_file_is_vdso(file) ||
	       file->pid == urs_object_pid(object);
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
	object = urs_object_new(file, image, error);
	list(objects, key, object);
	urs_object_unref(known);
	return object;
reuse:
	__atomic_store_n(&known->pid, file->pid, __ATOMIC_RELAXED);
	return known;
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
static struct urs_object *retire(struct urs_objects *objects,
				 struct urs_object *object)
{
	if (!object->listed)
		return object;
	TAILQ_INSERT_TAIL(&objects->idle, object, idle);
	if (++objects->nr_idle <= IDLE_MAX)
		return NULL;
	return unlist(objects, TAILQ_FIRST(&objects->idle));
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
		unused = retire(objects, object);
	pthread_mutex_unlock(&objects->lock);
	if (unused)
		urs_object_free(unused);
}
