/* For each object, the path to it that the app's developer can best break. That is not the
 * shortest: the app's fields come before the framework's, and static fields before thread-local
 * values, native code and local variables. A path starts at a root or at a class, and no weak or
 * soft reference is on it. Objects go by their rows of heap_graph_object. */
#pragma once

#include "analysis/heap/field_roles.h"
#include "analysis/heap/paths.h"

typedef enum {
    START_NONE,
    START_CLASS,
    START_THREAD,
    START_NATIVE, /* Native code holds it, as it does a binder that another process has. */
    START_LOCAL,  /* A running method or a debugger holds it, perhaps only for a moment. */
} StartKind;

typedef enum { HOLDER_ORDINARY, HOLDER_WANTED, HOLDER_AVOIDED } HolderMark;

typedef struct {
    const Model *model;
    RowId first;
    uint32_t *costs;
    RowId *references;
    VEC(RowId) order; /* The marked objects that were reached, or else all; holders first. */
} Holders;

/* `marks` gives some objects a HolderMark. The search ends once it has reached all of those, and
 * goes through an avoided one only where there is no other way. With NULL it reaches everything. */
Holders holders_find(Arena *arena, const FieldRoles *roles, RowId dump, const IntMap *marks);

/* The row of heap_graph_reference that holds it, or NO_ROW where its path starts. */
static inline RowId holders_reference(const Holders *holders, RowId object)
{
    return holders->references[object - holders->first];
}
/* The object that holds it, or NO_ROW. */
RowId holders_owner(const Holders *holders, RowId object);
/* With a step for every object. */
HeapPath holders_path(Arena *arena, const Holders *holders, RowId object);

StartKind holders_start_kind(const Model *model, RowId object);
