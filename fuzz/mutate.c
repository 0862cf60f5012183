/* Mutations that libFuzzer's own seldom make: extreme numbers, and changes inside protobuf
 * messages that keep the enclosing lengths right. */
#include <ctype.h>

#include "base/hash.h"
#include "base/vec.h"
#include "codec/proto_writer.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

enum { DEEPEST_MESSAGE = 12, SMALL_NUMBERS = 128, ROOM_TO_GROW = 64 };

typedef struct {
    uint64_t state;
    Out *out;
} Mutator;

static uint64_t below(Mutator *mutator, uint64_t limit)
{
    return hash_u64(++mutator->state) % limit;
}

/* Near a limit of some integer type, or small. */
static uint64_t edge_number(Mutator *mutator)
{
    static const uint8_t BITS[] = {0, 8, 16, 31, 32, 62, 63, 63};
    if (below(mutator, 3) == 0)
        return below(mutator, SMALL_NUMBERS);
    return (UINT64_C(1) << BITS[below(mutator, COUNT_OF(BITS))]) + below(mutator, 4) - 2;
}

static void write_mutated(Mutator *mutator, Bytes bytes)
{
    uint8_t *room = out_reserve(mutator->out, bytes.len + ROOM_TO_GROW);
    if (bytes.len)
        memcpy(room, bytes.ptr, bytes.len);
    mutator->out->len += LLVMFuzzerMutate(room, bytes.len, bytes.len + ROOM_TO_GROW);
}

static bool replace_decimal(Mutator *mutator, Bytes text)
{
    /* Beside the integers' limits, those of seconds and microseconds as nanoseconds. */
    static const char *const REALS[] = {"1e308",      "-1e308",           "1e-320",     "0.5",
                                        "9223372036", "9223372036854775", "-9223372036"};
    size_t start = below(mutator, text.len + 1);
    while (start < text.len && !isdigit(text.ptr[start]))
        start++;
    size_t end = start;
    while (end < text.len && isdigit(text.ptr[end]))
        end++;
    if (start == end)
        return false;
    while (start && isdigit(text.ptr[start - 1]))
        start--;
    out_bytes(mutator->out, bytes_take(text, start));
    if (below(mutator, 4) == 0)
        out_text(mutator->out, REALS[below(mutator, COUNT_OF(REALS))]);
    else
        out_int(mutator->out, (int64_t)edge_number(mutator));
    out_bytes(mutator->out, bytes_skip(text, end));
    return true;
}

static bool replace_word(Mutator *mutator, Bytes data)
{
    uint64_t number = edge_number(mutator);
    size_t width = below(mutator, 2) ? sizeof(uint64_t) : sizeof(uint32_t);
    if (data.len < width)
        return false;
    size_t at = below(mutator, data.len - width + 1);
    if (below(mutator, 2))
        at -= at % width;
    else if (below(mutator, 2))
        number = __builtin_bswap64(number) >> (8 * (sizeof number - width));
    out_bytes(mutator->out, data);
    memcpy(mutator->out->data + at, &number, width);
    return true;
}

/* Zero if it is no message. */
static size_t count_fields(Bytes message)
{
    size_t count = 0;
    ProtoReader reader = proto_reader(message);
    for (ProtoField field; proto_next(&reader, &field) && field.number;)
        count++;
    return reader.failed || reader.at != reader.end ? 0 : count;
}

static void write_field(Out *out, const ProtoField *field)
{
    if (field->type == PROTO_BYTES)
        proto_put_bytes(out, field->number, field->bytes);
    else if (field->type == PROTO_FIXED64)
        proto_put_fixed64(out, field->number, field->value);
    else if (field->type == PROTO_FIXED32)
        proto_put_fixed32(out, field->number, (uint32_t)field->value);
    else
        proto_put_int(out, field->number, (int64_t)field->value);
}

static bool change_message(Mutator *mutator, Bytes message, int depth);

static void change_contents(Mutator *mutator, ProtoField field, int depth)
{
    if (field.type != PROTO_BYTES) {
        field.value = below(mutator, 4) ? edge_number(mutator) : field.value ^ below(mutator, 4);
        write_field(mutator->out, &field);
        return;
    }
    size_t start = proto_begin(mutator->out, field.number);
    bool is_changed = depth < DEEPEST_MESSAGE && change_message(mutator, field.bytes, depth + 1);
    if (!is_changed && (below(mutator, 2) || !replace_decimal(mutator, field.bytes)))
        write_mutated(mutator, field.bytes);
    proto_end(mutator->out, start);
}

static void change_field(Mutator *mutator, ProtoField field, int depth)
{
    enum { DROP, REPEAT, RENUMBER, ADD_NUMBER, ADD_VARIANT, CHOICES = 16, USUAL_FIELDS = 24 };
    uint64_t choice = below(mutator, CHOICES);
    if (choice == DROP)
        return;
    if (choice <= ADD_VARIANT)
        write_field(mutator->out, &field);
    if (choice == RENUMBER || choice == ADD_NUMBER)
        field.number = 1 + (uint32_t)below(mutator, below(mutator, 2) ? USUAL_FIELDS : 512);
    if (choice == ADD_NUMBER)
        field.type = PROTO_VARINT;
    if (choice == REPEAT || choice == RENUMBER)
        write_field(mutator->out, &field);
    else
        change_contents(mutator, field, depth);
}

static bool change_message(Mutator *mutator, Bytes message, int depth)
{
    size_t count = count_fields(message);
    if (count == 0)
        return false;
    size_t chosen = below(mutator, count);
    ProtoReader reader = proto_reader(message);
    ProtoField field;
    for (size_t i = 0; i < chosen; i++)
        proto_next(&reader, &field);
    out_bytes(mutator->out, bytes_take(message, (size_t)(reader.at - message.ptr)));
    if (proto_next(&reader, &field))
        change_field(mutator, field, depth);
    out_bytes(mutator->out, bytes_skip(message, (size_t)(reader.at - message.ptr)));
    return true;
}

static bool change(Mutator *mutator, Bytes data)
{
    if (below(mutator, 8) && change_message(mutator, data, 0))
        return true;
    if (below(mutator, 4))
        return false;
    bool is_text = bytes_find_byte(data, 0) == BYTES_NOT_FOUND;
    return is_text || below(mutator, 4) == 0 ? replace_decimal(mutator, data)
                                             : replace_word(mutator, data);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    Arena *arena = arena_new(NULL);
    Mutator mutator = {hash_u64(seed), out_to_memory(arena)};
    if (change(&mutator, (Bytes){data, size}) && mutator.out->len && mutator.out->len <= most) {
        size = mutator.out->len;
        memcpy(data, mutator.out->data, size);
    } else {
        size = LLVMFuzzerMutate(data, size, most);
    }
    arena_free(arena);
    return size;
}
