// SPDX-License-Identifier: GPL-2.0
/* The library is loaded on demand: it needs libcurl, which is slow to start. */
#include "object/find/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "object/elf/elf.h"

#define LIBRARY "libdebuginfod.so.1"
/*
 * How long to stop asking after a failure, so that only one file waits for a
 * dead server.
 */
#define RETRY_DELAY (60 * NSEC_PER_SEC)
#define PROGRESS_DELAY (5 * NSEC_PER_SEC)

static struct {
	pthread_mutex_t lock;
	bool loaded;
	debuginfod_client *client;
	typeof(debuginfod_find_debuginfo) *find[2];
	u64 asked_at;
	bool noted;
	u64 paused_until;
} library = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* A download can take minutes, which would look like a hang. */
static int show_progress(debuginfod_client *client, long done, long total)
{
	if (!library.noted &&
	    urs_clock_now() - library.asked_at > PROGRESS_DELAY) {
		urs_note(
			"waiting for debuginfod: unset DEBUGINFOD_URLS to do without");
		library.noted = true;
	}
	return 0;
}

static void load(void)
{
	void *handle = dlopen(LIBRARY, RTLD_LAZY);
	typeof(debuginfod_set_progressfn) *set_progress;
	typeof(debuginfod_begin) *begin;

	library.loaded = true;
	if (!handle) {
		urs_warn("DEBUGINFOD_URLS is ignored: %s", dlerror());
		return;
	}
	begin = dlsym(handle, "debuginfod_begin");
	library.find[URS_DEBUGINFOD_DEBUG] =
		dlsym(handle, "debuginfod_find_debuginfo");
	library.find[URS_DEBUGINFOD_EXECUTABLE] =
		dlsym(handle, "debuginfod_find_executable");
	set_progress = dlsym(handle, "debuginfod_set_progressfn");
	if (!begin || !set_progress)
		return;
	library.client = begin();
	if (library.client)
		set_progress(library.client, show_progress);
}

static int download(const struct urs_build_id *id,
		    enum urs_debuginfod_kind kind)
{
	int fd;

	if (!library.loaded)
		load();
	if (!library.client || urs_clock_now() < library.paused_until)
		return -ENOENT;
	library.asked_at = urs_clock_now();
	fd = library.find[kind](library.client, id->bytes, id->size, NULL);
	if (fd >= 0 || fd == -ENOENT || fd == -EFBIG)
		return fd;
	if (!library.paused_until)
		urs_warn("debuginfod: %s: check DEBUGINFOD_URLS, or unset it",
			 strerror(-fd));
	library.paused_until = urs_clock_now() + RETRY_DELAY;
	return fd;
}

struct urs_image *urs_debuginfod_fetch(const struct urs_build_id *id,
				       enum urs_debuginfod_kind kind)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	struct urs_image *image;
	urs_autoclose int fd = -1;

	if (!id->size || !servers || !servers[strspn(servers, " \t\r\n")])
		return NULL;
	pthread_mutex_lock(&library.lock);
	fd = download(id, kind);
	pthread_mutex_unlock(&library.lock);
	if (fd < 0 || urs_image_map(fd, &image))
		return NULL;
	return urs_image_if_build_id(image, id);
}
