/* Everything known about one recording: tables, the strings they refer to, and packed blobs. */
#pragma once

#include "store/table.h"

typedef struct Store {
    StrPool *strings;
    StrPool *blobs;
    Table *tables;
    size_t table_count;
    const struct Store *base;          /* Its tables may be forks of this one's. May be NULL. */
    size_t saved_strings, saved_blobs; /* The pools' id limits at store_note_saved. */
} Store;

/* An empty table for each spec, in order. It all lives as long as `arena`. */
Store store_new(Arena *arena, const TableSpec *const *specs, size_t spec_count);
void store_seal(Store *store);

/* Notes that the store, which must be sealed, is now the same as its file. */
void store_note_saved(Store *store);
/* A hash of all that has changed since. Takes time in proportion to the tables that did. */
uint64_t store_hash_changes(const Store *store);
