// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <uregsample.h>

#include "base/error.h"
#include "base/file.h"
#include "cmd/common/options.h"
#include "cmd/uregsample-dump/dump.h"

#define SIGNATURE_SIZE 16

enum {
	OPTION_JSON = 0x300,
	OPTION_RAW,
	OPTION_USER_REGS,
	OPTION_PRECISE_REGS
};

struct arguments {
	struct urs_session_options sampling;
	struct urs_dump_options dump;
	const char *path;
	const char *raw_path;
};

static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "Output:", 4 },
	{ "samples", 'n', "N", 0, "Stop after N samples" },
	{ "json", OPTION_JSON, NULL, 0, "Print one JSON object a line" },
	{ "raw", OPTION_RAW, "FILE", 0, "Also save a raw capture" },
	{ "user-regs", OPTION_USER_REGS, "LIST", 0,
	  "Sample only these user registers, such as ip,sp,bp" },
	{ "intr-regs", 'I', "LIST", OPTION_ARG_OPTIONAL,
	  "Also the registers where the CPU was interrupted" },
	{ "precise-regs", OPTION_PRECISE_REGS, "LIST", OPTION_ARG_OPTIONAL,
	  "Also those that PEBS or IBS gives; needs -e EVENT:p" },
	{},
};

static bool is_named(unsigned int reg, const char *name)
{
	const struct urs_machine_info *machine =
		&urs_machines[URS_MACHINE_NATIVE];
	const char *known = machine->reg_names[reg];

	if (!known)
		return false;
	/* "rax" for ax, and "pc" for ip. */
	return !strcasecmp(name, known) ||
	       (name[0] == 'r' && !strcasecmp(name + 1, known)) ||
	       (reg == machine->ip && !strcasecmp(name, "pc"));
}

/* " ax bx ..." */
static const char *list_registers(void)
{
	static char text[URS_REGS_MAX * 8];
	char *end = text;

	for (unsigned int reg = 0; reg < URS_REGS_MAX; reg++) {
		const char *name =
			urs_machines[URS_MACHINE_NATIVE].reg_names[reg];

		if (name)
			end = stpcpy(stpcpy(end, " "), name);
	}
	return text;
}

static u64 parse_regs(const char *option, const char *list, u64 otherwise)
{
	urs_autofree char *names = urs_strdup(list ?: "");
	char *rest = names, *name;
	u64 mask = 0;

	while ((name = strsep(&rest, ", "))) {
		unsigned int reg = 0;

		if (!*name)
			continue;
		while (reg < URS_REGS_MAX && !is_named(reg, name))
			reg++;
		if (reg == URS_REGS_MAX)
			urs_usage_error("%s: there is no register '%s', only%s",
					option, name, list_registers());
		mask |= BIT_ULL(reg);
	}
	return mask ?: otherwise;
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	const struct urs_machine_info *machine =
		&urs_machines[URS_MACHINE_NATIVE];
	struct arguments *arguments = state->input;
	struct urs_source_config *config = &arguments->sampling.source;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->sampling;
		state->child_inputs[1] = &arguments->dump.unwinding;
		return 0;
	case 'n':
		arguments->dump.limit = urs_option_value(
			"-n", value, urs_parse_count, INT64_MAX);
		return 0;
	case OPTION_JSON:
		arguments->dump.json = true;
		return 0;
	case OPTION_RAW:
		arguments->raw_path = value;
		return 0;
	case OPTION_USER_REGS:
		config->user_regs = parse_regs("--user-regs", value, 0);
		return 0;
	case 'I':
		config->interrupted_regs =
			parse_regs("--intr-regs", value, machine->general_regs);
		return 0;
	case OPTION_PRECISE_REGS:
		config->precise_regs = parse_regs("--precise-regs", value,
						  BIT_ULL(machine->ip));
		return 0;
	case ARGP_KEY_ARG:
		if (state->quoted)
			return ARGP_ERR_UNKNOWN;
		if (arguments->path)
			urs_usage_error(
				"'%s' is one file too many; a command goes after --",
				value);
		arguments->path = value;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp dump_argp = {
	options,
	parse,
	"[FILE]\n-- COMMAND [ARGUMENT...]",
	"Prints each sample of " UREGSAMPLE_DEVICE
	": its registers, call chain and unwound frames."
	"\vWithout a target it samples the whole system. FILE is a raw capture of the device, which is unwound against the processes that still run, or a perf.data file; - is standard input.",
	urs_live_argps,
};

static int dump_file(const struct arguments *arguments)
{
	bool is_stdin = !strcmp(arguments->path, "-");
	const char *name = is_stdin ? "standard input" : arguments->path;
	int fd = is_stdin ? STDIN_FILENO : open(name, O_RDONLY | O_CLOEXEC);
	struct urs_source *source = NULL;
	u8 start[SIGNATURE_SIZE];
	ssize_t size = fd < 0 ? -errno : urs_read_all(fd, start, sizeof(start));
	int error;

	if (size < 0) {
		urs_close_indirect(&fd);
		return urs_fail((int)size, "%s: %s", name,
				strerror((int)-size));
	}
	error = urs_source_open_file(fd, name, start, size, &source);
	error = error ?: urs_dump(source, &arguments->dump);
	urs_source_free(source);
	return error;
}

static int dump_live(struct arguments *arguments, int *status)
{
	struct urs_session_options *sampling = &arguments->sampling;
	struct urs_session *session = NULL;
	int error;

	/* Standard output is for the records alone. */
	sampling->stdout_to_stderr = true;
	if (sampling->source.kind == URS_SOURCE_AUTO)
		sampling->source.kind = URS_SOURCE_DEVICE;
	error = urs_session_open(sampling, &session);
	if (error) {
		*status = urs_session_exit_status(error);
		return error;
	}
	error = urs_session_run(session);
	if (!error)
		error = urs_dump(urs_session_source(session), &arguments->dump);
	*status = urs_session_close(session);
	return error;
}

static int dump_and_save(struct arguments *arguments, int *status)
{
	const char *path = arguments->raw_path;
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	urs_autofclose FILE *file = fd < 0 ? NULL : urs_need(fdopen(fd, "w"));
	int error;

	if (!file)
		return urs_fail_errno("%s", path);
	arguments->sampling.source.capture = file;
	error = dump_live(arguments, status);
	if (error && ftell(file) <= (long)sizeof(struct uregsample_info_record))
		unlink(path);
	if (!error && (fflush(file) || ferror(file)))
		return urs_fail_errno("%s: cannot write", path);
	return error;
}

static bool chooses_samples(const struct urs_source_config *config)
{
	return config->events.count || config->frequency || config->period ||
	       config->user_only;
}

int main(int argc, char **argv)
{
	struct arguments arguments = {};
	int error, status = 0;

	urs_options_parse(&dump_argp, argc, argv, &arguments);
	if (arguments.path && !strcmp(arguments.path, UREGSAMPLE_DEVICE))
		arguments.path = NULL;
	if (arguments.path && urs_session_has_target(&arguments.sampling))
		urs_usage_error(
			"%s: a file goes with no target; a command goes after --",
			arguments.path);
	if (arguments.path && chooses_samples(&arguments.sampling.source))
		urs_usage_error(
			"%s: its samples are taken: -e, -F, -c, --at, --off-cpu and --user-only cannot change them",
			arguments.path);
	if (arguments.raw_path &&
	    (arguments.path ||
	     arguments.sampling.source.kind == URS_SOURCE_PERF))
		urs_usage_error("--raw saves only what the module samples now");
	if (arguments.path)
		error = dump_file(&arguments);
	else if (arguments.raw_path)
		error = dump_and_save(&arguments, &status);
	else
		error = dump_live(&arguments, &status);
	if (error)
		urs_print_error();
	urs_session_options_free(&arguments.sampling);
	return error && !status ? URS_EXIT_FAILURE : status;
}
