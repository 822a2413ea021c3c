// SPDX-License-Identifier: GPL-2.0
#include "walk.h"

#define WORD sizeof(u64)
/* How many neighbouring slots a key may take. */
#define PROBES 16

static size_t words_of(u32 stack_size, u32 most)
{
	return min_t(u32, stack_size / 4, most) / WORD;
}

size_t urs_walk_writer_size(u32 stack_size)
{
	return sizeof(struct urs_walk_writer) +
	       WORD * (1 + words_of(stack_size, UREGSAMPLE_MAX_NEW_NAMES_SIZE) +
		       words_of(stack_size, UREGSAMPLE_MAX_WALK_SIZE));
}

void urs_walk_writer_init(struct urs_walk_writer *writer, u32 stack_size)
{
	writer->first_name = writer->buffer + 1;
	writer->first_word =
		writer->first_name +
		words_of(stack_size, UREGSAMPLE_MAX_NEW_NAMES_SIZE);
	writer->limit = writer->first_word +
			words_of(stack_size, UREGSAMPLE_MAX_WALK_SIZE);
}

void urs_walk_begin(struct urs_walk_writer *writer, u64 owner)
{
	writer->room =
		(struct urs_word_room){ writer->first_word, writer->limit };
	writer->other = (struct urs_word_room){ writer->first_name,
						writer->first_word };
	writer->owner = owner;
	writer->stamp++;
}

static bool holds(const struct urs_walk_writer *writer,
		  const struct urs_name_slot *slot, u64 key)
{
	return slot->key == key && slot->owner == writer->owner;
}

/* The slot that has @key, or else the least recently used that it may take. */
static struct urs_name_slot *find_slot(struct urs_walk_writer *writer, u64 key,
				       s32 *steps)
{
	u32 first = urs_hash_word(writer->owner, key) >> 32;
	struct urs_name_slot *oldest = NULL;
	unsigned int i;

	for (i = 0; i < PROBES; i++) {
		struct urs_name_slot *slot =
			&writer->slots[(first + i) % UREGSAMPLE_MAX_NAMES];

		if (holds(writer, slot, key))
			return slot;
		--*steps;
		if (!oldest || slot->stamp < oldest->stamp)
			oldest = slot;
	}
	return oldest;
}

bool urs_walk_begin_name(struct urs_walk_writer *writer, u64 key, s32 *steps)
{
	struct urs_name_slot *slot = find_slot(writer, key, steps);
	bool is_in_use = slot->stamp == writer->stamp;
	struct urs_word_room names = writer->other;
	u32 number = slot - writer->slots + 1;

	if (holds(writer, slot, key) && (slot->is_sent || is_in_use)) {
		slot->stamp = writer->stamp;
		*writer->room.next++ = number;
		return false;
	}
	*writer->room.next++ = 0;
	if (is_in_use || names.next == names.end)
		return false;

	writer->open_name = (void *)names.next++;
	writer->open_name->number = number;
	writer->open_key = key;
	writer->name_overflows = false;
	names.end = names.next + min_t(size_t, names.end - names.next,
				       UREGSAMPLE_MAX_NAME_SIZE / WORD);
	writer->other = writer->room;
	writer->room = names;
	return true;
}

void urs_walk_end_name(struct urs_walk_writer *writer, bool keep)
{
	struct uregsample_name *name = writer->open_name;
	u64 *end = writer->room.next;

	if (!name)
		return;
	writer->open_name = NULL;
	writer->room = writer->other;
	writer->other =
		(struct urs_word_room){ (u64 *)name, writer->first_word };
	if (!keep || writer->name_overflows)
		return;

	name->size = (u8 *)end - (u8 *)(name + 1);
	writer->other.next = end;
	writer->room.next[-1] = name->number;
	writer->slots[name->number - 1] = (struct urs_name_slot){
		.key = writer->open_key,
		.owner = writer->owner,
		.stamp = writer->stamp,
	};
}

u32 urs_walk_finish(struct urs_walk_writer *writer,
		    enum uregsample_walk_end end)
{
	size_t count;
	u64 *names;

	urs_walk_end_name(writer, false);
	count = writer->other.next - writer->first_name;
	names = writer->first_word - count;
	if (count)
		memmove(names, writer->first_name, count * WORD);
	writer->output = (void *)(names - 1);
	*writer->output = (struct uregsample_walk){ end, count * WORD };
	return (u8 *)writer->room.next - (u8 *)writer->output;
}

void urs_walk_commit(struct urs_walk_writer *writer)
{
	const u64 *next = (const u64 *)(writer->output + 1);

	while (next < writer->first_word) {
		const struct uregsample_name *name = (const void *)next;

		writer->slots[name->number - 1].is_sent = true;
		next += 1 + name->size / WORD;
	}
}
