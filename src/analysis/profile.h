/* Weighted stacks of functions, whatever they came from: CPU samples, native allocations or a
 * Java heap. Reports, flame graphs, exporters, comparisons and trends all read this.
 * A profile owns its strings, so several recordings can be merged into one. */
#pragma once

#include "base/units.h"
#include "model/model.h"

#define PROFILE_ROOT UINT32_MAX

typedef enum { CODE_APP, CODE_MANAGED, CODE_NATIVE, CODE_KERNEL } CodeOwner;

typedef struct {
    StrId name, library;
    CodeOwner owner;
} ProfileFunction;

typedef struct {
    uint32_t parent; /* A lower index, or PROFILE_ROOT. */
    uint32_t function;
} ProfileStack;

typedef struct {
    int64_t pid, tid;
    StrId process, name;
} ProfileThread;

/* The self weight of one stack on one thread. */
typedef struct {
    uint32_t stack, thread;
    int64_t samples, weight;
} ProfileEntry;

typedef struct {
    StrId name; /* An event such as cpu-clock, or a heap measure such as unreleased-size. */
    Unit unit;
    VEC(ProfileEntry) entries;
} ProfileMeasure;

typedef struct Profile {
    Arena *arena;
    StrPool *strings;
    VEC(ProfileFunction) functions;
    VEC(ProfileStack) stacks;
    VEC(ProfileThread) threads;
    VEC(ProfileMeasure) measures;
} Profile;
