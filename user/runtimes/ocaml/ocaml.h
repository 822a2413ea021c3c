/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_OCAML_OCAML_H
#define URS_RUNTIMES_OCAML_OCAML_H

#include "unwind/runtime.h"

extern const struct urs_runtime urs_ocaml_runtime;

#endif
