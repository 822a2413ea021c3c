/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_EXPORT_PROTOBUF_H
#define URS_FORMAT_EXPORT_PROTOBUF_H

#include <protobuf-c/protobuf-c.h>
#include <stdio.h>

/* Write errors stay in the stream. */
void urs_protobuf_write(const ProtobufCMessage *message, FILE *out);

#endif
