// SPDX-License-Identifier: GPL-2.0
#include "base/guard.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/file.h"

#define RANGES_MAX 32768
#define RESIDENT_MAX (24 * MIB)

struct range {
	u8 *start; /* NULL in a free entry */
	size_t size;
};

/* Written under the lock; the signal handler reads without it. */
static struct range ranges[RANGES_MAX];
static size_t nr_ranges;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct sigaction next_handler;
static size_t page_size;

/* Maps zeroes from the faulting page on: the file now ends before it. */
static bool fill_with_zeroes(const u8 *address)
{
	size_t count = __atomic_load_n(&nr_ranges, __ATOMIC_ACQUIRE);

	for (size_t i = 0; i < count; i++) {
		u8 *start = __atomic_load_n(&ranges[i].start, __ATOMIC_ACQUIRE);
		size_t size =
			__atomic_load_n(&ranges[i].size, __ATOMIC_ACQUIRE);
		size_t at = ((uintptr_t)address - (uintptr_t)start) &
			    ~(page_size - 1);

		if (!start || at >= size ||
		    start !=
			    __atomic_load_n(&ranges[i].start, __ATOMIC_ACQUIRE))
			continue;
		return mmap(start + at, size - at, PROT_READ | PROT_WRITE,
			    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS |
				    MAP_NORESERVE,
			    -1, 0) != MAP_FAILED;
	}
	return false;
}

static void handle_bus_error(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno;

	if (info->si_code == BUS_ADRERR && fill_with_zeroes(info->si_addr)) {
		errno = saved_errno;
	} else if (next_handler.sa_flags & SA_SIGINFO) {
		next_handler.sa_sigaction(number, info, context);
	} else {
		sigaction(number, &next_handler, NULL);
		raise(number);
	}
}

static void install_handler(void)
{
	struct sigaction action = {
		.sa_sigaction = handle_bus_error,
		.sa_flags = SA_SIGINFO,
	};

	page_size = sysconf(_SC_PAGESIZE);
	sigaction(SIGBUS, &action, &next_handler);
}

static size_t find_range(const void *start)
{
	size_t at = 0;

	while (at < nr_ranges && ranges[at].start != start)
		at++;
	return at;
}

static bool add_range(void *bytes, size_t size)
{
	size_t at;

	pthread_mutex_lock(&lock);
	if (!page_size)
		install_handler();
	at = find_range(NULL);
	if (at < RANGES_MAX) {
		__atomic_store_n(&ranges[at].size, size, __ATOMIC_RELEASE);
		__atomic_store_n(&ranges[at].start, bytes, __ATOMIC_RELEASE);
		__atomic_store_n(&nr_ranges, urs_max(nr_ranges, at + 1),
				 __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&lock);
	return at < RANGES_MAX;
}

static int guard(void *mapped, size_t size, void **bytes)
{
	if (mapped == MAP_FAILED)
		return -errno;
	if (!add_range(mapped, size)) {
		munmap(mapped, size);
		return -EMFILE;
	}
	*bytes = mapped;
	return 0;
}

int urs_guard_map(int fd, size_t size, void **bytes)
{
	return guard(mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0), size,
		     bytes);
}

int urs_guard_duplicate(const void *original, size_t size, void **bytes)
{
	/* An old size of 0 asks for a copy, and needs no descriptor. */
	return guard(mremap((void *)original, 0, size, MREMAP_MAYMOVE), size,
		     bytes);
}

void urs_guard_unmap(const void *bytes)
{
	struct range *range;
	size_t size;

	pthread_mutex_lock(&lock);
	range = &ranges[find_range(bytes)];
	size = range->size;
	__atomic_store_n(&range->start, NULL, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&lock);
	munmap((void *)bytes, size);
}

int urs_guard_detach(void *bytes, const void *original, size_t offset,
		     size_t size)
{
	size_t start = offset & ~(page_size - 1);
	size_t end = (offset + size + page_size - 1) & ~(page_size - 1);

	/* Shared, so that the copy outlives urs_guard_trim(). */
	if (mmap((u8 *)bytes + start, end - start, PROT_READ | PROT_WRITE,
		 MAP_FIXED | MAP_SHARED | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
		return -errno;
	memcpy((u8 *)bytes + start, (const u8 *)original + start, end - start);
	return 0;
}

/* The third field counts the resident pages of files and shared memory. */
static u64 read_resident(void)
{
	urs_autofree char *text = NULL;
	u64 pages = 0;
	char *at;

	if (urs_read_file("/proc/self/statm", KIB, &text, NULL))
		return 0;
	at = text;
	for (int field = 0; field < 3; field++)
		pages = strtoull(at, &at, 10);
	return pages * page_size;
}

void urs_guard_trim(u32 scale)
{
	static u64 others; /* resident bytes that are not in our ranges */
	u64 resident;

	pthread_mutex_lock(&lock);
	resident = read_resident();
	if (resident > others + RESIDENT_MAX * scale) {
		for (size_t i = 0; i < nr_ranges; i++)
			if (ranges[i].start)
				madvise(ranges[i].start, ranges[i].size,
					MADV_DONTNEED);
		others = read_resident();
	}
	others = urs_min(others, resident);
	pthread_mutex_unlock(&lock);
}
