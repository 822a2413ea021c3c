// SPDX-License-Identifier: GPL-2.0
#include "unwind/call_site.h"

void urs_call_site_read(const struct urs_code_address *code,
			struct urs_call_site *site)
{
	struct urs_instruction call;
	struct urs_file_address file;
	bool is_in_file = urs_code_address_in_file(code, &file);

	*site = (struct urs_call_site){ .is_readable = file.binary };
	if (is_in_file)
		site->preceding = urs_file_preceding(&file);
	if (site->preceding != URS_AFTER_DIRECT_CALL)
		return;
	urs_decode(file.arch, &file.code, file.ip - file.arch->direct_call_size,
		   &call);
	site->target = (s64)(call.target - file.ip);
}

void urs_call_site_find_reach(const struct urs_code_address *code,
			      struct urs_call_site *site)
{
	struct urs_analysis analysis;
	struct urs_file_address file;
	u64 return_address;

	site->has_reach = true;
	if (!urs_code_address_in_file(code, &file))
		return;
	return_address = file.ip;
	file.ip += site->target;
	file.is_return = false;
	analysis = urs_file_analysis(&file);
	urs_code_reach(&analysis, &site->reach);
	site->reach.code.start -= return_address;
	site->reach.code.end -= return_address;
	/* Another segment of the file holds the function. */
	if (!urs_bytes_at(&file.code, file.ip, 1))
		site->reach.calls_other_file = true;
}
