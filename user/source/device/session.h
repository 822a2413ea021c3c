/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_DEVICE_SESSION_H
#define URS_SOURCE_DEVICE_SESSION_H

#include <uregsample.h>

#include "source/config.h"

/*
 * Asks what the module can do. Returns -ENODEV if it is not loaded, and -EACCES
 * if we may not open the device.
 */
int urs_device_probe(struct uregsample_info *info);

/*
 * Opens and configures a session, which is not started. @config has at most one
 * event besides the waits. A refusal has the module's own errno.
 */
int urs_device_configure(const struct urs_source_config *config, int *fd,
			 struct uregsample_info *info);
int urs_device_start(int fd);
/* After an ioctl has failed: returns -errno, with the module's message. */
int urs_device_explain_refusal(int fd);
/* After an ioctl has failed: returns -errno, with the module's message. */
int urs_device_explain_refusal(int fd);

#endif
