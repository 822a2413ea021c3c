// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/kernel.h"

#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/thread.h"
#include "object/elf/elf.h"
#include "symbols/kernel/cache.h"
#include "symbols/kernel/running.h"

/* How often to look for new BPF programs where we may not list them. */
#define BPF_RELOAD_INTERVAL (30 * NSEC_PER_SEC)

struct urs_kernel {
	struct urs_kernel_ref ref;
	pthread_t loader;
	bool loading;
	bool loaded;

	struct urs_kallsyms kallsyms;
	int error; /* why there are no names */
	u64 slide; /* from a sample's address to the table's */
	bool this_boot; /* the samples are from the running kernel */
	bool from_cache;

	bool stale;
	u64 loaded_at;
	u64 modules;
	u64 bpf_programs;
};

static int read_running(struct urs_kallsyms *kallsyms, const char *last)
{
	urs_autoclose int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);

	return urs_kallsyms_read(kallsyms, fd, last);
}

/* Reads /proc/kallsyms. A failure keeps the old table. */
static int load_running(struct urs_kernel *kernel)
{
	struct urs_kallsyms kallsyms = {};
	int error;

	kernel->loaded_at = urs_clock_now();
	kernel->modules = urs_running_modules_hash();
	kernel->bpf_programs = urs_running_bpf_hash();
	error = read_running(&kallsyms, NULL);
	if (error)
		return error;
	urs_kallsyms_free(&kernel->kallsyms);
	kernel->kallsyms = kallsyms;
	kernel->slide = 0;
	kernel->from_cache = false;
	return 0;
}

/*
 * KASLR moves the kernel at each boot. A symbol near the top of /proc/kallsyms,
 * the anchor, tells by how much.
 */
static u64 find_running_anchor(const struct urs_kernel_ref *ref)
{
	struct urs_kallsyms start = {};
	u64 address;

	read_running(&start, ref->anchor_name);
	address = urs_kallsyms_address(&start, ref->anchor_name);
	urs_kallsyms_free(&start);
	return address;
}

static int load_recorded(struct urs_kernel *kernel)
{
	const struct urs_kernel_ref *ref = &kernel->ref;
	u64 anchor = find_running_anchor(ref);
	struct urs_build_id running, id = ref->build_id;
	bool same_build;

	urs_running_build_id(&running);
	same_build = id.size && urs_build_id_equal(&id, &running);
	kernel->this_boot = (same_build || !id.size) &&
			    anchor == ref->anchor_address &&
			    urs_running_matches(ref);
	if (kernel->this_boot)
		id = running;
	kernel->from_cache = !urs_kernel_cache_read(&id, &kernel->kallsyms);
	if (!kernel->from_cache && (same_build || kernel->this_boot) &&
	    !load_running(kernel))
		urs_kernel_cache_write(&id, &kernel->kallsyms);

	kernel->slide =
		urs_kallsyms_address(&kernel->kallsyms, ref->anchor_name);
	if (kernel->slide) {
		kernel->slide -= ref->anchor_address;
		return 0;
	}
	urs_kallsyms_free(&kernel->kallsyms);
	if (!anchor && (same_build || !id.size))
		return -EPERM;
	return -ESTALE;
}

static void *load(void *context)
{
	struct urs_kernel *kernel = context;

	if (!kernel->ref.recorded) {
		kernel->this_boot = !load_running(kernel);
		kernel->error = kernel->this_boot ? 0 : -EPERM;
	} else if (kernel->ref.anchor_address) {
		kernel->error = load_recorded(kernel);
	} else {
		kernel->error = -ENODATA;
	}
	return NULL;
}

static void finish_loading(struct urs_kernel *kernel)
{
	if (kernel->loading)
		pthread_join(kernel->loader, NULL);
	else
		load(kernel);
	kernel->loading = false;
	kernel->loaded = true;
}

struct urs_kernel *urs_kernel_new(const struct urs_kernel_ref *ref)
{
	struct urs_kernel *kernel = urs_new(struct urs_kernel);

	kernel->ref = *ref;
	if (ref->recorded && ref->anchor_address)
		kernel->loading = !urs_thread_start(
			&kernel->loader, "urs-kallsyms", load, kernel);
	return kernel;
}

void urs_kernel_free(struct urs_kernel *kernel)
{
	if (kernel->loading)
		finish_loading(kernel);
	urs_kallsyms_free(&kernel->kallsyms);
	free(kernel);
}

void urs_kernel_refresh(struct urs_kernel *kernel)
{
	kernel->stale = kernel->loaded && !kernel->ref.recorded;
}

static bool has_changed(const struct urs_kernel *kernel)
{
	if (urs_running_modules_hash() != kernel->modules)
		return true;
	if (kernel->bpf_programs)
		return urs_running_bpf_hash() != kernel->bpf_programs;
	return urs_clock_now() - kernel->loaded_at > BPF_RELOAD_INTERVAL;
}

/* Reloads the table if its modules or BPF programs are missing or stale. */
static void update_modules(struct urs_kernel *kernel)
{
	if (kernel->from_cache || (kernel->stale && has_changed(kernel)))
		kernel->this_boot = !load_running(kernel);
	kernel->stale = false;
}

static bool find(const struct urs_kernel *kernel, u64 address,
		 struct urs_kernel_symbol *symbol)
{
	if (!urs_kallsyms_find(&kernel->kallsyms, address + kernel->slide,
			       symbol))
		return false;
	symbol->start -= kernel->slide;
	return true;
}

static const char *describe_error(int error)
{
	switch (error) {
	case -ESTALE:
		return "the recording is of another kernel or boot";
	case -ENODATA:
		return "the recording does not say where it was";
	default:
		break;
	}
	if (urs_read_number("/proc/sys/kernel/kptr_restrict", 0) >= 2)
		return "/proc/kallsyms hides their addresses even from root: run 'sysctl kernel.kptr_restrict=1', and then this as root";
	return "/proc/kallsyms hides their addresses: run as root, or run 'sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1'";
}

bool urs_kernel_find(struct urs_kernel *kernel, u64 address,
		     struct urs_kernel_symbol *symbol)
{
	if (!kernel->loaded) {
		finish_loading(kernel);
		if (kernel->error)
			urs_warn("the kernel's frames have no names: %s",
				 describe_error(kernel->error));
	}
	if (find(kernel, address, symbol) && !*symbol->module)
		return true;
	if (kernel->this_boot)
		update_modules(kernel);
	return kernel->this_boot && find(kernel, address, symbol);
}
