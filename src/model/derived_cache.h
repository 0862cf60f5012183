/* Private to model/derived.c: a derived result as an entry of the cache. */
#pragma once

#include "model/derived.h"

/* Builds a result in `arena`. */
typedef bool (*DerivedBuilder)(const Model *model, const DerivedRequest *request, Arena *arena,
                               Derived *result, Error *err);

typedef struct {
    const Model *model;
    DerivedRequest request;
    uint64_t cache_key;
    DerivedBuilder build; /* For when the entry turns out to be damaged. */
} DerivedCacheEntry;

/* False if there is no sound entry. The request's key must live as long as `arena`. */
bool derived_cache_load(Arena *arena, DerivedCacheEntry entry, Derived *result);
void derived_cache_save(Arena *arena, DerivedCacheEntry entry, const Derived *result);
