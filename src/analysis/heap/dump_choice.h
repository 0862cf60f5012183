/* Which dumps of a heap go into a profile. */
#pragma once

#include "analysis/heap/dumps.h"
#include "analysis/profile/source.h"

/* Positions in a HeapSeries: `first` is inside and `end` is not. */
typedef struct {
    size_t first, end;
} DumpRange;

/* By --since-dump, --dump, --start and --end. Each heap counts its own dumps, and one that has
 * fewer than --dump stops at its last. */
DumpRange heap_chosen_dumps(const ProfileReader *reader, const HeapSeries *series);
/* Fails if the options name a dump that no heap has. */
bool heap_check_chosen_dumps(const ProfileReader *reader, Error *err);
/* For a page, gives the measure its dumps up to the chosen one, still empty. One needs none. */
void heap_label_dumps(const ProfileReader *reader, ProfileMeasure *measure, const HeapList *list);
