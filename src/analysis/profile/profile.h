/* Weighted stacks of functions, whatever they came from: CPU samples, native allocations or a
 * Java heap. Reports, flame graphs, exporters, comparisons and trends all read this.
 * A profile owns its strings, so several recordings can be merged into one.
 * One writer; any number of readers while nobody writes. */
#pragma once

#include "base/intmap.h"
#include "base/units.h"
#include "model/notes.h"

#define PROFILE_ROOT UINT32_MAX

enum { PROFILE_ACTIVITY_STEPS = 240 };

typedef enum { CODE_APP, CODE_MANAGED, CODE_NATIVE, CODE_KERNEL } CodeOwner;

/* The outermost function of a stack whose recorder says that it could not unwind it. */
#define PROFILE_BROKEN_STACK "[broken stack]"

typedef struct {
    StrId name, library;
    StrId line, address, game_owner; /* Only where ProfileOptions asks for them. */
    RowId frame; /* With `address`: one that has it, in the first recording that does. */
    CodeOwner owner;
    bool unknown; /* It has no symbol, and is named after its library. */
    bool is_jit;
    bool excluded; /* A filter by library or symbol passed it over. */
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

typedef VEC(ProfileEntry) ProfileEntries;

typedef struct {
    int64_t ts;
    int32_t cpu; /* -1 if unknown. */
    ProfileEntry entry;
} ProfileSample;

/* One moment of a heap. */
typedef struct {
    StrId label;
    ProfileEntries entries;
} ProfileDump;

/* A thread's weight in one of PROFILE_ACTIVITY_STEPS parts of Profile.span. Pairs may repeat. */
typedef struct {
    uint32_t thread, step;
    int64_t weight;
} ProfileActivity;

typedef struct {
    StrId name;  /* An event such as cpu-clock, or a heap measure such as unreleased-size. */
    StrId label; /* For people: "CPU time". NO_STR means `name`. */
    Unit unit;
    const char *caveat;        /* A constant sentence to show with it, or NULL. */
    bool is_waiting;           /* Time off the CPU. */
    bool is_sampled;           /* Whether `samples` count samples, and are worth showing. */
    bool has_callers;          /* Whether stacks were unwound, and so may be broken. */
    bool has_unchecked_stacks; /* No unwinder said whether some of them are whole. */

    ProfileEntries entries;  /* Of a heap: at the chosen dump. */
    int64_t samples, weight; /* Sums, before any filter by library or symbol. */
    int64_t lost_samples;
    IntMap failed_unwinds; /* By stack: the samples that an unwinder gave up on. */

    VEC(ProfileSample) timeline; /* Only with ProfileOptions.keeps_samples. */

    /* Only for a page; see ProfileOptions. */
    VEC(ProfileActivity) activity;
    VEC(ProfileDump) dumps;
    bool dumps_are_changes; /* Each dump holds differences from the one before. */

    /* By profile_lane: one more than the index of the first entry that fell into it. */
    VEC(uint32_t) first_entries;
    IntMap other_entries; /* By stack and thread. */
} ProfileMeasure;

typedef struct Profile {
    Arena *arena;
    /* For what measures hold, so that one thread can add weights while another adds stacks. */
    Arena *weights_arena;
    StrPool *strings;
    VEC(ProfileFunction) functions;
    VEC(ProfileStack) stacks; /* Some may have no weight, even below them. */
    VEC(ProfileThread) threads;
    VEC(ProfileMeasure) measures;
    size_t recordings; /* How many were added. */
    TimeSpan span;     /* Of the activity. */

    StrPool *function_keys, *thread_keys;
    IntMap stack_ids;
} Profile;

/* All zeros reads everything. Names in filters may hold * and ?. */
typedef struct {
    bool raw; /* Keeps ART's frames, JIT code apart from its method, and unknown addresses apart. */
    bool no_demangle;
    bool by_line, by_address; /* Tells the lines or addresses of one function apart. */
    bool by_game_owner;       /* Tells the uses of one function apart; see game_owner.h. */
    bool for_page;            /* Also gathers activity, and every dump of a heap. */
    bool keeps_samples;       /* Also lists each sample, in the recording's order. */

    bool only_samples;   /* No heaps. */
    const char *measure; /* Only the measure of this name. */
    int64_t dump;        /* Counts from 1; zero is the last. */
    int64_t since_dump;  /* Only what changed after this dump; zero is the start. */
    const char *app;     /* See analysis/facts/app.h. */
    StringList comms, pids, tids;
    StringList libraries, symbols; /* Keep the stacks that pass through one. */
    int64_t start, end;            /* Since the recording's start. An `end` of zero is none. */
    const bool *threads;           /* By utid, or NULL for all. */
    IntMap cpus;                   /* Only the samples of these, if it has any. */
} ProfileOptions;

/* Whether the recording has anything that profile_read would read. */
bool profile_is_in(const Model *model);

/* One recording's profile. `options` may be NULL. Returns NULL, with ERROR_NOT_FOUND and the
 * reason, if nothing is left. The model may be freed afterwards. */
Profile *profile_read(Arena *arena, const Model *model, const ProfileOptions *options, Error *err);

/* To merge recordings: profile_new, profile_add_recording for each, then profile_finish. */
Profile *profile_new(Arena *arena);
bool profile_add_recording(Profile *profile, const Model *model, const ProfileOptions *options,
                           Error *err);
bool profile_finish(Profile *profile, const ProfileOptions *options, Error *err);

/* The first measure that has weight, waiting last. NULL if none has an entry. */
const ProfileMeasure *profile_main_measure(const Profile *profile);
const ProfileMeasure *profile_find_measure(const Profile *profile, const char *name);

/* Building. Each finds or adds; a measure's address lasts until another is added. */
uint32_t profile_function(Profile *profile, ProfileFunction function);
uint32_t profile_stack(Profile *profile, uint32_t parent, uint32_t function);
uint32_t profile_thread(Profile *profile, ProfileThread thread);
ProfileMeasure *profile_measure(Profile *profile, Bytes name, Unit unit);

/* Most stacks occur on few threads, and their entries are found without hashing. */
static inline size_t profile_lane(uint32_t stack, uint32_t thread)
{
    enum { LANES_A_STACK = 4 };
    return (size_t)stack * LANES_A_STACK + thread % LANES_A_STACK;
}

/* The stack is never PROFILE_ROOT. The address lasts until another entry is added. */
ProfileEntry *profile_entry(Profile *profile, ProfileMeasure *measure, uint32_t stack,
                            uint32_t thread);

/* Adds to the entry of that stack and thread. */
static inline void profile_add(Profile *profile, ProfileMeasure *measure, ProfileEntry entry)
{
    size_t lane = profile_lane(entry.stack, entry.thread);
    uint32_t first = lane < measure->first_entries.len ? measure->first_entries.items[lane] : 0;
    ProfileEntry *sum = first && measure->entries.items[first - 1].thread == entry.thread
                            ? &measure->entries.items[first - 1]
                            : profile_entry(profile, measure, entry.stack, entry.thread);
    sum->samples = wrapping_add(sum->samples, entry.samples);
    sum->weight = wrapping_add(sum->weight, entry.weight);
    measure->samples = wrapping_add(measure->samples, entry.samples);
    measure->weight = wrapping_add(measure->weight, entry.weight);
}

/* Finding an entry is a chain of up to this many loads. Fetching each in turn, for many entries at
 * once, lets their cache misses overlap. */
enum { PROFILE_PREFETCH_DEPTH = 2 };

__attribute__((always_inline)) static inline void
profile_prefetch(const ProfileMeasure *measure, uint32_t stack, uint32_t thread, int depth)
{
    if (profile_lane(stack, thread) >= measure->first_entries.len)
        return;
    const uint32_t *first = &measure->first_entries.items[profile_lane(stack, thread)];
    const IntMap *others = &measure->other_entries;
    /* Whether the entry is its lane's first cannot be predicted, so both places are fetched. */
    const IntMapEntry *slot =
        others->slots ? &others->slots[hash_u64(intmap_pair(stack, thread)) & others->mask] : NULL;
    if (depth == 0) {
        __builtin_prefetch(first);
        __builtin_prefetch(slot);
        return;
    }
    __builtin_prefetch(&measure->entries.items[*first - (*first != 0)]);
    if (slot)
        __builtin_prefetch(&measure->entries.items[slot->value]);
}

static inline StrId profile_intern(Profile *profile, Bytes text)
{
    return strpool_intern(profile->strings, text);
}

/* NO_STR gives empty text. A NUL follows. */
static inline Bytes profile_text(const Profile *profile, StrId id)
{
    return id.index ? strpool_get(profile->strings, id) : BYTES("");
}

static inline const char *profile_cstring(const Profile *profile, StrId id)
{
    return (const char *)profile_text(profile, id).ptr;
}

static inline const char *profile_label(const Profile *profile, const ProfileMeasure *measure)
{
    return profile_cstring(profile, measure->label.index ? measure->label : measure->name);
}

/* The innermost function of a stack. */
static inline const ProfileFunction *profile_leaf(const Profile *profile, uint32_t stack)
{
    return &profile->functions.items[profile->stacks.items[stack].function];
}
