// SPDX-License-Identifier: GPL-2.0
/* Finds and caches the unwind rule and the names of an address. */
#include "runtimes/hotspot/site.h"

#include "runtimes/hotspot/method.h"

#define INLINED_MAX 64
#define SCOPE_HEADER_BYTES 15
#define STUBS_MAX 1024
#define STUB_NAME_SIZE 64

/* HotSpot's StubCodeDesc, which names one of its assembly functions. */
struct stub_description {
	u64 next;
	u64 group;
	u64 name;
	u64 start;
	u64 end;
};

struct site_builder {
	struct urs_frame_name *names[INLINED_MAX];
	struct urs_jvm_site site;
};

static void add_name(struct site_builder *builder, struct urs_frame_name *name)
{
	if (name)
		urs_frame_name_ref(name);
	builder->names[builder->site.nr_names++] = name;
}

static void add_stub(struct urs_jvm *vm, struct site_builder *builder,
		     const char *text)
{
	struct urs_frame_name *name = urs_frame_name_new(
		&(struct urs_frame_name){ .function = text });

	vm->bytes += urs_frame_name_size(name);
	builder->names[builder->site.nr_names++] = name;
}

static void add_method(struct urs_jvm *vm, struct site_builder *builder,
		       u64 address, u32 index)
{
	struct urs_jvm_method *method = urs_jvm_method_at(vm, address);
	struct urs_jvm_site *site = &builder->site;

	if (method)
		site->named_since =
			urs_max(site->named_since,
				urs_jvm_is_current(vm, &method->lifetime) ?
					method->lifetime.since :
					UINT64_MAX);
	add_name(builder,
		 method ? urs_jvm_method_name(vm, method, index) : NULL);
}

/*
 * A scope has the offset of the scope that it is inlined into, its method's
 * number in the blob's metadata, and the bytecode index plus 1.
 */
static void add_scopes(struct urs_jvm *vm, struct site_builder *builder,
		       u32 scope)
{
	const struct urs_jvm_blob *blob = builder->site.blob;

	while (scope && builder->site.nr_names < INLINED_MAX - 1) {
		u8 bytes[SCOPE_HEADER_BYTES];
		struct urs_cursor cursor =
			urs_cursor_over(bytes, sizeof(bytes));
		u64 number, method;
		u32 index;

		urs_jvm_begin_entry(vm);
		urs_jvm_read(&vm->memory, blob->scopes + scope, bytes,
			     sizeof(bytes));
		scope = urs_jvm_unsigned5(vm, &cursor);
		number = urs_jvm_unsigned5(vm, &cursor);
		index = urs_jvm_unsigned5(vm, &cursor);
		method = urs_jvm_word(&vm->memory,
				      blob->metadata + (number - 1) * 8);
		if (vm->memory.used_old_page)
			builder->site.named_since = UINT64_MAX;
		if (vm->memory.failed || (!scope && method != blob->method))
			break;
		add_method(vm, builder, method, index - !!index);
		if (!scope)
			return;
	}
	/* Only the compiled method is known, and not what is inlined into it. */
	add_name(builder, NULL);
	if (builder->site.nr_names < INLINED_MAX)
		add_method(vm, builder, blob->method, 0);
}

/* Whether the return address is where it is in the body of the method. */
static bool has_frame(const struct urs_jvm *vm, const struct urs_jvm_site *site)
{
	struct urs_jvm_rule regular;
	s32 distance;

	urs_jvm_regular_rule(vm, site->blob, &regular);
	return !site->has_rule ||
	       !urs_value_distance(site->rule.sp, regular.sp, &distance) ||
	       distance >= 0;
}

static void name_compiled_code(struct urs_jvm *vm, struct site_builder *builder,
			       u64 ip, bool is_interrupted)
{
	struct urs_jvm_site *site = &builder->site;
	/* A PcDesc is at the end of its instruction. */
	const struct urs_jvm_pc *pc =
		urs_jvm_blob_next_pc(site->blob, ip + is_interrupted);

	site->is_approximate = is_interrupted ||
			       !urs_jvm_blob_has_pc(site->blob, ip);
	if (pc && pc->scope && has_frame(vm, site))
		add_scopes(vm, builder, pc->scope);
	else
		add_method(vm, builder, site->blob->method, 0);
}

/* Returns false if the JVM has no name for the assembly function at @address. */
static bool name_routine(struct urs_jvm *vm, struct site_builder *builder,
			 u64 address)
{
	struct stub_description stub = {};
	char text[STUB_NAME_SIZE];

	urs_jvm_begin_entry(vm);
	if (vm->symbols.stub_list)
		stub.next = urs_jvm_word(&vm->memory, vm->symbols.stub_list);
	for (int i = 0; address < stub.start || address >= stub.end; i++) {
		if (!stub.next || i == STUBS_MAX)
			return false;
		urs_jvm_read(&vm->memory, stub.next, &stub, sizeof(stub));
	}
	urs_jvm_read_text(&vm->memory, stub.name, text, sizeof(text));
	if (vm->memory.failed)
		return false;
	add_stub(vm, builder, text);
	return true;
}

static void name_site(struct urs_jvm *vm, struct site_builder *builder, u64 ip,
		      bool is_interrupted)
{
	const struct urs_jvm_blob *blob = builder->site.blob;

	if (is_interrupted && urs_jvm_blob_forwards_at(blob, ip))
		add_stub(vm, builder, "forwarding stub");
	else if (blob->kind == URS_JVM_COMPILED ||
		 blob->kind == URS_JVM_WRAPPER)
		name_compiled_code(vm, builder, ip, is_interrupted);
	else if (blob->kind != URS_JVM_ROUTINES ||
		 !name_routine(vm, builder, ip - !is_interrupted))
		add_name(builder, blob->name);
}

/* The interpreter pushes return addresses, and so does a safepoint's poll. */
static bool can_be_returned_to(struct urs_jvm *vm,
			       const struct urs_jvm_blob *blob, u64 ip)
{
	return blob->kind == URS_JVM_INTERPRETER ||
	       blob->kind == URS_JVM_CONTINUATION ||
	       urs_jvm_blob_has_pc(blob, ip) ||
	       urs_jvm_blob_deoptimizes_at(blob, ip) ||
	       urs_jvm_follows_call(vm, ip) || vm->memory.error;
}

static void find_rule(struct urs_jvm *vm, struct urs_jvm_site *site, u64 ip,
		      bool is_interrupted)
{
	const struct urs_jvm_blob *blob = site->blob;

	if (ip == blob->exception_handler ||
	    urs_jvm_blob_deoptimizes_at(blob, ip) ||
	    (!is_interrupted && (blob->kind == URS_JVM_DEOPTIMIZER ||
				 urs_jvm_blob_has_pc(blob, ip)))) {
		urs_jvm_regular_rule(vm, blob, &site->rule);
		site->has_rule = true;
	} else if (blob->kind != URS_JVM_DEOPTIMIZER) {
		site->has_rule = urs_jvm_find_rule(
			vm, blob, ip, !is_interrupted, &site->rule);
	}
}

static struct urs_jvm_site *new_site(struct urs_jvm *vm,
				     struct urs_jvm_blob *blob, u64 ip,
				     bool is_interrupted)
{
	struct site_builder builder = { .site.blob = blob };
	struct urs_jvm_site *site = &builder.site;
	size_t names_size;

	site->can_be_returned_to = !is_interrupted &&
				   can_be_returned_to(vm, blob, ip);
	if (is_interrupted || site->can_be_returned_to) {
		find_rule(vm, site, ip, is_interrupted);
		name_site(vm, &builder, ip, is_interrupted);
	}
	names_size = site->nr_names * sizeof(builder.names[0]);
	site = urs_alloc(1, sizeof(*site) + names_size);
	*site = builder.site;
	memcpy(site->names, builder.names, names_size);
	vm->bytes +=
		sizeof(*site) + names_size + 4 * sizeof(struct urs_map_slot);
	return site;
}

static void free_site(struct urs_jvm_site *site)
{
	for (u32 i = 0; i < site->nr_names; i++)
		urs_frame_name_unref(site->names[i]);
	free(site);
}

const struct urs_jvm_site *urs_jvm_site_at(struct urs_jvm *vm, u64 ip,
					   bool is_interrupted)
{
	u64 key = ip * 2 + is_interrupted;
	struct urs_jvm_site *site = urs_map_get_pointer(&vm->sites, key);
	struct urs_jvm_blob *blob;

	if (site &&
	    (urs_jvm_is_current(vm, &site->blob->lifetime) || vm->memory.error))
		return site;
	blob = urs_jvm_blob_at(vm, ip - !is_interrupted);
	/* If the code has been freed since, it is likely that this was there. */
	if (!blob)
		return site;
	site = urs_map_get_pointer(&blob->sites, key);
	if (!site) {
		site = new_site(vm, blob, ip, is_interrupted);
		/* A later sample may have the time to find all of it. */
		if (urs_jvm_is_over_budget(&vm->memory)) {
			free_site(site);
			return NULL;
		}
		urs_map_set_pointer(&blob->sites, key, site);
		if (blob->compile_id)
			*urs_vec_push(&vm->unconfirmed) = &site->named_since;
	}
	urs_map_set_pointer(&vm->sites, key, site);
	return site;
}

static void free_blob(struct urs_jvm *vm, struct urs_jvm_blob *blob)
{
	urs_map_for_each(slot, &blob->sites) {
		free_site(slot->pointer);
		if (urs_map_get(&vm->sites, slot->key) == slot->value)
			urs_map_remove(&vm->sites, slot->key);
	}
	urs_jvm_blob_free(blob);
}

void urs_jvm_free_old(struct urs_jvm *vm)
{
	urs_vec_for_each(blob, &vm->old_blobs)
		free_blob(vm, *blob);
	urs_vec_for_each(method, &vm->old_methods)
		urs_jvm_method_free(*method);
	urs_vec_free(&vm->old_blobs);
	urs_vec_free(&vm->old_methods);
}

void urs_jvm_free_all(struct urs_jvm *vm)
{
	urs_map_free(&vm->sites);
	urs_jvm_free_old(vm);
	urs_map_for_each(slot, &vm->blobs)
		free_blob(vm, slot->pointer);
	urs_map_for_each(slot, &vm->methods)
		urs_jvm_method_free(slot->pointer);
	urs_map_free(&vm->blobs);
	urs_map_free(&vm->methods);
	urs_vec_free(&vm->unconfirmed);
	vm->bytes = 0;
}
