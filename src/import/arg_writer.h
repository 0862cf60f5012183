/* Gathers args under constant names, one by one or from a message by a list of its fields. It
 * interns each name anew, so it is not for the events that come by the million. */
#pragma once

#include "base/out.h"
#include "import/message.h"
#include "model/args.h"
#include "model/slices.h"

typedef enum {
    FORM_INT,
    FORM_UINT,
    FORM_ZIGZAG,
    FORM_BOOL,
    FORM_REAL,
    FORM_TEXT,
    FORM_HEX,
    FORM_WORD,
    FORM_MESSAGE,
} FieldForm;

/* An enum's names, with a space between them. A value without one stays a number. */
typedef struct {
    const char *prefix, *names;
    int64_t first;
} Words;

/* A list of these ends with zeros, and has fewer than ARG_WRITER_MAX_FIELDS. */
typedef struct NamedField {
    uint32_t number;
    const char *key;
    FieldForm form;
    bool is_repeated; /* Its keys are then "key[0]" and so on. If packed, it is of fixed32. */
    const struct NamedField *fields;
    const Words *words;
} NamedField;

enum { ARG_WRITER_MAX_FIELDS = 64 };

typedef struct {
    Arena *arena;
    Model *model;
    ArgList list;
    Out *key, *flat_key, *text;
} ArgWriter;

ArgWriter arg_writer_new(Arena *arena, Model *model);

/* Adds `value` under that key. */
void arg_writer_add(ArgWriter *writer, const char *key, Arg value);
void arg_writer_int(ArgWriter *writer, const char *key, int64_t value);
/* NO_STR adds nothing. */
void arg_writer_text(ArgWriter *writer, const char *key, StrId text);
/* Adds the listed fields that the message has. `prefix`, unless NULL, and a dot precede each key.
 */
void arg_writer_fields(ArgWriter *writer, const char *prefix, const NamedField *fields,
                       Bytes message);
/* The same for a message that has been read, or made from text. No field may repeat. */
void arg_writer_message(ArgWriter *writer, const NamedField *fields, const Message *message);

/* Interns the text, for a name or a value. */
PRINTF_LIKE(2) StrId arg_writer_format(ArgWriter *writer, const char *format, ...);
/* NO_STR if the value has no name. */
StrId arg_writer_word(ArgWriter *writer, const Words *words, int64_t value);

/* Each of these uses up what was added. */
ArgSetId arg_writer_take(ArgWriter *writer);
/* The event's args last until the next is added. */
SliceEvent arg_writer_slice(ArgWriter *writer, int64_t ts, RowId track, StrId name);
/* Adds a row of model/listings.h. `ts` may be CELL_NULL, and `details` NO_ROW. */
void arg_writer_list(ArgWriter *writer, const char *kind, int64_t ts, ArgSetId details);
