/* A store as one file, laid out as it is in memory so that it can be mapped and used in place.
 * Only the build that wrote a file can read it: the key must cover the tables' declarations. */
#pragma once

#include "base/error.h"
#include "store/store.h"

/* The size of its blocks, which are nearly all of a large file. */
uint64_t store_file_size(const Store *store);

/* The store must be sealed. */
bool store_file_write(Arena *arena, const Store *store, uint64_t key, const char *path, Error *err);

/* Fills an empty store, after checking every byte of the file. The store may be changed
 * afterwards; the file never is. On failure the store is fit only to be freed. */
bool store_file_read(Arena *arena, Store *store, uint64_t key, const char *path, Error *err);
