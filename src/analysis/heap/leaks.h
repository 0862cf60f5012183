/* Objects that Android is done with but that something still holds, grouped by the path that holds
 * them. Nothing here comes from an object's contents. Objects are rows of heap_graph_object. */
#pragma once

#include "analysis/heap/lifetimes.h"
#include "analysis/heap/paths.h"
#include "codec/document.h"

typedef struct {
    PathStep step;
    int64_t retained_bytes;
    Life life;
    const char *reason; /* May be NULL. */
    bool is_suspect;
} LeakStep;

typedef struct {
    RowId object;
    LeakKind kind;
    int64_t retained_bytes;
    RowId part_of; /* The leaked object that it comes with, or NO_ROW if it is one itself. */
} LeakedObject;

typedef struct Leak {
    LeakedObject largest;
    uint32_t count; /* Without the objects that are part of another. */
    int64_t retained_bytes;
    VEC(LeakedObject) objects; /* Those `count`, and then their parts. */

    VEC(LeakStep) path; /* To the largest. */
    RowId suspect;      /* A row of heap_graph_reference; NO_ROW if the object itself is a root. */
    const char *doubt;  /* Why it is only likely, or NULL if it is certain. */
    const char *advice;
    bool is_framework;   /* None of the references that could be at fault is the app's. */
    bool has_other_path; /* Clearing the suspect will not be enough. */
} Leak;

typedef struct {
    VEC(Leak) all; /* Largest first. */
    uint32_t certain_objects, likely_objects;
    bool was_tested;   /* The dump has classes whose objects' lives are known to end. */
    const char *limit; /* What this dump cannot show, as a constant sentence, or NULL. */
} Leaks;

extern const Derivation java_leaks;

/* `dump` is a row of heap_dump that has objects. The result belongs to the model. */
const Leaks *leaks_of(const Model *model, RowId dump);

/* For qsort: the largest first. */
int leak_compare(const void *left, const void *right);

/* Null in place of a zero that would only mean that the dump cannot tell. */
static inline Value leaks_certain_count(const Leaks *leaks)
{
    return leaks->limit && leaks->certain_objects == 0 ? value_null()
                                                       : value_int(leaks->certain_objects);
}

/* For people and programs; see leak_text.c. */

const char *leak_kind_name(LeakKind kind);
/* "yes", "no", "probably not" or "unknown" */
const char *leak_should_live(Life life);
/* The field with its class and package, or NULL. */
Value leak_suspect(const Model *model, const Leak *leak);
/* "Leak: 2 MainActivity, retaining 1.2 MiB, held by Bus.listeners" */
const char *leak_title(Arena *arena, const Model *model, const Leak *leak);
void leak_add_notes(Arena *arena, const Model *model, const Leak *leak, StringList *notes);

enum { LEAK_STEP_COLUMN_COUNT = PATH_COLUMN_COUNT + 3 };
extern const RowColumn leak_step_columns[LEAK_STEP_COLUMN_COUNT];
void leak_step_values(Arena *arena, const Model *model, const LeakStep *step,
                      Value values[LEAK_STEP_COLUMN_COUNT]);
/* Its path, notes and advice. */
void leak_describe(Arena *arena, const Model *model, const Leak *leak, Section *section);
void leak_write_json(Arena *arena, const Model *model, const Leak *leak, JsonWriter *json,
                     const char *key);
