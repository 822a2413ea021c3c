/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_CONFIG_CHECKS_H
#define URS_DAEMON_CONFIG_CHECKS_H

#include "daemon/config/config.h"

/*
 * Checks that the settings suit each other and this machine, as far as that can
 * be known without starting. The error names the setting and its line.
 */
int urs_config_check(const struct urs_config *config);

#endif
