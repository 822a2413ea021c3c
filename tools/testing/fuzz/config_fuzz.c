// SPDX-License-Identifier: GPL-2.0
/* Any file gives valid settings, or an error that names it. */
#include "base/error.h"
#include "base/text.h"
#include "daemon/config/file.h"
#include "daemon/config/text_file.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

static bool is_one_line(const char *text)
{
	return !text || !strpbrk(text, "\r\n");
}

static bool is_valid(const struct urs_config *config)
{
	urs_vec_for_each(label, &config->push.labels)
		if (strpbrk(*label, "{},\n") || !strchr(*label, '='))
			return false;
	return config->directory && config->interval && config->push.name &&
	       config->push.max_backoff && config->sampling.frequency &&
	       is_one_line(config->push.tenant) &&
	       is_one_line(config->push.user);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	urs_autounref_config struct urs_config *config = urs_config_new();
	urs_autofree char *text = urs_need(strndup((const char *)bytes, size));
	int error = urs_text_file_check("input", (const char *)bytes, size) ?:
			    urs_config_parse("input", text, config);

	if (error ? !urs_text_starts_with(urs_error_text(), "input:") :
		    !is_valid(config))
		abort();
	return 0;
}
