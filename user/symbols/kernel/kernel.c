// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/kernel.h"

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

#define HIDDEN \
	"/proc/kallsyms hides their addresses: run as root, or lower the sysctls kernel.kptr_restrict and kernel.perf_event_paranoid"

struct urs_kernel {
	struct urs_kernel_ref ref;
	pthread_t loader;
	bool loading;
	bool loaded;

	struct urs_kallsyms kallsyms;
	const char *problem; /* why there are no names */
	u64 slide; /* from a sample's address to the table's */
	bool this_boot; /* so the modules that are loaded now are theirs */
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

/* A failure leaves the table that there was. */
static bool load_running(struct urs_kernel *kernel)
{
	struct urs_kallsyms kallsyms = {};

	kernel->loaded_at = urs_clock_now();
	kernel->modules = urs_running_modules();
	kernel->bpf_programs = urs_running_bpf_programs();
	if (read_running(&kallsyms, NULL))
		return false;
	urs_kallsyms_free(&kernel->kallsyms);
	kernel->kallsyms = kallsyms;
	kernel->slide = 0;
	kernel->from_cache = false;
	return true;
}

/* Each boot puts the kernel elsewhere. The anchor is among the first lines. */
static u64 find_running_anchor(const struct urs_kernel_ref *ref)
{
	struct urs_kallsyms start = {};
	u64 address;

	read_running(&start, ref->anchor_name);
	address = urs_kallsyms_address(&start, ref->anchor_name);
	urs_kallsyms_free(&start);
	return address;
}

/* Returns why there are no names, or NULL. */
static const char *load_recorded(struct urs_kernel *kernel)
{
	const struct urs_kernel_ref *ref = &kernel->ref;
	u64 anchor = find_running_anchor(ref);
	struct urs_build_id running, id = ref->build_id;
	bool same_build;

	urs_running_build_id(&running);
	same_build = id.size && urs_build_id_equal(&id, &running);
	kernel->this_boot = (same_build || !id.size) &&
			    anchor == ref->anchor_address &&
			    urs_running_may_be(ref);
	if (kernel->this_boot)
		id = running;
	kernel->from_cache = urs_kernel_cache_read(&id, &kernel->kallsyms);
	if (!kernel->from_cache && (same_build || kernel->this_boot) &&
	    load_running(kernel))
		urs_kernel_cache_write(&id, &kernel->kallsyms);

	kernel->slide =
		urs_kallsyms_address(&kernel->kallsyms, ref->anchor_name);
	if (kernel->slide) {
		kernel->slide -= ref->anchor_address;
		return NULL;
	}
	urs_kallsyms_free(&kernel->kallsyms);
	if (!anchor && (same_build || !id.size))
		return HIDDEN;
	return "the recording is of another kernel or boot";
}

static void *load(void *context)
{
	struct urs_kernel *kernel = context;

	if (!kernel->ref.recorded) {
		kernel->this_boot = load_running(kernel);
		kernel->problem = kernel->this_boot ? NULL : HIDDEN;
	} else if (kernel->ref.anchor_address) {
		kernel->problem = load_recorded(kernel);
	} else {
		kernel->problem = "the recording does not say where it was";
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
	if (urs_running_modules() != kernel->modules)
		return true;
	if (kernel->bpf_programs)
		return urs_running_bpf_programs() != kernel->bpf_programs;
	return urs_clock_now() - kernel->loaded_at > BPF_RELOAD_INTERVAL;
}

/* For an address outside the kernel itself. */
static void catch_up(struct urs_kernel *kernel)
{
	if (kernel->from_cache || (kernel->stale && has_changed(kernel)))
		kernel->this_boot = load_running(kernel);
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

bool urs_kernel_find(struct urs_kernel *kernel, u64 address,
		     struct urs_kernel_symbol *symbol)
{
	if (!kernel->loaded) {
		finish_loading(kernel);
		if (kernel->problem)
			urs_warn("the kernel's frames have no names: %s",
				 kernel->problem);
	}
	if (find(kernel, address, symbol) && !*symbol->module)
		return true;
	if (kernel->this_boot)
		catch_up(kernel);
	return kernel->this_boot && find(kernel, address, symbol);
}
