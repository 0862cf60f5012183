/* Writes protobuf's wire format. Nested messages need an Out in memory, since their length is
 * filled in afterwards; copy each finished top-level message on to its file. */
#pragma once

#include "base/out.h"
#include "codec/proto.h"

/* A bare varint, for packed lists. */
void proto_write_varint(Out *out, uint64_t value);

/* Any unsigned, signed (not zigzag), enum or bool field. */
void proto_put_int(Out *out, uint32_t number, int64_t value);
void proto_put_fixed64(Out *out, uint32_t number, uint64_t value);
void proto_put_fixed32(Out *out, uint32_t number, uint32_t value);
void proto_put_double(Out *out, uint32_t number, double value);
void proto_put_bytes(Out *out, uint32_t number, Bytes value);
void proto_put_text(Out *out, uint32_t number, const char *value);

/* Opens a nested message or packed list. Pass the result to proto_end, innermost first. */
size_t proto_begin(Out *out, uint32_t number);
void proto_end(Out *out, size_t start);
