/* Flattens a track event's debug annotations and typed fields into args, with keys such as
 * "debug.items[2].name". */
#pragma once

#include "base/out.h"
#include "import/perfetto/proto_schema.h"
#include "import/perfetto/sequence.h"
#include "import/perfetto/track_event/event_fields.h"
#include "model/args.h"

/* Values that lie deeper, or under a longer key, are left out and counted. */
enum { EVENT_ARGS_MAX_DEPTH = 64, EVENT_ARGS_MAX_KEY = 1024 };

typedef struct {
    Arena *arena;
    Model *model;
    /* NULL while the trace may still describe more types. A typed value then sets `needs_schema`
     * instead of being read. */
    ProtoSchema *schema;
    bool needs_schema;
    ArgList list; /* The result. The caller empties it. */

    const Sequence *sequence;
    Out *key, *flat_key;
    size_t depth;
} EventArgs;

EventArgs event_args_new(Arena *arena, Model *model);

/* Each appends to `list`. */
/* One field of a TrackEvent, if it is among EVENT_ARG_FIELDS. */
void event_args_add_field(EventArgs *args, const Sequence *sequence, const ProtoField *field);
/* Those fields of a message that the schema knows and `is_wanted` accepts, under their names. */
void event_args_add_fields(EventArgs *args, const Sequence *sequence, const SchemaType *type,
                           Bytes message, bool (*is_wanted)(uint32_t field));

/* The key of an event's own annotation. NO_STR if the name is unknown or too long. */
StrId event_args_key_of_name(EventArgs *args, Bytes name);
StrId event_args_key_of_iid(EventArgs *args, const Sequence *sequence, uint64_t iid);

/* `field` is one of an annotation's scalars. For a text, `value` is the index of its StrId. */
static inline Arg event_args_scalar(StrId key, uint32_t field, uint64_t value)
{
    static const uint8_t types[] = {
        [ANNOTATION_BOOL] = ARG_BOOL,      [ANNOTATION_UINT] = ARG_UINT,
        [ANNOTATION_INT] = ARG_INT,        [ANNOTATION_REAL] = ARG_REAL,
        [ANNOTATION_TEXT] = ARG_TEXT,      [ANNOTATION_TEXT_IID] = ARG_TEXT,
        [ANNOTATION_POINTER] = ARG_POINTER};
    return arg_of_bits(key, (ArgType)types[field],
                       field == ANNOTATION_BOOL ? value != 0 : (int64_t)value);
}

/* The args of a slice whose end has some too. Those win, except that an annotation's array goes on
 * where the beginning's stopped. It uses `list`. */
ArgSetId event_args_join(EventArgs *args, ArgSetId begun, ArgSetId ended);
