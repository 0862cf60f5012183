/* Relates where code was mapped from to the addresses that its symbol file uses. */
#pragma once

#include "symbols/finder.h"

/* Part of a library's file, as it was mapped. `size` is zero if unknown. */
typedef struct {
    uint64_t offset, size;
} MappedRange;

/* What to add to a file offset in `range` to get its address. `offset` is one such offset.
 * It works from a debug file alone, whose own offsets are not the library's. */
uint64_t placement_bias(const FoundLibrary *library, MappedRange range, uint64_t offset);
