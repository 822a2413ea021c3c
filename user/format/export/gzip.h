/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_EXPORT_GZIP_H
#define URS_FORMAT_EXPORT_GZIP_H

#include <stdio.h>

/* Returns a stream that compresses into @out. fclose() leaves @out open. */
FILE *urs_gzip_open(FILE *out);

#endif
