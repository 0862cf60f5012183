/* Whose reference it is: the app's developer can clear only some of those on a path. */
#pragma once

#include "model/heap_graph.h"

typedef enum {
    FIELD_APP = 1,
    FIELD_CAPTURE,   /* The compiler's, in the app's inner class or lambda, such as this$0. */
    FIELD_CONTAINER, /* Inside an array, a collection or a string. Whoever holds that decides. */
    FIELD_FRAMEWORK, /* Of Android, Jetpack, or Java's or Kotlin's library. */
    FIELD_THREAD_LOCAL,
    FIELD_WEAK, /* It gives way to the collector, at the latest when memory is short. */
} FieldRole;

/* Remembers the role of each name. One thread at a time. */
typedef struct {
    const Model *model;
    uint8_t *by_name;
} FieldRoles;

FieldRoles field_roles_new(Arena *arena, const Model *model);
/* `reference` is a row of heap_graph_reference. */
FieldRole field_role(const FieldRoles *roles, RowId reference);

static inline bool field_is_apps(FieldRole role)
{
    return role == FIELD_APP || role == FIELD_CAPTURE;
}

/* "com.example.Cache.entries" gives "Cache.entries". */
Bytes field_short_name(Bytes field);
