// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/dump.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/text.h"
#include "symbols/alias.h"
#include "symbols/demangle.h"
#include "symbols/jit/index.h"

#define MAGIC 0x4a695444
#define FLAG_ARCH_TIMESTAMP 1 /* times are the CPU's counter, not a clock's */
/*
 * LLVM and some versions of V8 add the size of an ELF header to the addresses of
 * lines, for the sake of old perf inject. LLVM's first line is at the start of
 * the code. V8's may be later, but V8 signs the padding of the file's header.
 */
#define LINE_BIAS 64
#define V8_PADDING 0xdeadbeef
#define LINES_SIZE_MAX MIB
#define CANDIDATES_MAX 64

enum record_type {
	CODE_LOAD,
	CODE_MOVE,
	DEBUG_INFO,
};

struct file_header {
	u32 magic, version, size, machine, padding, pid;
	u64 time, flags;
};

struct record {
	u32 type, size;
	u64 time;
	union {
		/* The name and the code follow. */
		struct {
			u32 pid, tid;
			u64 vma, start, size, id;
		} load;
		struct {
			u32 pid, tid;
			u64 vma, old_start, start, size;
		} move;
		/* It precedes its load. Entries of address, line and file follow. */
		struct {
			u64 start, count;
		} lines;
	};
};

#define LINES_HEADER_SIZE (offsetof(struct record, lines.count) + sizeof(u64))

/* One function at one address. */
struct function {
	u64 time;
	u64 name_offset;
	u64 lines_offset; /* of its DEBUG_INFO record, or 0 */
};

struct urs_jit_dump {
	int fd;
	u64 offset; /* of the next record; 0 before the header has been read */
	bool has_times;
	bool is_v8;
	bool behind; /* a record is known to be missing, or partly written */
	u64 last_time;
	u64 pending_lines; /* the offset of the last DEBUG_INFO record */
	u64 pending_start; /* and the code that it describes */

	URS_VEC(struct function) functions;
	struct urs_jit_index index; /* to @functions */

	/* Storage for the last result. */
	struct urs_jit_matches matches;
	char *name;
	u8 *lines;
};

bool urs_is_jit_dump(const char *path)
{
	return !fnmatch("jit-[0-9]*.dump", urs_text_basename(path), 0);
}

struct urs_jit_dump *urs_jit_dump_new(int fd)
{
	struct urs_jit_dump *dump = urs_new(struct urs_jit_dump);

	dump->fd = fd;
	return dump;
}

void urs_jit_dump_free(struct urs_jit_dump *dump)
{
	if (!dump)
		return;
	urs_vec_free(&dump->functions);
	urs_vec_free(&dump->matches.list);
	urs_jit_index_free(&dump->index);
	free(dump->name);
	free(dump->lines);
	close(dump->fd);
	free(dump);
}

/* What lies beyond the end of the file reads as zeroes. */
static void read_at(const struct urs_jit_dump *dump, u64 offset, void *bytes,
		    size_t size)
{
	ssize_t count = pread(dump->fd, bytes, size, (off_t)offset);
	size_t done = count > 0 ? count : 0;

	memset((u8 *)bytes + done, 0, size - done);
}

static void add_function(struct urs_jit_dump *dump, u64 start, u64 size,
			 struct function function)
{
	if (dump->functions.count >= URS_JIT_FUNCTIONS_MAX) {
		dump->functions.count = 0;
		urs_jit_index_free(&dump->index);
	}
	if (!size || size > UINT64_MAX - start)
		return;
	urs_jit_index_add(&dump->index, start, size, dump->functions.count);
	*urs_vec_push(&dump->functions) = function;
}

static void add_move(struct urs_jit_dump *dump, const struct record *record)
{
	struct function function;

	urs_jit_index_flush(&dump->index);
	urs_jit_index_find(&dump->index, record->move.old_start,
			   &dump->matches);
	if (!dump->matches.list.count)
		return;
	function =
		dump->functions.items[urs_vec_last(&dump->matches.list)->value];
	function.time = record->time;
	add_function(dump, record->move.start, record->move.size, function);
}

static void add_record(struct urs_jit_dump *dump, const struct record *record)
{
	if (record->type == DEBUG_INFO) {
		dump->pending_lines = dump->offset;
		dump->pending_start = record->lines.start;
	} else if (record->type == CODE_LOAD &&
		   record->size > sizeof(*record)) {
		struct function function = { record->time,
					     dump->offset + sizeof(*record) };

		if (dump->pending_start == record->load.start)
			function.lines_offset = dump->pending_lines;
		dump->pending_lines = 0;
		add_function(dump, record->load.start, record->load.size,
			     function);
	} else if (record->type == CODE_MOVE &&
		   record->size >= sizeof(*record)) {
		add_move(dump, record);
	}
	dump->last_time = record->time;
}

void urs_jit_dump_update(struct urs_jit_dump *dump, u64 limit)
{
	struct file_header header;
	struct record record;
	struct stat status;

	if (fstat(dump->fd, &status))
		return;
	if (!dump->offset) {
		read_at(dump, 0, &header, sizeof(header));
		if (header.magic != MAGIC || header.size < sizeof(header) ||
		    header.size > status.st_size)
			return;
		dump->offset = header.size;
		dump->is_v8 = header.padding == V8_PADDING;
		dump->has_times = !(header.flags & FLAG_ARCH_TIMESTAMP);
	}
	for (; limit && dump->offset < (u64)status.st_size; limit--) {
		read_at(dump, dump->offset, &record, sizeof(record));
		if (record.size < offsetof(struct record, load) ||
		    record.size > status.st_size - dump->offset)
			break;
		add_record(dump, &record);
		dump->offset += record.size;
	}
	dump->behind = dump->offset < (u64)status.st_size;
	urs_jit_index_flush(&dump->index);
}

static char *read_name(const struct urs_jit_dump *dump,
		       const struct function *function)
{
	char name[URS_NAME_MAX + 1];

	/* Tries a short read first, since most names are short. */
	read_at(dump, function->name_offset, name, 256);
	if (!memchr(name, '\0', 256))
		read_at(dump, function->name_offset, name, URS_NAME_MAX);
	name[URS_NAME_MAX] = '\0';
	return urs_demangle(name);
}

/* An entry holds up to the next one. The file "\xff" repeats the last. */
static void find_line(struct urs_jit_dump *dump, u64 lines_offset,
		      u64 offset_in_code, u64 code_size,
		      struct urs_jit_code *code)
{
	struct urs_jit_code found = *code;
	const char *source = NULL;
	u64 bias = 0;
	struct urs_cursor entries;
	struct record record;

	read_at(dump, lines_offset, &record, sizeof(record));
	if (record.size > LINES_SIZE_MAX)
		return;
	dump->lines = urs_realloc(dump->lines, record.size + 1, 1);
	read_at(dump, lines_offset, dump->lines, record.size);
	entries = urs_cursor_over(dump->lines, record.size);
	urs_cursor_take(&entries, LINES_HEADER_SIZE);
	for (u64 i = 0; i < record.lines.count; i++) {
		u64 offset = urs_cursor_u64(&entries) - record.lines.start;
		u32 line = urs_cursor_u32(&entries);
		const char *name;

		urs_cursor_u32(&entries); /* column */
		name = urs_cursor_string(&entries);
		if (!i &&
		    (dump->is_v8 ? offset >= LINE_BIAS : offset == LINE_BIAS))
			bias = LINE_BIAS;
		offset -= bias;
		/* Node.js writes some tables with garbage for a file's name. */
		if (entries.failed || offset > code_size)
			return;
		if (strcmp(name, "\xff") != 0)
			source = *name ? name : NULL;
		if (offset <= offset_in_code) {
			found.source = source;
			found.line = source ? line : 0;
		}
	}
	*code = found;
}

bool urs_jit_dump_find(struct urs_jit_dump *dump,
		       const struct urs_jit_query *query,
		       struct urs_jit_code *code)
{
	bool timed = dump->has_times && query->time != URS_JIT_ANY_TIME;
	const struct function *functions = dump->functions.items;
	const struct urs_code_range *ranges;
	struct urs_alternatives names = {};
	size_t first, end;

	urs_jit_index_find(&dump->index, query->address, &dump->matches);
	ranges = dump->matches.list.items;
	end = dump->matches.list.count;
	while (timed && end > 1 &&
	       functions[ranges[end - 1].value].time > query->time)
		end--;
	if (!end)
		return false;
	first = end - urs_min(end, timed ? 1 : CANDIDATES_MAX);
	for (size_t i = end; i-- > first;)
		urs_alternatives_add(
			&names, read_name(dump, &functions[ranges[i].value]));
	free(dump->name);
	dump->name = urs_alternatives_join(&names);
	*code = (struct urs_jit_code){
		.name = dump->name,
		.start = ranges[first].start,
		.guessed = dump->behind &&
			   (!timed || query->time > dump->last_time),
	};
	if (end - first == 1 && functions[ranges[first].value].lines_offset)
		find_line(dump, functions[ranges[first].value].lines_offset,
			  query->address - code->start, ranges[first].size,
			  code);
	return *dump->name;
}

size_t urs_jit_dump_memory(const struct urs_jit_dump *dump)
{
	return dump->functions.count * sizeof(struct function) +
	       urs_jit_index_memory(&dump->index);
}
