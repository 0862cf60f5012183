#include "record/host/linux/ftrace/format.h"

#include "record/host/linux/proc.h"

/* `declaration` is C, such as "char comm[16]", perhaps after __data_loc or __rel_loc. */
static FieldKind field_kind(Bytes declaration, uint32_t size)
{
    bool of_characters = bytes_contains(declaration, "char");
    if (bytes_starts_with(declaration, "__data_loc"))
        return of_characters ? FIELD_TEXT_AT : FIELD_ABSENT;
    if (bytes_starts_with(declaration, "__rel_loc"))
        return of_characters ? FIELD_TEXT_RELATIVE : FIELD_ABSENT;
    if (bytes_contains(declaration, "[") || size == 0)
        return bytes_starts_with(declaration, "char ") ? FIELD_TEXT : FIELD_ABSENT;
    if (bytes_contains(declaration, "char *"))
        return FIELD_TEXT_POINTER;
    return size <= sizeof(uint64_t) ? FIELD_INTEGER : FIELD_ABSENT;
}

static uint32_t cut_attribute(Bytes *line, const char *name)
{
    return (uint32_t)proc_number(proc_field(bytes_trim(bytes_cut(line, ';')), name), 0);
}

/* "char comm[16]; offset:8; size:16; signed:0;" */
static Field parse_field(Bytes line)
{
    Bytes declaration = bytes_trim(bytes_cut(&line, ';'));
    Field field = {0};
    field.offset = cut_attribute(&line, "offset");
    field.size = cut_attribute(&line, "size");
    field.is_signed = cut_attribute(&line, "signed");
    field.kind = field_kind(declaration, field.size);
    Bytes name = declaration;
    if (bytes_ends_with(name, "]"))
        name = bytes_take(name, bytes_find_last_byte(name, '['));
    field.name = bytes_skip(name, bytes_find_last_byte(name, ' ') + 1);
    return field;
}

EventFormat format_parse(Arena *arena, Bytes text)
{
    uint64_t id = (uint64_t)proc_number(proc_field(text, "ID"), 0);
    EventFormat format = {.id = id <= UINT16_MAX ? (uint16_t)id : 0};
    while (text.len) {
        Bytes line = bytes_trim(bytes_cut(&text, '\n'));
        if (!bytes_eat(&line, "field:"))
            continue;
        Field field = parse_field(line);
        if (field.kind != FIELD_ABSENT)
            VEC_PUSH(arena, &format.fields, field);
    }
    return format;
}

Field format_field(const EventFormat *format, const char *name)
{
    for (size_t i = 0; i < format->fields.len; i++)
        if (bytes_is(format->fields.items[i].name, name))
            return format->fields.items[i];
    return (Field){0};
}

/* 0xffffffff82a1b2c3 : "text" */
IntMap format_parse_strings(Arena *arena, Bytes text)
{
    IntMap strings = {0};
    while (text.len) {
        Bytes line = bytes_cut(&text, '\n');
        uint64_t address;
        if (!bytes_to_hex(bytes_cut_word(&line), &address))
            continue;
        bytes_cut(&line, '"');
        const char *string =
            arena_cstring(arena, bytes_take(line, bytes_find_last_byte(line, '"')));
        intmap_put(arena, &strings, address, (uintptr_t)string);
    }
    return strings;
}

int64_t field_integer(const Field *field, Bytes record)
{
    Bytes bytes = bytes_slice(record, field->offset, field->size);
    if (bytes.len == 0 || bytes.len != field->size || bytes.len > sizeof(uint64_t))
        return 0;
    uint64_t value = 0;
    memcpy(&value, bytes.ptr, bytes.len);
    uint64_t sign = field->is_signed ? UINT64_C(1) << (8 * bytes.len - 1) : 0;
    return (int64_t)((value ^ sign) - sign);
}

Bytes field_text(const Field *field, Bytes record, const IntMap *strings)
{
    Bytes text = {0};
    if (field->kind == FIELD_TEXT) {
        text = bytes_slice(record, field->offset, field->size ? field->size : record.len);
    } else if (field->kind == FIELD_TEXT_POINTER) {
        uint64_t address = (uint64_t)field_integer(field, record);
        text = bytes_of((const char *)(uintptr_t)intmap_get(strings, address, 0));
    } else if (field->kind == FIELD_TEXT_AT || field->kind == FIELD_TEXT_RELATIVE) {
        uint32_t place = (uint32_t)field_integer(field, record);
        size_t base = field->kind == FIELD_TEXT_RELATIVE ? field->offset + field->size : 0;
        text = bytes_slice(record, base + (uint16_t)place, place >> 16);
    }
    return bytes_take(text, bytes_find_byte(text, '\0'));
}
