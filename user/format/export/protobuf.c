// SPDX-License-Identifier: GPL-2.0
#include "format/export/protobuf.h"

#include "base/alloc.h"

/* protobuf-c packs into memory several times faster than into a stream. */
void urs_protobuf_write(const ProtobufCMessage *message, FILE *out)
{
	urs_autofree u8 *bytes = urs_realloc(
		NULL, protobuf_c_message_get_packed_size(message), 1);

	fwrite_unlocked(bytes, 1, protobuf_c_message_pack(message, bytes), out);
}
