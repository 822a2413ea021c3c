/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_DEVICE_SESSION_H
#define URS_SOURCE_DEVICE_SESSION_H

#include <uregsample.h>

#include "source/config.h"

/*
 * Opens the device and configures a session, which is not started. Returns
 * -ENODEV if the module is not loaded, and -EACCES if we may not open it.
 */
int urs_device_configure(const struct urs_source_config *config, int *fd,
			 struct uregsample_info *info);
int urs_device_start(int fd);

#endif
