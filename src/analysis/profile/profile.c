#include "analysis/profile/profile.h"

#include "analysis/profile/source.h"
#include "base/guard.h"

Profile *profile_new(Arena *arena)
{
    Profile *profile = ARENA_NEW(arena, Profile);
    profile->arena = arena;
    profile->weights_arena = arena_new(arena);
    profile->strings = strpool_new(arena);
    profile->function_keys = strpool_new(arena);
    profile->thread_keys = strpool_new(arena);
    return profile;
}

/* Numbers distinct keys from zero, in the order in which they are first seen. */
static uint32_t number_key(StrPool *keys, const void *key, size_t size)
{
    return strpool_intern(keys, (Bytes){key, size}).index - 1;
}

uint32_t profile_function(Profile *profile, ProfileFunction function)
{
    const StrId key[] = {function.name, function.library, function.line, function.address,
                         function.game_owner};
    uint32_t index = number_key(profile->function_keys, key, sizeof key);
    if (index == profile->functions.len)
        VEC_PUSH(profile->arena, &profile->functions, function);
    return index;
}

uint32_t profile_thread(Profile *profile, ProfileThread thread)
{
    const int64_t key[] = {thread.pid, thread.tid, thread.process.index, thread.name.index};
    uint32_t index = number_key(profile->thread_keys, key, sizeof key);
    if (index == profile->threads.len)
        VEC_PUSH(profile->arena, &profile->threads, thread);
    return index;
}

uint32_t profile_stack(Profile *profile, uint32_t parent, uint32_t function)
{
    const uint64_t *known = intmap_find(&profile->stack_ids, intmap_pair(parent, function));
    if (LIKELY(known))
        return (uint32_t)*known;
    if (profile->stacks.len == PROFILE_ROOT - 1)
        guard_escape("a profile holds at most %u distinct stacks", PROFILE_ROOT - 1);
    intmap_put(profile->arena, &profile->stack_ids, intmap_pair(parent, function),
               profile->stacks.len);
    VEC_PUSH(profile->arena, &profile->stacks, (ProfileStack){parent, function});
    return (uint32_t)profile->stacks.len - 1;
}

void profile_prefetch_stack(const Profile *profile, uint32_t parent, uint32_t function)
{
    intmap_prefetch(&profile->stack_ids, intmap_pair(parent, function));
}

ProfileMeasure *profile_measure(Profile *profile, Bytes name, Unit unit)
{
    StrId id = profile_intern(profile, name);
    for (size_t i = 0; i < profile->measures.len; i++) {
        ProfileMeasure *measure = &profile->measures.items[i];
        if (str_same(measure->name, id) && measure->unit == unit)
            return measure;
    }
    VEC_PUSH(profile->arena, &profile->measures, (ProfileMeasure){.name = id, .unit = unit});
    return &VEC_LAST(&profile->measures);
}

static size_t entry_index(Profile *profile, ProfileMeasure *measure, uint32_t stack,
                          uint32_t thread)
{
    size_t lane = profile_lane(stack, thread);
    VEC_EXTEND_TO(profile->weights_arena, &measure->first_entries, lane + 1);
    uint32_t *first = &measure->first_entries.items[lane];
    if (*first == 0)
        *first = (uint32_t)measure->entries.len + 1;
    else if (measure->entries.items[*first - 1].thread != thread) {
        bool added;
        uint64_t *index = intmap_slot(profile->weights_arena, &measure->other_entries,
                                      intmap_pair(stack, thread), &added);
        if (added)
            *index = measure->entries.len;
        return *index;
    }
    return *first - 1;
}

ProfileEntry *profile_entry(Profile *profile, ProfileMeasure *measure, uint32_t stack,
                            uint32_t thread)
{
    size_t index = entry_index(profile, measure, stack, thread);
    if (index == measure->entries.len)
        VEC_PUSH(profile->weights_arena, &measure->entries, (ProfileEntry){stack, thread});
    return &measure->entries.items[index];
}

const ProfileMeasure *profile_main_measure(const Profile *profile)
{
    const ProfileMeasure *best = NULL;
    int best_rank = 0;
    for (size_t i = 0; i < profile->measures.len; i++) {
        const ProfileMeasure *measure = &profile->measures.items[i];
        int rank = measure->entries.len == 0 ? 0
                   : measure->weight == 0    ? 1
                   : measure->is_waiting     ? 2
                                             : 3;
        if (rank > best_rank) {
            best = measure;
            best_rank = rank;
        }
    }
    return best;
}

const ProfileMeasure *profile_find_measure(const Profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->measures.len; i++) {
        if (bytes_is(profile_text(profile, profile->measures.items[i].name), name))
            return &profile->measures.items[i];
    }
    return NULL;
}
