/* A small protobuf message with its fields looked up by number. Only numbers below
 * MESSAGE_FIELD_LIMIT are kept, and of a repeated field the last; walk others with codec/proto.h.
 * An absent field, or one of the wrong wire type, reads as zero or empty. */
#pragma once

#include "codec/proto.h"
#include "model/model.h"

enum { MESSAGE_FIELD_LIMIT = 32 };

typedef struct {
    uint32_t has_number, has_bytes;       /* A bit for each field. */
    uint64_t values[MESSAGE_FIELD_LIMIT]; /* The number, or the length of the bytes. */
    const uint8_t *starts[MESSAGE_FIELD_LIMIT];
} Message;

/* Borrows from `bytes`. */
void message_read(Message *message, Bytes bytes);

/* These make a message of fields that were read from something else. Each is set at most once. */
static inline void message_clear(Message *message)
{
    message->has_number = message->has_bytes = 0;
}

static inline void message_set_uint(Message *message, uint32_t number, uint64_t value)
{
    message->values[number] = value;
    message->has_number |= UINT32_C(1) << number;
}

static inline void message_set_bytes(Message *message, uint32_t number, Bytes value)
{
    message->values[number] = value.len;
    message->starts[number] = value.ptr;
    message->has_bytes |= UINT32_C(1) << number;
}

static inline bool message_has(const Message *message, uint32_t number)
{
    return (message->has_number | message->has_bytes) >> number & 1;
}

static inline uint64_t message_uint(const Message *message, uint32_t number)
{
    return message->has_number >> number & 1 ? message->values[number] : 0;
}

static inline int64_t message_int(const Message *message, uint32_t number)
{
    return (int64_t)message_uint(message, number);
}

/* Also for pids and tids, which some writers sign-extend and others do not. */
static inline uint32_t message_u32(const Message *message, uint32_t number)
{
    return (uint32_t)message_uint(message, number);
}

static inline int32_t message_i32(const Message *message, uint32_t number)
{
    return (int32_t)message_uint(message, number);
}

static inline double message_float(const Message *message, uint32_t number)
{
    return proto_real(&(ProtoField){.type = PROTO_FIXED32, .value = message_uint(message, number)});
}

static inline double message_double(const Message *message, uint32_t number)
{
    return proto_real(&(ProtoField){.type = PROTO_FIXED64, .value = message_uint(message, number)});
}

static inline Bytes message_bytes(const Message *message, uint32_t number)
{
    if (message->has_bytes >> number & 1)
        return (Bytes){message->starts[number], message->values[number]};
    return (Bytes){0};
}

/* NO_STR if it is absent or empty. */
static inline StrId message_text(Model *model, const Message *message, uint32_t number)
{
    Bytes text = message_bytes(message, number);
    return text.len ? model_intern(model, text) : NO_STR;
}

/* The name of an enum's value. The first name also stands for values past the last. */
static inline StrId message_name(Model *model, uint64_t value, const char *const *names,
                                 size_t count)
{
    return model_intern_cstring(model, names[value < count ? value : 0]);
}

/* Moves to the next occurrence of a repeated string or message:
 *     for (ProtoReader all = proto_reader(parent); message_next_bytes(&all, ITEM, &item);) */
bool message_next_bytes(ProtoReader *reader, uint32_t number, Bytes *bytes);
bool message_next(ProtoReader *reader, uint32_t number, Message *message);

/* Walks every value of a repeated integer, packed or not:
 *     for (MessageInts ids = message_ints(parent, IDS); message_next_int(&ids, &id);) */
typedef struct {
    ProtoReader fields;
    ProtoList list;
    uint32_t number;
    ProtoType item_type; /* Varints, unless this is changed before the first. */
} MessageInts;

static inline MessageInts message_ints(Bytes bytes, uint32_t number)
{
    return (MessageInts){.fields = proto_reader(bytes), .number = number};
}

bool message_next_int(MessageInts *ints, uint64_t *value);
