/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_CONFIG_PRINT_H
#define URS_DAEMON_CONFIG_PRINT_H

#include <stdio.h>

#include "daemon/config/config.h"

/* Prints the settings that are set, as the lines of a file. Hides passwords. */
void urs_config_print(const struct urs_config *config, FILE *out);

#endif
