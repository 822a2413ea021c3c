// SPDX-License-Identifier: GPL-2.0
#include "format/text/arguments.h"

#include "format/text/printer.h"

#define VALUES_SHOWN 10
#define CALLERS_SHOWN 10
#define VALUES_OF_A_CALLER 4

static int compare_values(const void *left, const void *right)
{
	const struct urs_value *a = left, *b = right;

	if (a->calls != b->calls)
		return urs_compare(b->calls, a->calls);
	return urs_compare(a->value, b->value);
}

static void count_value(const struct urs_profile *profile,
			const struct urs_profile_sample *sample,
			unsigned int index, struct urs_map *calls)
{
	const struct urs_arguments *arguments =
		urs_profile_arguments(profile, sample->arguments);
	u64 value = arguments->value[index];

	if (index < arguments->count)
		urs_map_set(calls, value,
			    (urs_map_get(calls, value) + sample->weight) ?: 1);
}

/* Moves @calls into @values, most frequent first. False if there are none. */
static bool rank_values(struct urs_map *calls, struct urs_values *values)
{
	*values = (struct urs_values){};
	urs_map_for_each(slot, calls)
		*urs_vec_push(&values->list) =
			(struct urs_value){ slot->key, slot->value };
	urs_map_free(calls);
	urs_vec_sort(&values->list, compare_values);
	return values->list.items;
}

bool urs_argument_values(const struct urs_profile *profile,
			 const struct urs_measure *measure, unsigned int index,
			 struct urs_values *values)
{
	struct urs_map calls = {};

	if (index >= URS_ARGUMENTS_MAX)
		return false;
	urs_vec_for_each(sample, &profile->samples)
		if (measure->has_event[sample->event])
			count_value(profile, sample, index, &calls);
	return rank_values(&calls, values);
}

/* Frees @values. */
static void print_values(const struct urs_printer *printer,
			 struct urs_values *values, u64 limit)
{
	for (size_t i = 0; i < urs_min(values->list.count, limit); i++) {
		const struct urs_value *value = &values->list.items[i];

		fprintf(printer->out, "%6.2f%% %11llu  %20lld  0x%llx\n",
			urs_printer_percent(printer, value->calls),
			value->calls, (s64)value->value, value->value);
	}
	urs_vec_free(&values->list);
}

static void print_arguments(const struct urs_printer *printer)
{
	const struct urs_measure *measure = &printer->tree->measure;
	struct urs_values values;

	for (unsigned int index = 0;
	     urs_argument_values(printer->profile, measure, index, &values);
	     index++) {
		fprintf(printer->out, "\n# Argument %u: %zu distinct\n",
			index + 1, values.list.count);
		fprintf(printer->out, "# share %11s  %20s  hex\n", "calls",
			"value");
		print_values(printer, &values, VALUES_SHOWN);
	}
}

/* Finds the probed function, whose first instruction may be inlined code. */
static const struct urs_node *probed_node(const struct urs_profile *profile,
					  u32 stack)
{
	const struct urs_node *node = urs_profile_node(profile, stack);

	while (node->parent &&
	       urs_profile_location(profile, node->location)->flags &
		       URS_LOCATION_INLINED)
		node = urs_profile_node(profile, node->parent);
	return node;
}

static u32 function_of(const struct urs_printer *printer,
		       const struct urs_node *node)
{
	struct urs_frames *frames = &printer->tree->frames;

	if (!node->location)
		return 0;
	return urs_frame_function(
		frames, urs_frame_of_location(frames, node->location));
}

static void print_first_arguments(const struct urs_printer *printer, u32 caller)
{
	const struct urs_profile *profile = printer->profile;
	struct urs_map calls = {};
	struct urs_values values;

	urs_vec_for_each(sample, &profile->samples) {
		u32 parent = probed_node(profile, sample->stack)->parent;

		if (printer->tree->measure.has_event[sample->event] &&
		    function_of(printer, urs_profile_node(profile, parent)) ==
			    caller)
			count_value(profile, sample, 0, &calls);
	}
	if (!caller || !calls.count) {
		urs_map_free(&calls);
		return;
	}
	rank_values(&calls, &values);
	fprintf(printer->out, "\n# Argument 1 from %s\n",
		urs_frame_name(&printer->tree->frames, caller));
	print_values(printer, &values, VALUES_OF_A_CALLER);
}

static u32 probed_function(const struct urs_printer *printer)
{
	urs_vec_for_each(sample, &printer->profile->samples)
		if (printer->tree->measure.has_event[sample->event] &&
		    sample->stack)
			return function_of(printer,
					   probed_node(printer->profile,
						       sample->stack));
	return 0;
}

int urs_print_calls(const struct urs_printer *printer)
{
	u32 function = probed_function(printer);
	struct urs_sums callers = {};

	if (function) {
		urs_print_callers(printer, function);
		urs_sums_of_callers(printer->tree,
				    &(struct urs_sum){ .frame = function },
				    &callers);
	}
	print_arguments(printer);
	for (size_t i = 0; i < urs_min(callers.list.count, CALLERS_SHOWN); i++)
		print_first_arguments(printer, callers.list.items[i].frame);
	urs_vec_free(&callers.list);
	return 0;
}
