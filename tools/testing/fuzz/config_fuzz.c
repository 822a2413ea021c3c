// SPDX-License-Identifier: GPL-2.0
/* Any file gives settings that are fit for use, or an error that names it. */
#include "base/error.h"
#include "base/text.h"
#include "daemon/config/file.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

static bool is_one_line(const char *text)
{
	return !text || !strpbrk(text, "\r\n");
}

static bool is_fit(const struct urs_config *config)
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
	int error =
		urs_config_parse("input", (const char *)bytes, size, config);

	if (error ? !urs_text_starts_with(urs_error_text(), "input:") :
		    !is_fit(config))
		abort();
	return 0;
}
