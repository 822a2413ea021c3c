/* SPDX-License-Identifier: GPL-2.0 */
#include "source/events/spec.h"
