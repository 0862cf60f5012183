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
void event_args_add(EventArgs *args, const char *key, Arg value);
/* A DebugAnnotation, under "debug.". */
void event_args_add_annotation(EventArgs *args, const Sequence *sequence,
                               const EventPart *annotation);
/* Those fields of a message that the schema knows and `is_wanted` accepts, under their names. */
void event_args_add_fields(EventArgs *args, const Sequence *sequence, const SchemaType *type,
                           Bytes message, bool (*is_wanted)(uint32_t field));
/* A SourceLocation, under `prefix`. An interned one has all three args, even for fields it lacks.
 */
void event_args_add_location(EventArgs *args, const char *prefix, Bytes location, bool is_interned);

/* The args of a slice whose end has some too. Those win, except that an annotation's array goes on
 * where the beginning's stopped. It uses `list`. */
ArgSetId event_args_join(EventArgs *args, ArgSetId begun, ArgSetId ended);
