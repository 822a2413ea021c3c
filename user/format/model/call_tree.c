// SPDX-License-Identifier: GPL-2.0
#include "format/model/call_tree.h"

/*
 * A base is the call that a stack hangs under: the root, a task or a
 * truncation. A node of the profile becomes one call for each base. Most nodes
 * have one base and most calls one child, so the first of each is stored
 * directly, and only further ones go through a hash map.
 */
struct node_call {
	u32 base;
	u32 call;
};

struct builder {
	struct urs_call_tree *tree;
	const struct urs_profile *profile;
	enum urs_grouping grouping;
	struct node_call *first_calls; /* by node */
	struct urs_map later_calls;
	struct urs_map later_children;
	u32 *thread_calls;
	struct urs_task_keys task_keys;
	struct urs_map group_calls; /* by thread and CPU */
	u32 end_frames[UINT8_MAX + 1];
	URS_VEC(u32) new_nodes;
};

static u64 pair(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

static u32 child_call(struct builder *builder, u32 parent, u32 frame)
{
	struct urs_call_tree *tree = builder->tree;
	u32 first = tree->calls.items[parent].first_child, id;
	struct urs_call call = { .parent = parent, .frame = frame };

	if (first && tree->calls.items[first].frame == frame)
		return first;
	id = first ? urs_map_get(&builder->later_children,
				 pair(parent, frame)) :
		     0;
	if (id)
		return id;
	id = tree->calls.count;
	if (first) {
		urs_map_set(&builder->later_children, pair(parent, frame), id);
		call.next_sibling = tree->calls.items[first].next_sibling;
		tree->calls.items[first].next_sibling = id;
	} else {
		tree->calls.items[parent].first_child = id;
	}
	*urs_vec_push(&tree->calls) = call;
	return id;
}

static u32 find_call(const struct builder *builder, u32 base, u32 node)
{
	const struct node_call *first = &builder->first_calls[node];

	if (!first->call || first->base == base)
		return first->call;
	return urs_map_get(&builder->later_calls, pair(base, node));
}

static u32 add_node(struct builder *builder, u32 base, u32 parent, u32 node)
{
	u32 location = urs_profile_node(builder->profile, node)->location;
	u32 call = child_call(builder, parent,
			      urs_frame_of_location(&builder->tree->frames,
						    location));

	if (builder->first_calls[node].call)
		urs_map_set(&builder->later_calls, pair(base, node), call);
	else
		builder->first_calls[node] = (struct node_call){ base, call };
	return call;
}

static u32 add_stack(struct builder *builder, u32 base, u32 node)
{
	u32 call = 0;

	for (; node; node = urs_profile_node(builder->profile, node)->parent) {
		call = find_call(builder, base, node);
		if (call)
			break;
		*urs_vec_push(&builder->new_nodes) = node;
	}
	for (call = call ?: base; builder->new_nodes.count;
	     builder->new_nodes.count--)
		call = add_node(builder, base, call,
				*urs_vec_last(&builder->new_nodes));
	return call;
}

static u32 add_thread(struct builder *builder, u32 thread)
{
	bool ids = builder->grouping == URS_GROUP_BY_THREAD;
	u32 *call = &builder->thread_calls[thread];

	if (!*call && builder->grouping != URS_GROUP_NONE)
		*call = child_call(builder, 0,
				   urs_frame_of_thread(&builder->tree->frames,
						       thread, ids));
	return *call;
}

/* Returns the call of the last task key, or 0 if there are only frame keys. */
static u32 add_task_keys(struct builder *builder,
			 const struct urs_profile_sample *sample)
{
	const struct urs_sort *sort = &builder->tree->sort;
	u64 key = pair(sample->thread,
		       urs_sort_has(sort, URS_SORT_CPU) ? sample->cpu : 0);
	u32 call = urs_map_get(&builder->group_calls, key);

	if (call || !(sort->mask & ~URS_SORT_FRAME_KEYS))
		return call;
	for (unsigned int i = 0; i < sort->count; i++) {
		urs_autofree char *value = NULL;

		if (urs_is_frame_key(sort->keys[i]))
			continue;
		value = urs_task_key_value(&builder->task_keys, sort->keys[i],
					   sample);
		call = child_call(builder, call,
				  urs_frame_of_task_key(&builder->tree->frames,
							value));
	}
	urs_map_set(&builder->group_calls, key, call);
	return call;
}

static u32 add_truncation(struct builder *builder, u32 task, unsigned int end)
{
	u32 *frame = &builder->end_frames[end];

	if (urs_end_is_complete(end))
		return task;
	if (!*frame)
		*frame = urs_frame_of_end(&builder->tree->frames, end);
	return child_call(builder, task, *frame);
}

/* Returns the sample's innermost call. */
static u32 add_calls(struct builder *builder,
		     const struct urs_profile_sample *sample)
{
	const struct urs_sort *sort = &builder->tree->sort;
	u32 base = sort->count ? add_task_keys(builder, sample) :
				 add_thread(builder, sample->thread);

	if (sort->count && !(sort->mask & URS_SORT_FRAME_KEYS))
		return base;
	base = add_truncation(builder, base, sample->end);
	/* Location 0 is "[unknown]", which gives an empty stack a row. */
	if (sort->count && !sample->stack)
		return child_call(builder, base,
				  urs_frame_of_location(&builder->tree->frames,
							0));
	return add_stack(builder, base, sample->stack);
}

static u32 add_sample(struct builder *builder,
		      const struct urs_profile_sample *sample)
{
	struct urs_call_tree *tree = builder->tree;
	u64 weight = urs_measure_weigh(&tree->measure, sample);
	u32 id = add_calls(builder, sample);

	tree->calls.items[id].self += weight;
	if (urs_profile_event(builder->profile, sample->event)->unit ==
	    URS_UNIT_OFF_CPU_NS)
		tree->calls.items[id].off_cpu += weight;
	if (sample->flags & URS_SAMPLE_RUNNABLE)
		tree->calls.items[id].runnable += weight;
	return id;
}

static void add_totals(struct urs_call_tree *tree)
{
	for (size_t id = tree->calls.count; id--;) {
		struct urs_call *call = &tree->calls.items[id];

		call->total += call->self;
		if (id)
			tree->calls.items[call->parent].total += call->total;
	}
}

static struct urs_call_tree *empty_tree(const struct urs_profile *profile,
					const struct urs_measure *measure,
					enum urs_naming naming)
{
	struct urs_call_tree *tree = urs_new(struct urs_call_tree);

	urs_frames_init(&tree->frames, profile, naming);
	tree->measure = *measure;
	*urs_vec_push(&tree->calls) = (struct urs_call){};
	return tree;
}

static void add_samples(struct urs_call_tree *tree, enum urs_grouping grouping,
			u32 *leaves)
{
	const struct urs_profile *profile = tree->frames.profile;
	struct builder builder = {
		.tree = tree,
		.profile = profile,
		.grouping = grouping,
		.first_calls = urs_alloc(profile->nodes.count,
					 sizeof(struct node_call)),
		.thread_calls = urs_alloc(profile->threads.count, sizeof(u32)),
	};

	if (tree->sort.count)
		urs_task_keys_init(&builder.task_keys, profile, &tree->sort);
	urs_vec_reserve(&tree->calls, profile->nodes.count);
	urs_vec_for_each(sample, &profile->samples) {
		u32 leaf = 0;

		if (tree->measure.has_event[sample->event])
			leaf = add_sample(&builder, sample);
		if (leaves)
			*leaves++ = leaf;
	}
	add_totals(tree);
	free(builder.first_calls);
	free(builder.thread_calls);
	urs_map_free(&builder.later_calls);
	urs_map_free(&builder.later_children);
	urs_map_free(&builder.group_calls);
	urs_task_keys_free(&builder.task_keys);
	urs_vec_free(&builder.new_nodes);
}

struct urs_call_tree *urs_call_tree_with_leaves(
	const struct urs_profile *profile, const struct urs_measure *measure,
	enum urs_naming naming, enum urs_grouping grouping, u32 *leaves)
{
	struct urs_call_tree *tree = empty_tree(profile, measure, naming);

	add_samples(tree, grouping, leaves);
	return tree;
}

struct urs_call_tree *urs_call_tree_by_keys(const struct urs_profile *profile,
					    const struct urs_measure *measure,
					    const struct urs_sort *sort,
					    u32 *leaves)
{
	struct urs_call_tree *tree =
		empty_tree(profile, measure, URS_NAMING_SORT_KEYS);

	tree->sort = *sort;
	tree->frames.sort_mask = sort->mask;
	add_samples(tree, URS_GROUP_NONE, leaves);
	return tree;
}

struct urs_call_tree *urs_call_tree_new(const struct urs_profile *profile,
					const struct urs_measure *measure,
					enum urs_naming naming,
					enum urs_grouping grouping)
{
	return urs_call_tree_with_leaves(profile, measure, naming, grouping,
					 NULL);
}

void urs_call_tree_free(struct urs_call_tree *tree)
{
	if (!tree)
		return;
	urs_frames_free(&tree->frames);
	urs_vec_free(&tree->calls);
	free(tree);
}

struct sibling {
	u64 total; /* 0 when ordering by name */
	const char *name;
	u32 id;
};

static int compare_siblings(const void *left, const void *right)
{
	const struct sibling *a = left, *b = right;

	if (a->total != b->total)
		return urs_compare(b->total, a->total);
	return strcmp(a->name, b->name) ?: urs_compare(a->id, b->id);
}

void urs_call_tree_sort(struct urs_call_tree *tree, enum urs_call_order order)
{
	struct urs_call *calls = tree->calls.items;
	URS_VEC(struct sibling) siblings = {};

	urs_vec_for_each(parent, &tree->calls) {
		u32 *link = &parent->first_child;

		if (!*link || !calls[*link].next_sibling)
			continue;
		siblings.count = 0;
		for (u32 id = *link; id; id = calls[id].next_sibling)
			*urs_vec_push(&siblings) = (struct sibling){
				order == URS_ORDER_BY_TOTAL ? calls[id].total :
							      0,
				urs_frame_name(&tree->frames, calls[id].frame),
				id,
			};
		urs_vec_sort(&siblings, compare_siblings);
		urs_vec_for_each(sibling, &siblings) {
			*link = sibling->id;
			link = &calls[sibling->id].next_sibling;
		}
		*link = 0;
	}
	urs_vec_free(&siblings);
}

bool urs_call_tree_walk(const struct urs_call_tree *tree, struct urs_walk *walk,
			bool descend)
{
	const struct urs_call *calls = tree->calls.items;

	if (descend && calls[walk->call].first_child) {
		walk->call = calls[walk->call].first_child;
		walk->depth++;
		return true;
	}
	for (; walk->call && !calls[walk->call].next_sibling; walk->depth--)
		walk->call = calls[walk->call].parent;
	walk->call = calls[walk->call].next_sibling;
	return walk->call;
}
