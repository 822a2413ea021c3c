/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_FIND_DEBUGINFOD_H
#define URS_OBJECT_FIND_DEBUGINFOD_H

#include "model/file_ref.h"
#include "object/io/image.h"

enum urs_debuginfod_kind {
	URS_DEBUGINFOD_DEBUG,
	URS_DEBUGINFOD_EXECUTABLE,
};

/*
 * Asks the servers in DEBUGINFOD_URLS, and waits for the answer. NULL if
 * there are none, or none has the file.
 */
struct urs_image *urs_debuginfod_fetch(const struct urs_build_id *id,
				       enum urs_debuginfod_kind kind);

#endif
