/* A Java heap by class. */
#pragma once

#include "analysis/heap/java_heap.h"
#include "codec/rows.h"

typedef struct {
    StrId name;           /* In the model; see java_heap_name. */
    RowId type;           /* A row of heap_graph_class with that name. */
    bool has_namesake;    /* Another row has that name, from another loader. */
    Retained own;         /* Of its reachable objects themselves. */
    Retained unreachable; /* Garbage that was not yet collected. */
    /* What its objects keep alive one by one, each byte counted once where they nest. What only
     * several of them hold together is left out. */
    Retained retained;
} ClassTotals;

typedef struct {
    VEC(ClassTotals) classes;
    Retained reachable, unreachable;
} Histogram;

typedef enum { BY_RETAINED, BY_SIZE, BY_COUNT } HistogramOrder;

/* Without `retained`, which is the slow part, and in no useful order. For comparing dumps, so it
 * has a row for each name and kind of loader; see loaders.h. */
Histogram histogram_of_dump(Arena *arena, const Model *model, RowId dump);
Bytes histogram_lasting_name(Arena *arena, const Model *model, const ClassTotals *totals);
/* Largest first, with a row for each name and loader. */
Histogram histogram_of_heap(Arena *arena, const JavaHeap *heap, HistogramOrder order);
/* With a row for each row of heap_graph_class, in no useful order. */
Histogram histogram_by_type(Arena *arena, const JavaHeap *heap);

/* One way to show the rows, for the summary and `sonde classes`. */
#define HISTOGRAM_LOADER " (loader " /* Then its object's number or its class, and ")". */
#define HISTOGRAM_BOOT_LOADER " (boot loader)"
enum { HISTOGRAM_COLUMN_COUNT = 8 };
extern const RowColumn histogram_columns[HISTOGRAM_COLUMN_COUNT];
void histogram_values(Arena *arena, const Model *model, const ClassTotals *totals,
                      Value values[HISTOGRAM_COLUMN_COUNT]);
