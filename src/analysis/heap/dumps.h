/* The heaps of a recording, each with its dumps. */
#pragma once

#include "model/schema_heap.h"

#define HEAP_LATE_START_NOTE "What was allocated before sampling began is invisible."

typedef enum { HEAP_NATIVE, HEAP_JAVA } HeapKind;

/* One heap of one process. */
typedef struct {
    Upid upid;
    StrId name;       /* NO_STR for a Java heap. */
    VEC(RowId) dumps; /* Rows of heap_dump, in order of time. Never empty. */
} HeapSeries;

/* Where a row of heap_dump is in a HeapList. */
typedef struct {
    uint32_t series; /* NO_ROW if it is not in it. */
    uint32_t position;
} DumpPlace;

typedef struct {
    VEC(HeapSeries) series;
    DumpPlace *places;
    size_t most_dumps;
} HeapList;

bool heap_is_in(const Model *model, HeapKind kind);
/* `in_app` is as analysis/facts/app.h gives it, or NULL for every process. */
HeapList heap_list(Arena *arena, const Model *model, HeapKind kind, const bool *in_app);

/* Fails, with ERROR_USAGE, unless some heap has a dump of this number, counted from 1. */
bool heap_check_dump(const HeapList *list, int64_t number, Error *err);
/* "com.example.app (1234)", or whichever of the two is known; NULL if neither is. */
const char *heap_process_label(Arena *arena, const Model *model, Upid upid);
/* "Dump 3, 12.5 s", where `position` counts from zero. */
const char *heap_dump_label(Arena *arena, const Model *model, const HeapList *list,
                            size_t position);
