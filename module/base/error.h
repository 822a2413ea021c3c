/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_ERROR_H
#define URS_ERROR_H

#include <linux/kernel.h>

#include <uregsample.h>

/* Leaves a message for UREGSAMPLE_IOC_ERROR, and evaluates to @err. */
#define urs_refuse(error, err, ...)                                \
	(scnprintf((error)->message,                               \
		   sizeof_field(struct uregsample_error, message), \
		   __VA_ARGS__),                                   \
	 (err))

#endif /* URS_ERROR_H */
