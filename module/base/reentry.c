// SPDX-License-Identifier: GPL-2.0
#include "base/reentry.h"

DEFINE_PER_CPU(unsigned int, urs_capture_depth);
