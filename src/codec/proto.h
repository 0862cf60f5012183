/* Walks protobuf's wire format without allocating. Fields may come in any order and varints
 * may be padded. Malformed data ends the walk and sets `failed`, which stays set.
 *
 *     ProtoReader reader = proto_reader(message);
 *     for (ProtoField field; proto_next(&reader, &field);)
 *         switch (field.number) { ... }
 *
 * A field of the wrong wire type is harmless: a number has empty `bytes`, and a
 * length-delimited field has a `value` of zero. */
#pragma once

#include "base/bytes.h"

typedef enum { PROTO_VARINT = 0, PROTO_FIXED64 = 1, PROTO_BYTES = 2, PROTO_FIXED32 = 5 } ProtoType;

enum { PROTO_MAX_VARINT_SIZE = 10 };

typedef struct {
    const uint8_t *at, *end;
    bool failed;
} ProtoReader;

typedef struct {
    uint32_t number;
    ProtoType type;
    uint64_t value;
    Bytes bytes;
} ProtoField;

static inline ProtoReader proto_reader(Bytes message)
{
    /* An absent message has no address, and even adding zero to NULL is undefined. */
    const uint8_t *start = message.ptr ? message.ptr : (const uint8_t *)"";
    return (ProtoReader){start, start + message.len, false};
}

static inline bool proto_fail(ProtoReader *reader)
{
    reader->at = reader->end;
    reader->failed = true;
    return false;
}

static inline uint64_t proto_varint(ProtoReader *reader)
{
    if (LIKELY(reader->at != reader->end && *reader->at < 0x80))
        return *reader->at++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->at != reader->end; shift += 7) {
        uint8_t byte = *reader->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    proto_fail(reader);
    return 0;
}

/* The inverse, into PROTO_MAX_VARINT_SIZE bytes of room. Returns how many it used. */
static inline size_t proto_encode_varint(uint8_t *at, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        at[size++] = (uint8_t)(value | 0x80);
    at[size++] = (uint8_t)value;
    return size;
}

static inline bool proto_fixed(ProtoReader *reader, size_t size, uint64_t *value)
{
    if (size > (size_t)(reader->end - reader->at))
        return proto_fail(reader);
    *value = size == 8 ? load_le64(reader->at) : load_le32(reader->at);
    reader->at += size;
    return true;
}

__attribute__((always_inline)) static inline bool proto_next(ProtoReader *reader, ProtoField *field)
{
    if (reader->at == reader->end)
        return false;
    uint64_t tag = proto_varint(reader);
    *field = (ProtoField){.number = (uint32_t)(tag >> 3), .type = (ProtoType)(tag & 7)};
    if (field->type == PROTO_VARINT) {
        field->value = proto_varint(reader);
        return !reader->failed;
    }
    if (field->type == PROTO_BYTES) {
        uint64_t size = proto_varint(reader);
        if (UNLIKELY(reader->failed || size > (size_t)(reader->end - reader->at)))
            return proto_fail(reader);
        field->bytes = (Bytes){reader->at, size};
        reader->at += size;
        return true;
    }
    if (field->type == PROTO_FIXED64 || field->type == PROTO_FIXED32)
        return proto_fixed(reader, field->type == PROTO_FIXED64 ? 8 : 4, &field->value);
    return proto_fail(reader);
}

/* The last field with this number, as protobuf takes it; all zeros if there is none. */
static inline ProtoField proto_find(Bytes message, uint32_t number)
{
    ProtoField found = {0};
    ProtoReader reader = proto_reader(message);
    for (ProtoField field; proto_next(&reader, &field);)
        if (field.number == number)
            found = field;
    return found;
}

static inline int64_t proto_zigzag(uint64_t value)
{
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

/* A double or a float. */
static inline double proto_real(const ProtoField *field)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } real = {.bits = field->value};
    return field->type == PROTO_FIXED32 ? (double)real.narrow : real.wide;
}

/* The numbers of one occurrence of a repeated field, packed or not:
 *     for (ProtoList list = proto_list(&field, PROTO_VARINT); proto_list_next(&list, &value);) */
typedef struct {
    ProtoReader packed;
    ProtoType item_type;
    bool has_single;
    uint64_t single;
} ProtoList;

static inline ProtoList proto_list(const ProtoField *field, ProtoType item_type)
{
    return (ProtoList){proto_reader(field->bytes), item_type, field->type != PROTO_BYTES,
                       field->value};
}

static inline bool proto_list_next(ProtoList *list, uint64_t *value)
{
    if (list->packed.at == list->packed.end) {
        bool had_single = list->has_single;
        list->has_single = false;
        *value = list->single;
        return had_single;
    }
    if (list->item_type != PROTO_VARINT)
        return proto_fixed(&list->packed, list->item_type == PROTO_FIXED64 ? 8 : 4, value);
    *value = proto_varint(&list->packed);
    return !list->packed.failed;
}
