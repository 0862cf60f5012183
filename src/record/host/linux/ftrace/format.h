/* The layout of an ftrace event, which differs between kernels and is read from its format file. */
#pragma once

#include "base/intmap.h"
#include "base/vec.h"

typedef enum {
    FIELD_ABSENT,
    FIELD_INTEGER,
    FIELD_TEXT,          /* char name[16], or with a size of zero all that follows. */
    FIELD_TEXT_AT,       /* Holds the offset and the length of text later in the record. */
    FIELD_TEXT_RELATIVE, /* The same, counted from the end of the field. */
    FIELD_TEXT_POINTER,  /* The address of one of the kernel's constant strings. */
} FieldKind;

typedef struct {
    Bytes name;
    FieldKind kind;
    uint32_t offset, size;
    bool is_signed;
} Field;

typedef struct {
    uint16_t id;       /* As its records start. Zero if the file gives none that they could hold. */
    VEC(Field) fields; /* Arrays of anything but characters are left out. */
} EventFormat;

/* Borrows `text`. */
EventFormat format_parse(Arena *arena, Bytes text);
/* All zeros, and so FIELD_ABSENT, if there is none. */
Field format_field(const EventFormat *format, const char *name);

/* From addresses to C strings, out of tracefs's printk_formats. */
IntMap format_parse_strings(Arena *arena, Bytes text);

/* A field that is absent, or lies outside the record, is zero or empty. */
int64_t field_integer(const Field *field, Bytes record);
Bytes field_text(const Field *field, Bytes record, const IntMap *strings);
