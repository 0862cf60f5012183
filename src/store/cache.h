/* Keeps the stores of recently opened recordings, so that a second open maps them instead of
 * reading again. The cache is disposable: any failure here only means reading the recording.
 *
 * Entries appear by renaming and are never changed, so any number of processes may share it.
 * It holds at most SONDE_CACHE_SIZE, and drops what was used longest ago. */
#pragma once

#include "codec/input.h"
#include "store/store_file.h"

#define CACHE_DEFAULT_SIZE (INT64_C(4) << 30)

/* Zero if the input is not a named file. The key covers the file's identity, times, size and
 * first bytes, and `version`, which must change whenever the importers or tables do. */
uint64_t cache_key(const Input *input, const char *version);

/* Fills an empty store, as store_file_read does. */
bool cache_load(Arena *arena, uint64_t key, Store *store, StoreRepair repair);
/* The store must be sealed. Call cache_trim afterwards. False if it was not saved. */
bool cache_save(Arena *arena, uint64_t key, const Store *store);
/* Drops entries until the rest fit, and that of `key` last. */
void cache_trim(Arena *arena, uint64_t key);
