// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample-dump/print.h"

static const char *text_or_null(const struct urs_profile *names, u32 id)
{
	return id ? urs_profile_text(names, id) : NULL;
}

static struct urs_printed_frame describe(const struct urs_profile *names,
					 const struct urs_frame *frame, u32 id)
{
	const struct urs_location *location = urs_profile_location(names, id);
	const struct urs_function *function =
		urs_profile_function(names, location->function);
	bool has_ip = frame->kind != URS_FRAME_NAMED;
	u64 address =
		location->address + (frame->ip - urs_frame_address(frame));

	return (struct urs_printed_frame){
		.ip = has_ip ? frame->ip : 0,
		.symbol = text_or_null(names, function->name),
		.file = urs_profile_text(
			names, urs_profile_file(names, function->file)->path),
		.source = text_or_null(names, location->source),
		.line = location->line,
		.flags = location->flags,
		.address = address,
		.offset = has_ip ? address - function->start : 0,
	};
}

void urs_print_frames(struct urs_dump_printer *printer,
		      const struct urs_unwound_sample *unwound,
		      enum urs_context context, urs_frame_printer *print)
{
	bool kernel = context == URS_CONTEXT_KERNEL;
	u32 end = kernel ? unwound->nr_kernel_frames : unwound->nr_frames;

	for (u32 i = kernel ? 0 : unwound->nr_kernel_frames; i < end; i++) {
		struct urs_site site = urs_namer_site(
			printer->namer, printer->names, unwound, i);

		while (site.count--) {
			struct urs_printed_frame frame =
				describe(printer->names, &unwound->frames[i],
					 site.locations[site.count]);

			print(printer, &frame);
		}
	}
}

const char *urs_context_name(enum urs_context context)
{
	static const char *const names[] = {
		[URS_CONTEXT_HYPERVISOR] = "hypervisor",
		[URS_CONTEXT_KERNEL] = "kernel",
		[URS_CONTEXT_USER] = "user",
	};

	return names[context];
}

const char *urs_recipe_end_name(enum urs_recipe_end end)
{
	static const char *const names[] = {
		[URS_RECIPE_DONE] = "done",
		[URS_RECIPE_FULL] = "full",
		[URS_RECIPE_STEPS] = "steps",
	};

	return names[end];
}

const char *urs_throttle_name(enum urs_throttle reason)
{
	static const char *const names[] = {
		[URS_THROTTLE_KERNEL] = "kernel",
		[URS_THROTTLE_MAX_RATE] = "max-rate",
		[URS_THROTTLE_CPU_BUDGET] = "cpu-budget",
		[URS_THROTTLE_RING_FULL] = "ring-full",
		[URS_THROTTLE_RECOVERED] = "recovered",
	};

	return names[reason];
}
