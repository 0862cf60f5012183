/* Whether an object should still be alive, from what Android and its libraries record in it.
 * Objects go by their rows of heap_graph_object. */
#pragma once

#include "analysis/heap/field_roles.h"
#include "model/derived.h"

typedef enum { LIFE_UNKNOWN, LIFE_ALIVE, LIFE_LIKELY_OVER, LIFE_OVER } Life;

/* The most telling first. LEAK_NONE is for an object that is never reported by itself. */
typedef enum {
    LEAK_NONE,
    LEAK_ACTIVITY,
    LEAK_SERVICE,
    LEAK_FRAGMENT,
    LEAK_VIEW_MODEL,
    LEAK_WATCHED,
    LEAK_VIEW,
} LeakKind;

typedef struct {
    Life life;
    LeakKind kind;
    const char *reason; /* A constant such as "destroyed"; NULL for LIFE_UNKNOWN. */
    bool is_spare;      /* A detached View, which the framework may be keeping for reuse. */
    bool is_confirmed;  /* LeakCanary waited for it to go, and it did not. */
} Lifetime;

typedef struct Lifetimes Lifetimes;

/* What lifetimes_new asks for. It is the same for every dump. */
extern const Derivation lifetimes_of_classes;

Lifetimes *lifetimes_new(Arena *arena, const FieldRoles *roles, RowId dump);
Lifetime lifetime_of(const Lifetimes *lifetimes, RowId object);

typedef VEC(RowId) HeapObjects;

/* The reachable objects whose life is over, or likely so, and that have a kind. */
HeapObjects lifetimes_ended(Arena *arena, const Lifetimes *lifetimes);
/* Whether the dump has any class whose objects' lives are known to end. */
bool lifetimes_are_known(const Lifetimes *lifetimes);
/* Whether it has Fragments or ViewModels that lack the fields which tell their state. */
bool lifetimes_are_hidden(const Lifetimes *lifetimes);
/* Whether an attached Fragment has given up its View. */
bool lifetimes_lost_view(const Lifetimes *lifetimes, RowId object);
