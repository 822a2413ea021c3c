// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/compat.h>
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "base/error.h"
#include "capture/known_tops.h"
#include "control/config.h"
#include "control/device.h"
#include "control/session.h"

#define MIN_ARGUMENT_SIZE 8
#define MAX_ARGUMENT_SIZE 4096

/* Returns the size that the client's struct starts with, or an error. */
static int argument_size(void __user *argument)
{
	u32 size;

	if (get_user(size, (u32 __user *)argument))
		return -EFAULT;
	if (size < MIN_ARGUMENT_SIZE)
		return -EINVAL;
	return size > MAX_ARGUMENT_SIZE ? -E2BIG : size;
}

static int get_argument(void *ours, size_t our_size, void __user *argument)
{
	int size = argument_size(argument);

	return size < 0 ? size :
			  copy_struct_from_user(ours, our_size, argument, size);
}

/* The size field of the answer says how much of it was filled in. */
static int put_argument(void __user *argument, void *ours, size_t our_size)
{
	int size = argument_size(argument);

	if (size < 0)
		return size;
	our_size = min_t(size_t, size, our_size);
	*(u32 *)ours = our_size;
	return copy_to_user(argument, ours, our_size) ? -EFAULT : 0;
}

static int get_info(struct urs_device_session *session, void __user *argument)
{
	struct uregsample_info info;

	if (urs_session_state(session) == URS_NEW)
		urs_config_describe(&info);
	else
		info = session->sampling.info;
	return put_argument(argument, &info, sizeof(info));
}

static int get_stats(struct urs_device_session *session, void __user *argument)
{
	struct uregsample_stats stats = {};
	unsigned int i;

	if (urs_session_state(session) == URS_NEW)
		return -EBADFD;
	for (i = 0; i < session->sampling.info.ring_count; i++)
		urs_channel_add_stats(session->output.channels[i], &stats);
	return put_argument(argument, &stats, sizeof(stats));
}

static int get_ring(struct urs_device_session *session, void __user *argument)
{
	struct uregsample_ring ring;
	int err = get_argument(&ring, sizeof(ring), argument);

	if (err)
		return err;
	if (urs_session_state(session) == URS_NEW)
		return -EBADFD;
	if (ring.index >= session->sampling.info.ring_count)
		return -ENXIO;
	ring.index = array_index_nospec(ring.index,
					session->sampling.info.ring_count);
	ring.cpu = session->output.channels[ring.index]->cpu;
	urs_buffer_describe(session->sampling.info.ring_size, &ring);
	return put_argument(argument, &ring, sizeof(ring));
}

static int get_heap(struct urs_device_session *session, void __user *argument)
{
	struct uregsample_heap heap;
	int err = get_argument(&heap, sizeof(heap), argument);

	if (err)
		return err;
	if (urs_session_state(session) == URS_NEW || !session->heap)
		return -EBADFD;
	err = urs_heap_read(session->heap, &heap);
	return err ?: put_argument(argument, &heap, sizeof(heap));
}

static int add_probes(struct urs_device_session *session, void __user *argument)
{
	struct uregsample_probes probes;
	int err = get_argument(&probes, sizeof(probes), argument);

	return err ?: urs_session_add_probes(session, &probes);
}

static int set_stack_top(struct urs_device_session *session,
			 void __user *argument)
{
	struct uregsample_stack_top stack;
	int err = get_argument(&stack, sizeof(stack), argument);

	if (err)
		return err;
	if (urs_session_state(session) == URS_NEW)
		return -EBADFD;
	return urs_known_tops_set(session->sampling.known_tops, &stack);
}

static int get_error(struct urs_device_session *session, void __user *argument)
{
	struct uregsample_error error = {};

	strscpy(error.message, session->error.message, sizeof(error.message));
	return put_argument(argument, &error, sizeof(error));
}

/* As get_argument(), with a message. */
static int get_request(struct urs_device_session *session, void *ours,
		       size_t our_size, void __user *argument)
{
	int err = get_argument(ours, our_size, argument);

	if (err == -E2BIG)
		return urs_refuse(
			&session->error, err,
			"size: this module knows only the first %zu bytes",
			our_size);
	if (err)
		return urs_refuse(&session->error, err,
				  "size: below %u, or beyond readable memory",
				  MIN_ARGUMENT_SIZE);
	return 0;
}

static int configure(struct urs_device_session *session, void __user *argument)
{
	struct uregsample_config config;
	int err = get_request(session, &config, sizeof(config), argument);

	return err ?: urs_session_configure(session, &config);
}

static int set_recipe(struct urs_device_session *session, void __user *argument)
{
	struct uregsample_recipe recipe;
	int err = get_request(session, &recipe, sizeof(recipe), argument);

	return err ?: urs_session_set_recipe(session, &recipe);
}

static int locked_ioctl(struct urs_device_session *session,
			unsigned int command, void __user *argument)
{
	switch (command) {
	case UREGSAMPLE_IOC_CONFIGURE:
		return configure(session, argument);
	case UREGSAMPLE_IOC_ADD_PROBES:
		return add_probes(session, argument);
	case UREGSAMPLE_IOC_START:
		return urs_session_start(session);
	case UREGSAMPLE_IOC_STOP:
		return urs_session_stop(session);
	case UREGSAMPLE_IOC_RECIPE:
		return set_recipe(session, argument);
	case UREGSAMPLE_IOC_ERROR:
		return get_error(session, argument);
	default:
		return -ENOTTY;
	}
}

static long device_ioctl(struct file *file, unsigned int command,
			 unsigned long value)
{
	struct urs_device_session *session = file->private_data;
	void __user *argument = (void __user *)value;
	int err;

	switch (command) {
	case UREGSAMPLE_IOC_INFO:
		return get_info(session, argument);
	case UREGSAMPLE_IOC_STATS:
		return get_stats(session, argument);
	case UREGSAMPLE_IOC_RING:
		return get_ring(session, argument);
	case UREGSAMPLE_IOC_HEAP:
		return get_heap(session, argument);
	case UREGSAMPLE_IOC_STACK_TOP:
		return set_stack_top(session, argument);
	default:
		break;
	}
	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	err = locked_ioctl(session, command, argument);
	mutex_unlock(&session->lock);
	return err;
}

static int start_with_defaults(struct file *file)
{
	static const struct uregsample_config defaults;
	struct urs_device_session *session = file->private_data;
	int err = 0;

	/* Anyone can have a setuid program read() a file of their choice. */
	if (file->f_cred != current_cred())
		return -EPERM;
	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	if (session->state == URS_NEW) {
		err = urs_session_configure(session, &defaults);
		if (!err)
			err = urs_session_start(session);
		/* cat will not ask for the message. */
		if (err == -EINVAL)
			pr_notice_ratelimited("bad module parameter: %s\n",
					      session->error.message);
	}
	mutex_unlock(&session->lock);
	return err;
}

static ssize_t device_read(struct file *file, char __user *buffer, size_t size,
			   loff_t *position)
{
	struct urs_device_session *session = file->private_data;

	if (!size)
		return 0;
	if (urs_session_state(session) == URS_NEW) {
		int err = start_with_defaults(file);

		if (err)
			return err;
	}
	return urs_reader_read(&session->reader, buffer, size,
			       !(file->f_flags & O_NONBLOCK));
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct urs_device_session *session = file->private_data;

	poll_wait(file, &session->output.wakeup.waiters, table);
	/* A read() would start the session, and give its first record. */
	if (urs_session_state(session) == URS_NEW)
		return EPOLLIN | EPOLLRDNORM;
	return urs_reader_poll(&session->reader);
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct urs_device_session *session = file->private_data;

	if (urs_session_state(session) == URS_NEW)
		return -EBADFD;
	return urs_reader_mmap(&session->reader, vma);
}

static int device_fasync(int fd, struct file *file, int on)
{
	struct urs_device_session *session = file->private_data;

	return fasync_helper(fd, file, on, &session->output.wakeup.fasync);
}

static int device_open(struct inode *inode, struct file *file)
{
	/* In the initial user namespace, whatever the device's mode. */
	if (!perfmon_capable())
		return -EPERM;
	file->private_data = urs_session_create();
	if (!file->private_data)
		return -ENOMEM;
	return stream_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	urs_session_destroy(file->private_data);
	return 0;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = device_read,
	.poll = device_poll,
	.mmap = device_mmap,
	.fasync = device_fasync,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &device_operations,
	.mode = 0600,
};

int urs_device_init(void)
{
	return misc_register(&device);
}

void urs_device_exit(void)
{
	misc_deregister(&device);
}
