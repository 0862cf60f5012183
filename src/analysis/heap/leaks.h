/* Activities and Fragments that Android is done with, but that something still holds. */
#pragma once

#include "analysis/heap/java_heap.h"

typedef enum { LEAK_ACTIVITY, LEAK_FRAGMENT } LeakKind;

typedef struct {
    uint32_t object;
    LeakKind kind;
    int64_t retained_bytes;
} HeapLeak;

typedef VEC(HeapLeak) HeapLeaks;

/* Largest first. It needs fields' values, which an hprof file has and a Perfetto trace lacks. */
HeapLeaks heap_find_leaks(Arena *arena, const JavaHeap *heap);
