#include "analysis/profile/health.h"

enum { DEEPEST_START = 3 };

static const double LEAST_SHARE_TO_MENTION = 0.05;

/* By the start of their names. */
static const char *const THREAD_STARTS[] = {"_start",
                                            "__libc_start",
                                            "__libc_init",
                                            "__start_thread",
                                            "__pthread_start",
                                            "_ZL15__pthread_start",
                                            "__bionic_clone",
                                            "start_thread",
                                            "clone",
                                            "__clone",
                                            "__GI___clone",
                                            "_dl_start",
                                            "__dl__start",
                                            "thread_start",
                                            "start_wqthread",
                                            "_pthread_start",
                                            "runtime.goexit",
                                            "ret_from_fork",
                                            "kthread",
                                            "secondary_start",
                                            "start_kernel",
                                            "x86_64_start",
                                            "common_startup",
                                            "cpu_startup_entry",
                                            "__primary_switched",
                                            "__secondary_switched",
                                            NULL};

static bool starts_threads(Bytes name)
{
    const char *const *start = THREAD_STARTS;
    while (*start && !bytes_starts_with(name, *start))
        start++;
    return *start || bytes_is(name, "main") || bytes_is(name, "start");
}

typedef struct {
    int64_t samples, from_known_start;
    int64_t commonest_samples;
    uint32_t commonest_root;
} ThreadRoots;

typedef struct {
    uint32_t root, depth;
    bool known; /* It passes through a function that starts threads. */
} Origin;

/* By stack. The start may lie below a few frames that have no names. */
static Origin *find_origins(Arena *scratch, const Profile *profile)
{
    Origin *origins = ARENA_ARRAY(scratch, Origin, profile->stacks.len);
    for (uint32_t at = 0; at < profile->stacks.len; at++) {
        uint32_t parent = profile->stacks.items[at].parent;
        Origin origin = parent == PROFILE_ROOT ? (Origin){at} : origins[parent];
        if (origin.depth++ < DEEPEST_START && !origin.known)
            origin.known = starts_threads(profile_text(profile, profile_leaf(profile, at)->name));
        origins[at] = origin;
    }
    return origins;
}

static void count_broken(Arena *scratch, const Profile *profile, const ProfileMeasure *measure,
                         ProfileHealth *health)
{
    const Origin *origins = find_origins(scratch, profile);
    ThreadRoots *threads = ARENA_ARRAY(scratch, ThreadRoots, profile->threads.len);
    IntMap counts = {0};
    for (size_t i = 0; i < measure->entries.len; i++) {
        const ProfileEntry *entry = &measure->entries.items[i];
        ThreadRoots *thread = &threads[entry->thread];
        uint32_t root = origins[entry->stack].root;
        thread->samples = wrapping_add(thread->samples, entry->samples);
        if (origins[entry->stack].known) {
            if (profile_leaf(profile, root)->owner != CODE_KERNEL)
                thread->from_known_start = wrapping_add(thread->from_known_start, entry->samples);
            continue;
        }
        uint64_t *count = intmap_slot(scratch, &counts, intmap_pair(entry->thread, root), NULL);
        *count += (uint64_t)entry->samples;
        if ((int64_t)*count > thread->commonest_samples) {
            thread->commonest_samples = (int64_t)*count;
            thread->commonest_root = root;
        }
    }

    int64_t *votes = ARENA_ARRAY(scratch, int64_t, profile->stacks.len);
    IntMapEntry count;
    for (size_t at = 0; intmap_next(&counts, &at, &count);) {
        const ThreadRoots *thread = &threads[count.key >> 32];
        uint32_t root = (uint32_t)count.key;
        bool whole =
            root == thread->commonest_root &&
            (double)thread->from_known_start < LEAST_SHARE_TO_MENTION * (double)thread->samples;
        int64_t samples = (int64_t)count.value;
        health->broken = wrapping_add(health->broken, whole ? 0 : samples);
        votes[root] =
            whole ? wrapping_sub(votes[root], samples) : wrapping_add(votes[root], samples);
        health->false_roots[root] = votes[root] > 0;
    }
}

ProfileHealth health_check(Arena *arena, const Profile *profile, const ProfileMeasure *measure)
{
    ProfileHealth health = {.false_roots = ARENA_ARRAY(arena, bool, profile->stacks.len)};
    for (size_t i = 0; i < measure->entries.len; i++) {
        const ProfileEntry *entry = &measure->entries.items[i];
        health.samples = wrapping_add(health.samples, entry->samples);
        if (profile_leaf(profile, entry->stack)->unknown)
            health.unknown = wrapping_add(health.unknown, entry->samples);
    }
    if (measure->has_callers) {
        Arena *scratch = arena_new(arena);
        count_broken(scratch, profile, measure, &health);
        arena_free(scratch);
    }
    health.broken = MAX_OF(health.broken, MIN_OF(measure->failed_unwinds, health.samples));
    return health;
}

static void mention(Arena *arena, double part, double whole, const char *what, StringList *notes)
{
    if (part > 0 && part >= LEAST_SHARE_TO_MENTION * whole) {
        VEC_PUSH(arena, notes,
                 arena_printf(arena, "%s of samples %s",
                              units_format(UNIT_SHARE, part / whole).text, what));
    }
}

void health_describe(Arena *arena, const ProfileMeasure *measure, const ProfileHealth *health,
                     StringList *notes)
{
    if (measure->caveat)
        VEC_PUSH(arena, notes, measure->caveat);
    if (!measure->is_sampled)
        return;
    double samples = (double)health->samples;
    double lost = (double)measure->lost_samples;
    mention(arena, lost, (double)measure->samples + lost,
            "were lost while recording. Record at a lower frequency.", notes);
    mention(arena, (double)health->unknown, samples,
            "are in code without symbols. Give its unstripped libraries with --symdir.", notes);
    mention(arena, (double)health->broken, samples,
            "have a stack that stops short, so callers' totals are too low. Record with "
            "--call-graph dwarf, or build with frame pointers.",
            notes);
}
