/* Why an object is alive: the shortest chain of references to it from a root. */
#pragma once

#include "analysis/heap/java_heap.h"
#include "codec/rows.h"

/* A longer path loses steps from its middle. */
enum { PATH_MAX_STEPS = 60 };

typedef struct {
    RowId object;
    RowId reference; /* To the next step; NO_ROW at the last. */
    /* How many objects it stands for: more than one for the links of a list, and where the middle
     * of a path was left out. */
    uint32_t length;
    bool is_gap; /* The objects after this one differ from it, and were left out. */
} PathStep;

typedef VEC(PathStep) HeapPath;

void heap_path_reverse(HeapPath *path);
/* Joins the links of a list, and leaves out the middle of what is still too long. */
HeapPath heap_path_fold(Arena *arena, const Model *model, HeapPath whole);

/* From the root on; empty if the object is unreachable. `paths` is java_heap_shortest_paths. */
HeapPath heap_path_to(Arena *arena, const JavaHeap *heap, const HeapTree *paths, uint32_t object);

/* Objects that are held through the same classes. */
typedef struct {
    uint32_t largest;
    uint32_t count;
    Retained retained;
} PathGroup;

typedef struct {
    HeapTree paths;
    VEC(PathGroup) groups; /* By what they retain, largest first. */
} HeapHolders;

/* `target` is an object's id in heap_graph_object, or a class: its name with or without its
 * package, where * is any text. Fails if no such object is reachable, and says why. */
bool heap_find_holders(Arena *arena, const JavaHeap *heap, const char *target, HeapHolders *holders,
                       Error *err);

/* One way to show the steps, for the summary and `sonde paths`. */
enum { PATH_COLUMN_COUNT = 7 };
extern const RowColumn path_columns[PATH_COLUMN_COUNT];
void heap_path_values(Arena *arena, const JavaHeap *heap, PathStep step,
                      Value values[PATH_COLUMN_COUNT]);
/* A field of this object is named with its class only where it is inherited. */
Bytes heap_field_label(const Model *model, RowId object, Bytes field);
/* Two of those values. */
Value heap_path_field(const Model *model, PathStep step);
Value heap_path_note(Arena *arena, const Model *model, PathStep step);
/* "2 objects, retaining 900 B; the largest is shown" */
const char *heap_path_title(Arena *arena, PathGroup group);
