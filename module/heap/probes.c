// SPDX-License-Identifier: GPL-2.0
/* Checks the probes that a client asks for, and inserts them. */
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/uaccess.h>

#include "base/error.h"
#include "heap/heap.h"
#include "heap/state.h"

static bool is_register(const struct urs_heap *heap, u8 reg)
{
	return reg < BITS_PER_TYPE(u64) &&
	       (heap->trigger.sampling->info.supported_user_regs &
		BIT_ULL(reg));
}

static bool has_valid_registers(const struct urs_heap *heap,
				const struct uregsample_probe *spec)
{
	const u8 regs[] = { spec->address,  spec->size,	  spec->count,
			    spec->old_size, spec->result, spec->link };
	bool allocates = urs_role_allocates(spec->role);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(regs); i++) {
		if (regs[i] != UREGSAMPLE_NO_REGISTER &&
		    !is_register(heap, regs[i]))
			return false;
	}
	if (spec->role == UREGSAMPLE_ROLE_UNMAP &&
	    !is_register(heap, spec->old_size))
		return false;
	return is_register(heap, allocates ? spec->size : spec->address);
}

static int add_probe(struct urs_heap *heap, const struct path *path,
		     const struct uregsample_probe __user *list,
		     unsigned int index, struct uregsample_error *error)
{
	struct urs_heap_probe *probe = &heap->probes[heap->probe_count];
	struct uregsample_probe spec;

	if (copy_from_user(&spec, list + index, sizeof(spec)))
		return urs_refuse(error, -EFAULT, "probes: bad address");
	if (spec.role > UREGSAMPLE_ROLE_RETURN || spec.reserved ||
	    !has_valid_registers(heap, &spec))
		return urs_refuse(error, -EINVAL,
				  "probes: probe %u has a bad role or register",
				  index);
	probe->heap = heap;
	probe->spec = spec;
	probe->uprobe.consumer.handler = urs_heap_on_probe;
	probe->uprobe.target = &heap->trigger.sampling->target;
	probe->uprobe.offset = spec.offset;
	/*
	 * A probe that the kernel refuses may have been hit meanwhile, and an open
	 * call may still point to it. So its entry is not used again.
	 */
	heap->probe_count++;
	return urs_uprobe_register(&probe->uprobe, path, &heap->registered,
				   "probes", error);
}

int urs_heap_add_probes(struct urs_heap *heap,
			const struct uregsample_probes *request,
			struct uregsample_error *error)
{
	struct file *file;
	unsigned int i;
	int err = 0;

	/* Checked again here, as the file may have been handed to someone else. */
	if (!capable(CAP_SYS_ADMIN))
		return urs_refuse(error, -EPERM, "probes: need CAP_SYS_ADMIN");
	if (request->reserved)
		return urs_refuse(error, -EINVAL, "reserved: not zero");
	if (request->count > UREGSAMPLE_MAX_PROBES - heap->probe_count)
		return urs_refuse(error, -ENOSPC,
				  "count: a session has at most %u probes",
				  UREGSAMPLE_MAX_PROBES);
	file = fget(request->fd);
	if (!file)
		return urs_refuse(error, -EBADF, "fd: %d is not open",
				  request->fd);
	if (!d_is_reg(file->f_path.dentry))
		err = urs_refuse(error, -EINVAL, "fd: not a regular file");
	for (i = 0; i < request->count && !err; i++)
		err = add_probe(heap, &file->f_path,
				u64_to_user_ptr(request->probes), i, error);
	fput(file);
	return err;
}
