// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/check/readiness.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/utsname.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "object/find/debug_file.h"
#include "source/device/session.h"
#include "source/perf/rings.h"

/* The newest feature that these programs use. */
#define NEWEST_FEATURE UREGSAMPLE_FEATURE_STACK_TOP

static __printf(3, 4) void print_line(const char *item, const char *state,
				      const char *format, ...)
{
	va_list arguments;

	printf("%-13s%-9s", item, state);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
}

/* What follows @start in a small file, up to one of @ends; or NULL. */
static char *find_in_file(const char *path, const char *start, const char *ends)
{
	urs_autofree char *text = NULL;
	char *found;

	if (urs_read_file(path, 16 * MIB, &text, NULL))
		return NULL;
	found = strstr(text, start);
	if (!found)
		return NULL;
	found += strlen(start);
	found[strcspn(found, ends)] = '\0';
	return urs_text_printable(found);
}

static void print_machine(void)
{
	urs_autofree char *model =
		find_in_file("/proc/cpuinfo", "model name\t: ", "\n");
	urs_autofree char *part =
		find_in_file("/proc/cpuinfo", "CPU part\t: ", "\n");
	struct utsname names = {};

	uname(&names);
	printf("uregsample " URS_VERSION " on Linux %s, %s, %ld CPUs: %s\n\n",
	       names.release, names.machine, sysconf(_SC_NPROCESSORS_ONLN),
	       model	    ?:
		       part ?:
			      "unknown");
}

/* Fills in @session with what the module makes of the default event. */
static bool check_module(struct uregsample_info *session)
{
	const struct urs_source_config config = { .stack_size = 4 * KIB,
						  .buffer_size = 64 * KIB };
	urs_autoclose int fd = -1;
	int error = urs_device_configure(&config, &fd, session);

	if (error == -ENODEV)
		print_line(
			"module", "problem",
			"not loaded: run 'sudo modprobe uregsample'; under Secure Boot, sign it first");
	else if (error)
		print_line("module", "problem", "%s", urs_error_text());
	else if (!(session->features & NEWEST_FEATURE))
		print_line(
			"module", "note",
			"older than this program: run 'rmmod uregsample; modprobe uregsample'");
	else
		print_line("module", "ok", "ABI %u, up to %u Hz",
			   session->abi_version, session->max_frequency);
	return !error;
}

static int try_event(u32 type, u64 config, int pid, int cpu)
{
	struct perf_event_attr attr = { .type = type,
					.config = config,
					.sample_period = 1000000,
					.disabled = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	urs_autoclose int fd = urs_perf_event_open(&attr, pid, cpu, 0);

	return fd < 0 ? fd : 0;
}

static void check_pmu(const struct uregsample_info *session)
{
	int error = !session ? try_event(PERF_TYPE_HARDWARE,
					 PERF_COUNT_HW_CPU_CYCLES, 0, -1) :
		    session->event == UREGSAMPLE_EVENT_HARDWARE ? 0 :
								  -ENOENT;

	if (error == -EACCES || error == -EPERM)
		print_line("PMU", "note", "unknown: run this as root");
	else if (error)
		print_line(
			"PMU", "note",
			"none that can sample, so cpu-clock is used; a virtual machine may need its PMU turned on");
	else if (session && session->missing_cpus)
		print_line(
			"PMU", "note",
			"%u CPUs cannot count cycles: use '-e cpu-clock' to sample them all",
			session->missing_cpus);
	else
		print_line("PMU", "ok", "cycles%s",
			   session && session->supported_precise_regs ?
				   ", and precise events" :
				   "");
}

static void check_lockdown(const struct uregsample_info *session)
{
	urs_autofree char *mode =
		find_in_file("/sys/kernel/security/lockdown", "[", "]");

	if (mode && !strcmp(mode, "confidentiality"))
		print_line(
			"lockdown", "note",
			"confidentiality: no kernel frames or tracepoints; boot with lockdown=integrity for them");
	else if (session && (session->flags & UREGSAMPLE_INFO_KERNEL_HIDDEN))
		print_line(
			"lockdown", "note",
			"%s, but the kernel hides its addresses: for its frames, run as root with kernel.kptr_restrict below 2",
			mode ?: "unknown");
	else
		print_line("lockdown", "ok", "%s",
			   mode ?: "none that is visible");
}

/* The module ignores the level, but the programs learn of mappings from perf. */
static bool check_paranoid(void)
{
	long long level =
		urs_read_number("/proc/sys/kernel/perf_event_paranoid", 2);
	int error = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, -1,
			      sched_getcpu());

	if (!error)
		print_line("paranoid", "ok",
			   "level %lld, and this user may watch all CPUs",
			   level);
	else if (error == -EACCES)
		print_line(
			"paranoid", "problem",
			"level %lld: run as root, or with CAP_PERFMON and kernel.perf_event_paranoid at 2 or less",
			level);
	else
		print_line(
			"paranoid", "problem",
			"level %lld, but perf_event_open says '%s': allow that call in this container",
			level, strerror(-error));
	return !error;
}

static bool has_debug_file(const char *path)
{
	urs_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct urs_image *image, *debug;
	struct urs_elf *elf;

	if (fd < 0 || urs_image_map(fd, &image))
		return false;
	elf = urs_elf_adopt(image);
	if (!elf)
		return false;
	debug = urs_debug_file_find(elf, path, 0);
	urs_elf_close(elf);
	if (debug)
		urs_image_unref(debug);
	return debug;
}

/* The C library stands for the system's files: nearly every stack has it. */
static void check_debug_files(void)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	Dl_info libc;

	if (dladdr(gnu_get_libc_version(), &libc) &&
	    has_debug_file(libc.dli_fname))
		print_line("debug files", "ok", "the C library has one");
	else if (servers && *servers)
		print_line("debug files", "ok",
			   "from the servers in DEBUGINFOD_URLS");
	else
		print_line(
			"debug files", "note",
			"none for the C library, so some frames will lack names: install libc6-dbg, or set DEBUGINFOD_URLS");
}

bool urs_print_readiness(void)
{
	struct uregsample_info session;
	bool has_module, may_watch;

	print_machine();
	has_module = check_module(&session);
	check_pmu(has_module ? &session : NULL);
	check_lockdown(has_module ? &session : NULL);
	may_watch = check_paranoid();
	check_debug_files();
	return has_module && may_watch;
}
