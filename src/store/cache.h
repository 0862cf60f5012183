/* Keeps the stores of recently opened recordings, so that a second open maps them instead of
 * reading again. The cache is disposable: any failure here only means reading the recording.
 *
 * Entries appear by renaming and are never changed, so any number of processes may share it.
 * It holds at most SONDE_CACHE_SIZE, and drops what was used longest ago. */
#pragma once

#include "codec/input.h"
#include "store/store.h"

#define CACHE_DEFAULT_SIZE (INT64_C(4) << 30)

/* Zero if the input is not a named file. The key covers the file's identity, times, size and
 * first bytes, and `version`, which must change whenever the importers or tables do. */
uint64_t cache_key(const Input *input, const char *version);

/* Fills an empty store. After a failure the store is fit only to be freed. */
bool cache_load(Arena *arena, uint64_t key, Store *store);
/* The store must be sealed. */
void cache_save(Arena *arena, uint64_t key, const Store *store);
