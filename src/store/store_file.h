/* A store as one file, laid out as it is in memory so that it can be mapped and used in place.
 * Only the build that wrote a file can read it: the key must cover the tables' declarations. */
#pragma once

#include "base/error.h"
#include "store/store.h"

/* The size of its blocks, which are nearly all of a large file. */
uint64_t store_file_size(const Store *store);

/* The store must be sealed. */
bool store_file_write(Arena *arena, const Store *store, uint64_t key, const char *path, Error *err);

/* Makes the same store again from what it was first made of, in `arena`. NULL on failure. It is
 * called in the middle of reading a cell, on any thread, but on one at a time. */
typedef struct {
    const Store *(*remake)(void *context, Arena *arena, Error *err);
    void *context;
} StoreRepair;

/* Fills an empty store, after checking the strings and the blocks' descriptions. On failure the
 * store is fit only to be freed. It may be changed afterwards; the file never is.
 *
 * A block's cells are checked when they are first read. Damaged ones are taken from `repair`
 * instead, and if that fails too, the read fails as allocation does: see base/guard.h. */
bool store_file_read(Arena *arena, Store *store, uint64_t key, const char *path, StoreRepair repair,
                     Error *err);
