// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/map.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/map.h"
#include "base/text.h"
#include "source/host.h"
#include "symbols/alias.h"
#include "symbols/demangle.h"
#include "symbols/jit/growth.h"
#include "symbols/jit/index.h"
#include "symbols/text_file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"
#define CANDIDATES_MAX 64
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
	bool recorded;

	struct urs_jit_index index;
	struct urs_jit_matches matches; /* of the last lookup */
	struct urs_growth *growth;

	struct urs_map cache; /* by address, until the file changes */
	size_t cache_size;
};

struct result {
	u64 start;
	char *name; /* or NULL */
	/* If several lines cover the address: the file sizes that it holds for. */
	bool reused;
	u64 least;
	u64 most;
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

struct urs_jit_map *urs_jit_map_new(int fd, bool recorded)
{
	struct urs_jit_map *map = urs_new(struct urs_jit_map);

	map->fd = fd;
	map->recorded = recorded;
	map->growth = urs_growth_new(fd);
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
	urs_jit_index_free(&map->index);
	urs_growth_restart(map->growth);
	map->base = map->offset = base;
}

void urs_jit_map_free(struct urs_jit_map *map)
{
	if (!map)
		return;
	clear_cache(map);
	forget_all(map, 0);
	urs_vec_free(&map->matches.list);
	urs_growth_free(map->growth);
	close(map->fd);
	free(map);
}

static bool add_line(char *line, size_t length, u64 offset, void *context)
{
	struct urs_jit_map *map = context;
	struct entry entry;

	if (parse_entry(line, &entry))
		urs_jit_index_add(&map->index, entry.start, entry.size,
				  offset - map->base);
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

/* No sample that is still to come can need a line that was replaced so early. */
static u32 find_horizon(const struct urs_jit_map *map)
{
	u64 now = urs_host_now(), least, most;

	if (map->recorded || now < URS_GROWTH_HISTORY)
		return 0;
	urs_growth_size_at(map->growth, now - URS_GROWTH_HISTORY, &least,
			   &most);
	return least - urs_min(least, map->base);
}

u64 urs_jit_map_update(struct urs_jit_map *map, u64 limit)
{
	struct stat status;
	u64 size, unread;

	if (urs_growth_stat(map->growth, &status) ||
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
	map->index.horizon = find_horizon(map);
	if (limit)
		urs_read_lines(map->fd, &map->offset, limit + 1, add_line, map);
	map->tail = read_tail(map);
	if (!map->behind)
		urs_jit_index_flush(&map->index);
	return urs_min(unread, limit);
}

bool urs_jit_map_is_behind(const struct urs_jit_map *map)
{
	return map->behind;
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

static char *read_name(const struct urs_jit_map *map,
		       const struct urs_code_range *range, u64 address)
{
	char line[URS_LINE_MAX + 1];
	struct entry entry;

	read_line(map, map->base + range->value, line);
	/* The file may have been written anew since it was read. */
	if (!parse_entry(line, &entry) || entry.start != range->start ||
	    address - entry.start >= entry.size)
		return NULL;
	line[entry.name - line + entry.name_length] = '\0';
	return urs_demangle(entry.name);
}

/*
 * The candidates are the last line that was certainly written by the time of
 * the sample, and the later ones that may have been. If all lines came later,
 * it is the first: some runtimes announce code only after it has run.
 */
static void read_result(struct urs_jit_map *map, u64 address,
			struct result *result)
{
	struct urs_alternatives names = {};
	const struct urs_code_range *lines;
	size_t end, count = 0;

	urs_jit_index_find(&map->index, address, &map->matches);
	lines = map->matches.list.items;
	end = map->matches.list.count;
	result->reused = end > 1;
	while (end > 1 && map->base + lines[end - 1].value >= result->most)
		end--;
	while (end-- && count++ < CANDIDATES_MAX) {
		char *name = read_name(map, &lines[end], address);

		result->start = lines[end].start;
		if (name)
			urs_alternatives_add(&names, name);
		if (map->base + lines[end].value < result->least)
			break;
	}
	/* Precise times are worth a thread only where a name was in doubt. */
	if (names.count > 1 && !map->recorded)
		urs_growth_watch(map->growth);
	free(result->name);
	result->name = urs_alternatives_join(&names);
	map->cache_size += 2 * sizeof(*result) + strlen(result->name ?: "");
}

static const struct result *find_result(struct urs_jit_map *map,
					const struct urs_jit_query *query)
{
	struct result *result;
	u64 least = 0, most = UINT64_MAX;

	if (map->cache_size > CACHE_SIZE_MAX)
		clear_cache(map);
	result = urs_map_get_pointer(&map->cache, query->address);
	if (result && !result->reused)
		return result;
	if (!map->recorded)
		urs_growth_size_at(map->growth, query->time, &least, &most);
	if (result && result->least == least && result->most == most)
		return result;
	if (!result) {
		result = urs_new(struct result);
		urs_map_set_pointer(&map->cache, query->address, result);
	}
	result->least = least;
	result->most = most;
	read_result(map, query->address, result);
	return result;
}

bool urs_jit_map_find(struct urs_jit_map *map,
		      const struct urs_jit_query *query,
		      struct urs_jit_code *code)
{
	const struct result *result = map->behind ? NULL :
						    find_result(map, query);

	if (!result || !result->name)
		return false;
	*code = (struct urs_jit_code){ .name = result->name,
				       .start = result->start };
	return true;
}

bool urs_jit_map_is_garbage(const struct urs_jit_map *map)
{
	return map->offset && !urs_jit_index_memory(&map->index);
}

bool urs_jit_map_is_deleted(const struct urs_jit_map *map)
{
	return !map->status.st_nlink;
}

size_t urs_jit_map_memory(const struct urs_jit_map *map)
{
	return urs_jit_index_memory(&map->index) + map->cache_size;
}
