#include "import/message.h"

void message_read(Message *message, Bytes bytes)
{
    uint32_t has_number = 0, has_bytes = 0;
    ProtoReader reader = proto_reader(bytes);
    /* Otherwise the fields after a text would wait for a second miss. */
    __builtin_prefetch(reader.at + bytes.len / 2);
    __builtin_prefetch(reader.end);
    /* Most messages start with small numbers, and many hold nothing else. */
    while (reader.end - reader.at >= 2 && (*reader.at & 0x87) == PROTO_VARINT) {
        unsigned number = *reader.at++ >> 3;
        uint64_t value = proto_varint(&reader);
        message->values[number] = reader.failed ? message->values[number] : value;
        has_number |= (uint32_t)!reader.failed << number;
    }
    for (ProtoField field; proto_next(&reader, &field);) {
        if (UNLIKELY(field.number >= MESSAGE_FIELD_LIMIT))
            continue;
        uint32_t bit = UINT32_C(1) << field.number;
        if (field.type == PROTO_BYTES) {
            message->values[field.number] = field.bytes.len;
            message->starts[field.number] = field.bytes.ptr;
            has_bytes |= bit;
        } else {
            message->values[field.number] = field.value;
            has_number |= bit;
            has_bytes &= ~bit;
        }
    }
    message->has_number = has_number & ~has_bytes;
    message->has_bytes = has_bytes;
}

bool message_next_bytes(ProtoReader *reader, uint32_t number, Bytes *bytes)
{
    for (ProtoField field; proto_next(reader, &field);) {
        if (field.number == number && field.type == PROTO_BYTES) {
            *bytes = field.bytes;
            return true;
        }
    }
    return false;
}

bool message_next(ProtoReader *reader, uint32_t number, Message *message)
{
    Bytes bytes;
    if (!message_next_bytes(reader, number, &bytes))
        return false;
    message_read(message, bytes);
    return true;
}

bool message_next_int(MessageInts *ints, uint64_t *value)
{
    while (!proto_list_next(&ints->list, value)) {
        ProtoField field;
        if (!proto_next(&ints->fields, &field))
            return false;
        if (field.number == ints->number)
            ints->list = proto_list(&field, ints->item_type);
    }
    return true;
}
