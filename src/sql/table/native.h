/* The tables that C code supplies: the model's, `args`, functions over slices and flows, what
 * analyses derive, and `sonde_reference`. Each has a number below native_count(). */
#pragma once

#include "sql/table/relation.h"

typedef struct {
    const char *name;
    const char *module; /* NULL if it belongs to none. */
    bool is_recorded;   /* It holds data of the recording's own, and takes no argument. */
} NativeTable;

size_t native_count(void);
NativeTable native_describe(size_t number);
/* SIZE_MAX if there is none. */
size_t native_find(const char *name);
/* It has its fields, but loads nothing until read. `name`, unless NULL, replaces its own. */
Relation *native_new(SqlEngine *engine, size_t number, const char *name);

/* Each gives a new relation its fields and its way to load. */
void native_set_up_args(Relation *relation);
void native_set_up_reference(Relation *relation);
