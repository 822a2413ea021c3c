/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_PYTHON_H
#define URS_RUNTIMES_PYTHON_PYTHON_H

#include "runtimes/process.h"

extern const struct urs_process_runtime urs_python_runtime;

#endif
