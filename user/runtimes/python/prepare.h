/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_PREPARE_H
#define URS_RUNTIMES_PYTHON_PREPARE_H

#include "model/record.h"

/*
 * For urs_source_config.prepare. Installs recipes for the Pythons that run now,
 * and for those that are likely to be started. @command is the arguments of the
 * command to be sampled, which end with NULL; or it is NULL.
 */
void urs_python_prepare(const struct urs_source_info *info,
			const struct urs_change *changes, size_t nr_changes,
			void *command);

#endif
