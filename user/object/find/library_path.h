/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_FIND_LIBRARY_PATH_H
#define URS_OBJECT_FIND_LIBRARY_PATH_H

/*
 * The folders, with colons between them, in which the dynamic linker would look
 * for the libraries of @program, which may be NULL. The caller frees them.
 */
char *urs_library_path(const char *program);

#endif
