// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/map.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/map.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/ranges.h"
#include "symbols/text_file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"
#define RECENT_MAX 1024
#define OVERLAPS_MAX 65536
#define TAIL_SIZE 256
#define SHORT_LINE 256
#define CACHE_SIZE_MAX (4 * MIB)

/* A range's value is the offset of its line, counted from @base. */
struct urs_jit_map {
	int fd;
	u64 base;
	u64 offset; /* of the first line that is not yet whole */
	u32 tail; /* a checksum of the bytes before it */
	struct stat status;
	bool behind;

	struct urs_ranges sorted;
	URS_VEC(u64) max_end; /* the highest end in @sorted up to each index */
	struct urs_ranges recent; /* in the file's order */

	struct urs_map cache; /* by address, until the file changes */
	size_t cache_size;
};

struct result {
	u64 start;
	char *name; /* or NULL */
};

struct entry {
	u64 start;
	u64 size;
	const char *name;
	size_t name_length;
};

static bool scan_field(const char **text, u64 *value)
{
	size_t blanks;

	if (!urs_scan_hex(text, value))
		return false;
	blanks = strspn(*text, BLANKS);
	*text += blanks;
	return blanks;
}

static bool parse_entry(const char *line, struct entry *entry)
{
	if (urs_text_starts_with(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	line += strspn(line, BLANKS);
	if (!scan_field(&line, &entry->start) ||
	    !scan_field(&line, &entry->size))
		return false;
	entry->name = line;
	entry->name_length = strcspn(line, "\r\n");
	while (entry->name_length &&
	       strchr(BLANKS, line[entry->name_length - 1]))
		entry->name_length--;
	return entry->name_length && entry->size &&
	       entry->size <= UINT64_MAX - entry->start;
}

struct urs_jit_map *urs_jit_map_new(int fd)
{
	struct urs_jit_map *map = urs_new(struct urs_jit_map);

	map->fd = fd;
	return map;
}

static void clear_cache(struct urs_jit_map *map)
{
	urs_map_for_each(slot, &map->cache) {
		struct result *result = slot->pointer;

		free(result->name);
		free(result);
	}
	urs_map_free(&map->cache);
	map->cache_size = 0;
}

static void forget_all(struct urs_jit_map *map, u64 base)
{
	urs_vec_free(&map->sorted.list);
	urs_vec_free(&map->max_end);
	urs_vec_free(&map->recent.list);
	map->base = map->offset = base;
}

void urs_jit_map_free(struct urs_jit_map *map)
{
	if (!map)
		return;
	clear_cache(map);
	forget_all(map, 0);
	close(map->fd);
	free(map);
}

/* Drops the lines before @oldest, and those that the next one covers. */
static void drop_replaced(struct urs_ranges *ranges, u32 oldest)
{
	struct urs_code_range *all = ranges->list.items;
	size_t kept = 0;

	for (size_t i = 0; i < ranges->list.count; i++) {
		bool covered = i + 1 < ranges->list.count &&
			       all[i + 1].start == all[i].start &&
			       all[i + 1].size >= all[i].size;

		if (!covered && all[i].value >= oldest)
			all[kept++] = all[i];
	}
	ranges->list.count = kept;
}

static void drop_oldest(struct urs_ranges *ranges)
{
	while (ranges->list.count > URS_JIT_FUNCTIONS_MAX) {
		u64 sum = 0;

		urs_vec_for_each(range, &ranges->list)
			sum += range->value;
		drop_replaced(ranges, sum / ranges->list.count + 1);
	}
}

static void sort_recent(struct urs_jit_map *map)
{
	size_t count = map->recent.list.count;
	u64 max_end = 0;

	memcpy(urs_vec_extend(&map->sorted.list, count), map->recent.list.items,
	       urs_ranges_memory(&map->recent));
	urs_vec_free(&map->recent.list);
	urs_ranges_sort(&map->sorted);
	drop_replaced(&map->sorted, 0);
	drop_oldest(&map->sorted);
	map->max_end.count = 0;
	urs_vec_for_each(range, &map->sorted.list) {
		max_end = urs_max(max_end, range->start + range->size);
		*urs_vec_push(&map->max_end) = max_end;
	}
}

static bool add_line(char *line, size_t length, u64 offset, void *context)
{
	struct urs_jit_map *map = context;
	struct entry entry;

	if (!parse_entry(line, &entry))
		return true;
	urs_ranges_add(&map->recent, entry.start, entry.size,
		       offset - map->base);
	if (map->recent.list.count >= URS_JIT_FUNCTIONS_MAX / 4)
		sort_recent(map);
	return true;
}

static u32 read_tail(const struct urs_jit_map *map)
{
	size_t size = urs_min(map->offset, TAIL_SIZE);
	u8 bytes[TAIL_SIZE];
	ssize_t count =
		pread(map->fd, bytes, size, (off_t)(map->offset - size));

	return count > 0 ? crc32_z(0, bytes, count) : 0;
}

u64 urs_jit_map_update(struct urs_jit_map *map, u64 limit)
{
	struct stat status;
	u64 size, unread;

	if (fstat(map->fd, &status) ||
	    (!map->behind && status.st_size == map->status.st_size &&
	     !memcmp(&status.st_ctim, &map->status.st_ctim,
		     sizeof(status.st_ctim))))
		return 0;
	clear_cache(map);
	map->status = status;
	size = status.st_size;
	if (read_tail(map) != map->tail || size < map->offset ||
	    size - map->offset > URS_JIT_BYTES_MAX ||
	    size - map->base > UINT32_MAX - 2 * URS_JIT_BYTES_MAX)
		forget_all(map, size - urs_min(size, URS_JIT_BYTES_MAX));
	unread = size - map->offset;
	map->behind = unread > limit;
	if (limit)
		urs_read_lines(map->fd, &map->offset, limit + 1, add_line, map);
	map->tail = read_tail(map);
	if (!map->behind && map->recent.list.count > RECENT_MAX)
		sort_recent(map);
	return urs_min(unread, limit);
}

bool urs_jit_map_is_behind(const struct urs_jit_map *map)
{
	return map->behind;
}

static const struct urs_code_range *find_latest(const struct urs_jit_map *map,
						u64 address)
{
	size_t rank = urs_ranges_rank(&map->sorted, address);
	const struct urs_code_range *latest = NULL, *range;

	for (size_t i = map->recent.list.count; i--;)
		if (urs_range_contains(&map->recent.list.items[i], address))
			return &map->recent.list.items[i];
	for (size_t back = 1; back <= urs_min(rank, OVERLAPS_MAX) &&
			      map->max_end.items[rank - back] > address;
	     back++) {
		range = &map->sorted.list.items[rank - back];
		if (urs_range_contains(range, address) &&
		    (!latest || range->value > latest->value))
			latest = range;
	}
	return latest;
}

/* Tries a short read first, since most lines are short. */
static void read_line(const struct urs_jit_map *map, u64 offset,
		      char line[URS_LINE_MAX + 1])
{
	ssize_t length = pread(map->fd, line, SHORT_LINE, (off_t)offset);

	if (length == SHORT_LINE && !memchr(line, '\n', length))
		length = pread(map->fd, line, URS_LINE_MAX, (off_t)offset);
	line[length > 0 ? length : 0] = '\0';
}

static struct result *read_result(const struct urs_jit_map *map, u64 address)
{
	const struct urs_code_range *range = find_latest(map, address);
	struct result *result = urs_new(struct result);
	char line[URS_LINE_MAX + 1];
	struct entry entry;

	if (!range)
		return result;
	read_line(map, map->base + range->value, line);
	/* The file may have been written anew since it was read. */
	if (!parse_entry(line, &entry) || entry.start != range->start ||
	    address - entry.start >= entry.size)
		return result;
	line[entry.name - line + entry.name_length] = '\0';
	result->start = entry.start;
	result->name = urs_demangle(entry.name);
	return result;
}

const char *urs_jit_map_find(struct urs_jit_map *map, u64 address, u64 *start)
{
	struct result *result = urs_map_get_pointer(&map->cache, address);

	if (map->behind)
		return NULL;
	if (!result) {
		if (map->cache_size > CACHE_SIZE_MAX)
			clear_cache(map);
		result = read_result(map, address);
		urs_map_set_pointer(&map->cache, address, result);
		map->cache_size += 4 * sizeof(*result) +
				   (result->name ? strlen(result->name) : 0);
	}
	if (result->name)
		*start = result->start;
	return result->name;
}

bool urs_jit_map_is_garbage(const struct urs_jit_map *map)
{
	return map->offset && !map->sorted.list.count &&
	       !map->recent.list.count;
}

bool urs_jit_map_is_deleted(const struct urs_jit_map *map)
{
	return !map->status.st_nlink;
}

size_t urs_jit_map_memory(const struct urs_jit_map *map)
{
	return urs_ranges_memory(&map->sorted) +
	       urs_ranges_memory(&map->recent) +
	       map->max_end.count * sizeof(u64) + map->cache_size;
}
