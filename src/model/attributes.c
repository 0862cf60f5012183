#include "model/attributes.h"

#include <stdio.h>

#include "codec/proto_writer.h"
#include "model/notes.h"
#include "model/schema_core.h"

enum { ATTRIBUTES_ENTRY = 1 };
enum { ENTRY_KEY = 1, ENTRY_INT = 2, ENTRY_TEXT = 3 };
/* Setting metadata searches all of it, so a trace cannot be allowed to add any amount. */
enum { MOST_METADATA_ROWS = 4096 };
#define COMMENT_START "sonde-attributes "

typedef struct {
    char text[256];
} MetadataName;

static MetadataName name_of(Bytes key)
{
    MetadataName name;
    snprintf(name.text, sizeof name.text, "trace_attribute.%.*s", BYTES_ARG(key));
    return name;
}

void attributes_put_int(Out *message, const char *key, int64_t value)
{
    size_t entry = proto_begin(message, ATTRIBUTES_ENTRY);
    proto_put_text(message, ENTRY_KEY, key);
    proto_put_int(message, ENTRY_INT, value);
    proto_end(message, entry);
}

void attributes_put_text(Out *message, const char *key, const char *value)
{
    size_t entry = proto_begin(message, ATTRIBUTES_ENTRY);
    proto_put_text(message, ENTRY_KEY, key);
    proto_put_text(message, ENTRY_TEXT, value);
    proto_end(message, entry);
}

void attributes_read(Model *model, Bytes message)
{
    ProtoReader reader = proto_reader(message);
    for (ProtoField entry;
         metadata_row_count(model) < MOST_METADATA_ROWS && proto_next(&reader, &entry);) {
        Bytes key = proto_find(entry.bytes, ENTRY_KEY).bytes;
        if (entry.number != ATTRIBUTES_ENTRY || key.len == 0)
            continue;
        ProtoField number = proto_find(entry.bytes, ENTRY_INT);
        ProtoField text = proto_find(entry.bytes, ENTRY_TEXT);
        if (number.number)
            notes_set_int(model, name_of(key).text, (int64_t)number.value);
        else if (text.type == PROTO_BYTES)
            notes_set_text(model, name_of(key).text, text.bytes);
        if (bytes_is(key, ATTRIBUTE_TARGET) && text.bytes.len)
            notes_set_text(model, METADATA_TARGET, text.bytes);
    }
}

Bytes attributes_comment(Arena *arena, Bytes message)
{
    if (message.len == 0)
        return (Bytes){0};
    Out *comment = out_to_memory(arena);
    out_text(comment, COMMENT_START);
    out_hex(comment, message);
    return out_contents(comment);
}

void attributes_read_comment(Model *model, Bytes comment)
{
    bytes_eat(&comment, "# ");
    if (!bytes_eat(&comment, COMMENT_START))
        return;
    Arena *scratch = arena_new(model->arena);
    Out *message = out_to_memory(scratch);
    for (uint64_t byte; bytes_to_hex(bytes_take(comment, 2), &byte);
         comment = bytes_skip(comment, 2))
        out_byte(message, (uint8_t)byte);
    attributes_read(model, out_contents(message));
    arena_free(scratch);
}

int64_t attributes_int(const Model *model, const char *key, int64_t fallback)
{
    return notes_int(model, name_of(bytes_of(key)).text, fallback);
}

Bytes attributes_text(const Model *model, const char *key)
{
    return notes_text(model, name_of(bytes_of(key)).text);
}
