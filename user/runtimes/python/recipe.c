// SPDX-License-Identifier: GPL-2.0
#include "runtimes/python/recipe.h"

#include "runtimes/python/thread_state.h"

#define RECIPE_MAGIC 0x5079ULL /* "Py" */
/* So much of a line table goes into a key. */
#define LINES_HASHED 64

enum {
	ZERO = URS_VAR_ZERO,
	CFRAME = URS_PYTHON_VAR_THREAD_STATE,
	FRAME,
	STOP, /* the frame at which a loop over frames ends */
	CODE,
	POSITION,
	KEY,
	KEY_CODE, /* the code object that KEY is of */
	FILE_HASH,
	HASHED_FILE, /* the string that FILE_HASH is of */
	FIELDS_SIZE, /* of the code object's members that go into KEY */
	OBJECT,
	DATA, /* OBJECT's bytes */
	SIZE,
	STATE, /* of a string */
	A,
	ENTRY_OWNER = KEY_CODE, /* no version needs both */
	/* Before the first frame's name needs these. */
	EXCEPTION = DATA,
	CALLER = STATE,
};

u64 urs_python_recipe_id(const struct urs_python_interpreter *interpreter)
{
	return RECIPE_MAGIC << 32 | (u64)interpreter->tls_size << 16 |
	       interpreter->layout->minor << 8 |
	       interpreter->layout->free_threaded;
}

static void limit_size(struct urs_stack_program *p, s64 limit)
{
	struct urs_label fits = {};

	urs_op_add(p, A, ZERO, limit);
	urs_op_below(p, A, SIZE, &fits);
	urs_op_add(p, SIZE, A, 0);
	urs_op_label(p, &fits);
}

/* Sets DATA, SIZE and STATE for the string OBJECT. */
static void find_characters(struct urs_stack_program *p,
			    const struct urs_python_layout *layout,
			    struct urs_label *failed)
{
	u32 kind_one = layout->string_kind_bits & -layout->string_kind_bits;
	struct urs_label done = {};

	urs_op_load(p, SIZE, OBJECT, layout->string_length, failed);
	urs_op_load_sized(p, STATE, OBJECT, layout->string_state, 4, failed);
	urs_op_add(p, DATA, OBJECT, layout->ascii_data);
	urs_op_and(p, A, STATE, layout->string_ascii_bit);
	urs_op_equal(p, A, ZERO, &done);
	urs_op_add(p, DATA, OBJECT, layout->compact_data);
	for (u32 width = 2; width <= 4; width *= 2) {
		struct urs_label other = {};

		urs_op_and(p, A, STATE, (u64)kind_one * width);
		urs_op_below(p, ZERO, A, &other);
		urs_op_multiply_add(p, SIZE, ZERO, SIZE, width);
		urs_op_label(p, &other);
	}
	urs_op_label(p, &done);
	limit_size(p, URS_PYTHON_STRING_MAX);
}

static void copy_string(struct urs_stack_program *p,
			const struct urs_python_layout *layout, u16 member,
			struct urs_label *failed)
{
	struct urs_label compact = {};

	urs_op_load(p, OBJECT, CODE, member, failed);
	find_characters(p, layout, failed);
	/* An instance of a subclass of str has its characters elsewhere. */
	urs_op_and(p, A, STATE, layout->string_compact_bit);
	urs_op_equal(p, A, ZERO, &compact);
	urs_op_add(p, SIZE, ZERO, 0);
	urs_op_label(p, &compact);
	urs_op_emit(p, STATE, 0);
	urs_op_emit(p, SIZE, 0);
	urs_op_copy(p, DATA, 0, SIZE, failed);
}

/* Sets OBJECT and SIZE for the line table, or as much of it as @limit. */
static void find_lines(struct urs_stack_program *p,
		       const struct urs_python_layout *layout, s64 limit,
		       struct urs_label *failed)
{
	urs_op_load(p, OBJECT, CODE, layout->code_lines, failed);
	urs_op_load(p, SIZE, OBJECT, layout->object_size, failed);
	limit_size(p, limit);
}

static void emit_code_header(struct urs_stack_program *p,
			     const struct urs_python_layout *layout,
			     struct urs_label *failed)
{
	urs_op_load_sized(p, A, CODE, layout->code_first_line, 4, failed);
	urs_op_emit(p, A, 0);
	if (layout->minor < 11) {
		urs_op_load(p, A, CODE, layout->code_instructions, failed);
		urs_op_load(p, A, A, layout->object_size, failed);
		urs_op_emit(p, A, 0);
		urs_op_emit(p, ZERO, 0);
		return;
	}
	/* These two count instructions of two bytes. */
	urs_op_load(p, A, CODE, layout->object_size, failed);
	urs_op_multiply_add(p, A, A, A, 1);
	urs_op_emit(p, A, 0);
	urs_op_load_sized(p, A, CODE, layout->code_first_traceable, 4, failed);
	urs_op_multiply_add(p, A, A, A, 1);
	urs_op_emit(p, A, 0);
}

/* Emits the number of CODE's name, and on first sight the name too. */
static void emit_name(struct urs_stack_program *p,
		      const struct urs_python_layout *layout)
{
	struct urs_label failed = {}, done = {};

	urs_op_name(p, KEY, &done);
	/* No other type of object has this size. */
	urs_op_load(p, A, CODE, layout->object_type, &failed);
	urs_op_load(p, A, A, layout->type_basic_size, &failed);
	urs_op_add(p, SIZE, ZERO, layout->code_basic_size);
	urs_op_equal(p, A, SIZE, &failed);

	emit_code_header(p, layout, &failed);
	copy_string(p, layout, layout->code_name, &failed);
	copy_string(p, layout, layout->code_file, &failed);
	find_lines(p, layout, URS_PYTHON_LINES_MAX, &failed);
	urs_op_emit(p, SIZE, 0);
	urs_op_copy(p, OBJECT, layout->bytes_data, SIZE, &failed);
	urs_op_end_name(p, true);
	urs_op_jump(p, &done);

	urs_op_label(p, &failed);
	urs_op_end_name(p, false);
	urs_op_label(p, &done);
}

/* The members from here to the line table never change. */
static u16 first_key_field(const struct urs_python_layout *layout)
{
	return layout->code_first_line & ~7;
}

static void hash_fields(struct urs_stack_program *p,
			const struct urs_python_layout *layout,
			struct urs_label *failed)
{
	urs_op_add(p, KEY, CODE, 0);
	urs_op_hash(p, KEY, CODE, first_key_field(layout), FIELDS_SIZE, failed);
}

/*
 * Sets KEY to a value that tells CODE from any code object that had its address
 * before. From 3.12 the members include a serial number. Before, the strings
 * that they point to may be reused too, so their contents count. Neighbouring
 * frames often share a file or all of their code, which saves most of that.
 */
static void make_key(struct urs_stack_program *p,
		     const struct urs_python_layout *layout,
		     struct urs_label *failed)
{
	struct urs_label new_code = {}, new_file = {}, has_file = {};
	struct urs_label unreadable = {}, done = {};

	if (layout->minor >= 12) {
		hash_fields(p, layout, failed);
		return;
	}
	urs_op_equal(p, CODE, KEY_CODE, &new_code);
	urs_op_jump(p, &done);

	urs_op_label(p, &new_code);
	urs_op_add(p, KEY_CODE, CODE, 0);
	hash_fields(p, layout, &unreadable);
	urs_op_load(p, OBJECT, CODE, layout->code_name, &unreadable);
	find_characters(p, layout, &unreadable);
	urs_op_hash(p, KEY, DATA, 0, SIZE, NULL);
	find_lines(p, layout, LINES_HASHED, &unreadable);
	urs_op_hash(p, KEY, OBJECT, layout->bytes_data, SIZE, NULL);

	urs_op_load(p, OBJECT, CODE, layout->code_file, &unreadable);
	urs_op_equal(p, OBJECT, HASHED_FILE, &new_file);
	urs_op_jump(p, &has_file);
	urs_op_label(p, &new_file);
	find_characters(p, layout, &unreadable);
	urs_op_add(p, HASHED_FILE, OBJECT, 0);
	urs_op_add(p, FILE_HASH, ZERO, 0);
	urs_op_hash(p, FILE_HASH, DATA, 0, SIZE, NULL);
	urs_op_label(p, &has_file);
	urs_op_multiply_add(p, KEY, KEY, FILE_HASH, 1);
	/* Where a load has failed, the same load will deny the key a name. */
	urs_op_label(p, &unreadable);
	urs_op_label(p, &done);
}

static void load_position(struct urs_stack_program *p,
			  const struct urs_python_layout *layout,
			  struct urs_label *failed)
{
	struct urs_label original = {};

	if (layout->minor < 11) {
		urs_op_load_sized(p, POSITION, FRAME, layout->frame_position, 4,
				  failed);
		urs_op_load_sized(p, A, FRAME, layout->frame_saved_stack, 4,
				  failed);
		urs_op_multiply_add(p, POSITION, POSITION, A, 1LL << 32);
		return;
	}
	urs_op_load(p, POSITION, FRAME, layout->frame_position, failed);
	if (!layout->code_copies) {
		urs_op_multiply_add(p, POSITION, POSITION, CODE, -1);
		return;
	}
	urs_op_add(p, OBJECT, CODE, 0);
	urs_op_load_sized(p, A, FRAME, layout->frame_copy_index, 4, failed);
	urs_op_below(p, ZERO, A, &original);
	urs_op_load(p, OBJECT, CODE, layout->code_copies, failed);
	urs_op_multiply_add(p, OBJECT, OBJECT, A, 8);
	urs_op_load(p, OBJECT, OBJECT, layout->copies_entries, failed);
	urs_op_add(p, OBJECT, OBJECT, -layout->code_instructions);
	urs_op_label(p, &original);
	urs_op_multiply_add(p, POSITION, POSITION, OBJECT, -1);
}

static void load_code(struct urs_stack_program *p,
		      const struct urs_python_layout *layout, u8 frame,
		      struct urs_label *failed)
{
	urs_op_load(p, CODE, frame, layout->frame_code, failed);
	if (layout->code_tag_bits)
		urs_op_and(p, CODE, CODE, ~(u64)layout->code_tag_bits);
}

/*
 * A compiler may publish a new frame before it stores the link to its caller,
 * where an earlier frame's link still is. So until the innermost FRAME has begun,
 * its caller must be the innermost running generator, an entry frame, or the frame
 * just below it, with no generator in between.
 */
static void check_caller(struct urs_stack_program *p,
			 const struct urs_python_layout *layout,
			 struct urs_label *stale)
{
	struct urs_label not_generator = {}, no_generator = {}, done = {};

	load_code(p, layout, FRAME, &done);
	load_position(p, layout, &done);
	urs_op_add(p, A, ZERO,
		   layout->code_instructions + (layout->minor >= 13));
	urs_op_below(p, POSITION, A, &done);
	urs_op_load(p, CALLER, FRAME, layout->frame_previous, stale);

	urs_op_load(p, A, EXCEPTION, layout->exception_previous, stale);
	urs_op_below(p, ZERO, A, &no_generator);
	urs_op_add(p, OBJECT, EXCEPTION, layout->exception_to_frame);
	urs_op_equal(p, CALLER, OBJECT, &not_generator);
	urs_op_jump(p, &done);
	urs_op_label(p, &not_generator);
	urs_op_load(p, A, OBJECT, layout->frame_previous, stale);
	urs_op_equal(p, CALLER, A, &no_generator);
	urs_op_jump(p, stale);
	urs_op_label(p, &no_generator);

	if (layout->minor >= 12) {
		urs_op_load_sized(p, A, CALLER, layout->frame_owner, 1, stale);
		urs_op_below(p, A, ENTRY_OWNER, &done);
	}
	load_code(p, layout, CALLER, stale);
	urs_op_load_sized(p, A, CODE, layout->code_local_count, 4, stale);
	urs_op_multiply_add(p, CALLER, CALLER, A, 8);
	urs_op_load_sized(p, A, CODE, layout->code_stack_size, 4, stale);
	urs_op_multiply_add(p, CALLER, CALLER, A, 8);
	urs_op_add(p, CALLER, CALLER, layout->frame_locals);
	urs_op_equal(p, CALLER, FRAME, stale);
	urs_op_label(p, &done);
}

/* Emits FRAME, and moves on to the previous one. */
static void emit_frame(struct urs_stack_program *p,
		       const struct urs_python_layout *layout,
		       struct urs_label *failed)
{
	load_code(p, layout, FRAME, failed);
	load_position(p, layout, failed);
	make_key(p, layout, failed);
	emit_name(p, layout);
	urs_op_emit(p, POSITION,
		    layout->minor < 11 ? 0 : -layout->code_instructions);
	urs_op_load(p, FRAME, FRAME, layout->frame_previous, failed);
}

/* Emits the frames from FRAME up to STOP. */
static void emit_frames(struct urs_stack_program *p,
			const struct urs_python_layout *layout,
			struct urs_label *failed)
{
	struct urs_label next = {}, done = {};

	urs_op_equal(p, FRAME, STOP, &next);
	urs_op_jump(p, &done);
	urs_op_loop(p, &next);
	emit_frame(p, layout, failed);
	urs_op_equal(p, FRAME, STOP, &next);
	urs_op_label(p, &done);
}

/* From 3.12, the chain has an entry frame for each call from C. Stops there. */
static void emit_frames_to_entry(struct urs_stack_program *p,
				 const struct urs_python_layout *layout,
				 struct urs_label *failed)
{
	struct urs_label next = {}, entry = {};

	urs_op_loop(p, &next);
	urs_op_load_sized(p, A, FRAME, layout->frame_owner, 1, failed);
	urs_op_below(p, A, ENTRY_OWNER, &entry);
	emit_frame(p, layout, failed);
	urs_op_jump(p, &next);
	urs_op_label(p, &entry);
}

/*
 * A new cframe is published before it is filled in. So each one's frames are
 * walked from itself, and a bad one costs only its own.
 */
static void walk_cframes(struct urs_stack_program *p,
			 const struct urs_python_layout *layout,
			 struct urs_label *failed)
{
	struct urs_label next = {}, broken = {}, ended = {}, root = {};

	urs_op_add(p, CFRAME, FRAME, 0);
	urs_op_load(p, FRAME, CFRAME, layout->cframe_frame, failed);
	check_caller(p, layout, &broken);
	urs_op_loop(p, &next);
	urs_op_load(p, A, CFRAME, layout->cframe_previous, failed);
	/* The last one is part of the thread state, and has no frames. */
	urs_op_below(p, ZERO, A, &root);
	urs_op_load(p, STOP, A, layout->cframe_frame, failed);
	urs_op_load(p, FRAME, CFRAME, layout->cframe_frame, failed);
	if (layout->minor == 11) {
		emit_frames(p, layout, &broken);
	} else {
		emit_frames_to_entry(p, layout, &broken);
		urs_op_load(p, FRAME, FRAME, layout->frame_previous, &broken);
		urs_op_equal(p, FRAME, STOP, &broken);
	}
	urs_op_jump(p, &ended);
	urs_op_label(p, &broken);
	urs_op_emit(p, ZERO, URS_PYTHON_BROKEN);
	urs_op_label(p, &ended);
	urs_op_emit(p, CFRAME, 0);
	urs_op_load(p, CFRAME, CFRAME, layout->cframe_previous, failed);
	urs_op_jump(p, &next);
	urs_op_label(p, &root);
}

/* From 3.13 there are no cframes, and the entry frames give the addresses. */
static void walk_entry_frames(struct urs_stack_program *p,
			      const struct urs_python_layout *layout,
			      struct urs_label *failed)
{
	struct urs_label next = {}, root = {};

	urs_op_below(p, ZERO, FRAME, &root);
	check_caller(p, layout, failed);
	urs_op_loop(p, &next);
	emit_frames_to_entry(p, layout, failed);
	urs_op_load(p, A, FRAME, layout->frame_previous, failed);
	/* From 3.15 the last one is part of the thread state. */
	if (layout->minor >= 15)
		urs_op_below(p, ZERO, A, &root);
	urs_op_emit(p, FRAME, 0);
	urs_op_add(p, FRAME, A, 0);
	urs_op_equal(p, FRAME, ZERO, &next);
	urs_op_label(p, &root);
}

void urs_python_build_recipe(const struct urs_python_interpreter *interpreter,
			     struct urs_stack_program *p)
{
	static const u8 cleared[] = { STOP, KEY_CODE, FILE_HASH, HASHED_FILE };
	const struct urs_python_layout *layout = interpreter->layout;
	struct urs_label end = {};

	urs_op_emit(p, ZERO, (s64)urs_python_recipe_id(interpreter));
	urs_python_find_thread_state(interpreter, p, &end);
	urs_op_load(p, FRAME, URS_PYTHON_VAR_THREAD_STATE, layout->thread_frame,
		    &end);
	if (layout->minor >= 11)
		urs_op_load(p, EXCEPTION, URS_PYTHON_VAR_THREAD_STATE,
			    layout->thread_exception, &end);
	for (size_t i = 0; i < ARRAY_SIZE(cleared); i++)
		urs_op_add(p, cleared[i], ZERO, 0);
	urs_op_add(p, FIELDS_SIZE, ZERO,
		   layout->code_lines + 8 - first_key_field(layout));
	if (layout->minor >= 12)
		urs_op_add(p, ENTRY_OWNER, ZERO, layout->entry_owner);
	if (layout->minor < 11)
		emit_frames(p, layout, &end);
	else if (layout->minor < 13)
		walk_cframes(p, layout, &end);
	else
		walk_entry_frames(p, layout, &end);
	urs_op_emit(p, ZERO, URS_PYTHON_ROOT);
	urs_op_label(p, &end);
}
