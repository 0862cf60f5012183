/* Everything known about one recording: tables, the strings they refer to, and packed blobs. */
#pragma once

#include "store/table.h"

typedef struct {
    StrPool *strings;
    StrPool *blobs;
    Table *tables;
    size_t table_count;
} Store;

/* An empty table for each spec, in order. It all lives as long as `arena`. */
Store store_new(Arena *arena, const TableSpec *const *specs, size_t spec_count);
void store_seal(Store *store);
