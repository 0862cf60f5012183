#include "import/arg_writer.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "model/listings.h"

ArgWriter arg_writer_new(Arena *arena, Model *model)
{
    return (ArgWriter){.arena = arena,
                       .model = model,
                       .key = out_to_memory(arena),
                       .flat_key = out_to_memory(arena),
                       .text = out_to_memory(arena)};
}

void arg_writer_add(ArgWriter *writer, const char *key, Arg value)
{
    value.key = model_intern_cstring(writer->model, key);
    VEC_PUSH(writer->arena, &writer->list, value);
}

void arg_writer_int(ArgWriter *writer, const char *key, int64_t value)
{
    arg_writer_add(writer, key, arg_int(NO_STR, value));
}

void arg_writer_text(ArgWriter *writer, const char *key, StrId text)
{
    if (text.index)
        arg_writer_add(writer, key, arg_text(NO_STR, text));
}

StrId arg_writer_format(ArgWriter *writer, const char *format, ...)
{
    enum { LONGEST = 1024 };
    char text[LONGEST];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return model_intern_cstring(writer->model, text);
}

StrId arg_writer_word(ArgWriter *writer, const Words *words, int64_t value)
{
    Bytes rest = bytes_of(words->names), name = {0};
    for (int64_t at = words->first; at <= value && (at == words->first || name.len); at++)
        name = bytes_cut_word(&rest);
    return name.len ? arg_writer_format(writer, "%s%.*s", words->prefix ? words->prefix : "",
                                        BYTES_ARG(name))
                    : NO_STR;
}

static Arg value_of(ArgWriter *writer, const NamedField *named, const ProtoField *field)
{
    StrId word;
    switch (named->form) {
    case FORM_UINT:
        return (Arg){.type = ARG_UINT, .integer = (int64_t)field->value};
    case FORM_ZIGZAG:
        return arg_int(NO_STR, proto_zigzag(field->value));
    case FORM_BOOL:
        return arg_bool(NO_STR, field->value != 0);
    case FORM_REAL:
        return isnan(proto_real(field)) ? (Arg){.type = ARG_NULL}
                                        : arg_real(NO_STR, proto_real(field));
    case FORM_TEXT:
        return arg_text(NO_STR, model_intern(writer->model, field->bytes));
    case FORM_HEX:
        writer->text->len = 0;
        for (size_t i = 0; i < field->bytes.len; i++)
            out_printf(writer->text, "%02x", field->bytes.ptr[i]);
        return arg_text(NO_STR, model_intern(writer->model, out_contents(writer->text)));
    case FORM_WORD:
        word = arg_writer_word(writer, named->words, (int64_t)field->value);
        return word.index ? arg_text(NO_STR, word) : arg_int(NO_STR, (int64_t)field->value);
    default:
        return arg_int(NO_STR, (int64_t)field->value);
    }
}

static void add_fields(ArgWriter *writer, const NamedField *fields, Bytes message);

/* The lists of fields are constants, which bounds the depth. */
// NOLINTNEXTLINE(misc-no-recursion)
static void add_field(ArgWriter *writer, const NamedField *named, const ProtoField *field,
                      uint32_t index)
{
    size_t key_len = writer->key->len, flat_len = writer->flat_key->len;
    out_printf(writer->key, "%s%s", key_len ? "." : "", named->key);
    out_printf(writer->flat_key, "%s%s", flat_len ? "." : "", named->key);
    if (named->is_repeated)
        out_printf(writer->key, "[%u]", index);
    if (named->form == FORM_MESSAGE) {
        add_fields(writer, named->fields, field->bytes);
    } else {
        Arg arg = value_of(writer, named, field);
        arg.key = model_intern(writer->model, out_contents(writer->key));
        arg.flat_key = model_intern(writer->model, out_contents(writer->flat_key));
        VEC_PUSH(writer->arena, &writer->list, arg);
    }
    writer->key->len = key_len;
    writer->flat_key->len = flat_len;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void add_fields(ArgWriter *writer, const NamedField *fields, Bytes message)
{
    uint32_t counts[ARG_WRITER_MAX_FIELDS] = {0};
    ProtoReader reader = proto_reader(message);
    for (ProtoField field; proto_next(&reader, &field);) {
        const NamedField *named = fields;
        while (named->key && named->number != field.number)
            named++;
        assert(named - fields < ARG_WRITER_MAX_FIELDS);
        uint32_t *count = &counts[named - fields];
        if (named->is_repeated && named->form == FORM_UINT) {
            ProtoField item = {0};
            for (ProtoList list = proto_list(&field, PROTO_FIXED32);
                 proto_list_next(&list, &item.value);)
                add_field(writer, named, &item, (*count)++);
        } else if (named->key) {
            add_field(writer, named, &field, (*count)++);
        }
    }
}

void arg_writer_fields(ArgWriter *writer, const char *prefix, const NamedField *fields,
                       Bytes message)
{
    out_bytes(writer->key, bytes_of(prefix));
    out_bytes(writer->flat_key, bytes_of(prefix));
    add_fields(writer, fields, message);
    writer->key->len = writer->flat_key->len = 0;
}

void arg_writer_message(ArgWriter *writer, const NamedField *fields, const Message *message)
{
    for (const NamedField *named = fields; named->key; named++) {
        ProtoField field = {.value = message_uint(message, named->number),
                            .bytes = message_bytes(message, named->number)};
        if (message_has(message, named->number))
            arg_writer_add(writer, named->key, value_of(writer, named, &field));
    }
}

ArgSetId arg_writer_take(ArgWriter *writer)
{
    ArgSetId set = args_store(writer->model, writer->list.items, writer->list.len);
    writer->list.len = 0;
    return set;
}

SliceEvent arg_writer_slice(ArgWriter *writer, int64_t ts, RowId track, StrId name)
{
    SliceEvent slice = {.ts = ts,
                        .track = track,
                        .name = name,
                        .args = writer->list.items,
                        .arg_count = writer->list.len};
    writer->list.len = 0;
    return slice;
}

void arg_writer_list(ArgWriter *writer, const char *kind, int64_t ts, ArgSetId details)
{
    ListingRow row = {.kind = model_intern_cstring(writer->model, kind),
                      .ts = ts,
                      .arg_set_id = arg_writer_take(writer),
                      .details_id = details};
    listing_append(writer->model, &row);
}
