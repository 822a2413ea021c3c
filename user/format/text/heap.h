/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_TEXT_HEAP_H
#define URS_FORMAT_TEXT_HEAP_H

#include "format/text/printer.h"

/*
 * Prints the section for "record --heap": the largest stacks. A table of
 * functions would mostly show wrappers such as strdup().
 */
urs_print_section_fn urs_print_heap_stacks;

#endif
