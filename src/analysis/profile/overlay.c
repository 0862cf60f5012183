#include "analysis/profile/overlay.h"

#include "analysis/facts/stable_names.h"

/* Where one profile's stacks and threads are in the overlay. */
typedef struct {
    const Profile *profile;
    uint32_t *stacks, *threads;
} Side;

static Side add_side(Profile *overlay, const Profile *profile, IntMap *processes)
{
    Arena *arena = overlay->arena;
    Side side = {profile, ARENA_ARRAY(arena, uint32_t, profile->stacks.len),
                 ARENA_ARRAY(arena, uint32_t, profile->threads.len)};
    Out *buffer = out_to_memory(arena);
    uint32_t *functions = ARENA_ARRAY(arena, uint32_t, profile->functions.len);
    for (size_t i = 0; i < profile->functions.len; i++) {
        const ProfileFunction *function = &profile->functions.items[i];
        Bytes library = bytes_basename(profile_text(profile, function->library));
        functions[i] = profile_function(
            overlay,
            (ProfileFunction){
                profile_intern(overlay,
                               stable_function_name(profile_text(profile, function->name), buffer)),
                profile_intern(overlay, library), .owner = function->owner});
    }
    for (size_t i = 0; i < profile->stacks.len; i++) {
        ProfileStack stack = profile->stacks.items[i];
        uint32_t parent = stack.parent == PROFILE_ROOT ? PROFILE_ROOT : side.stacks[stack.parent];
        side.stacks[i] = profile_stack(overlay, parent, functions[stack.function]);
    }
    for (size_t i = 0; i < profile->threads.len; i++) {
        const ProfileThread *thread = &profile->threads.items[i];
        StrId process = profile_intern(overlay, profile_text(profile, thread->process));
        StrId name = profile_intern(
            overlay, stable_thread_name(profile_text(profile, thread->name), buffer));
        bool added;
        uint64_t *pid = intmap_slot(arena, processes, process.index, &added);
        if (added)
            *pid = (uint64_t)thread->pid;
        side.threads[i] = profile_thread(overlay, (ProfileThread){(int64_t)*pid, 0, process, name});
    }
    return side;
}

/* Adds each entry to `own`, and an empty one to `other`. */
static void add_entries(Profile *overlay, const Side *side, const ProfileMeasure *from,
                        double scale, ProfileMeasure *own, ProfileMeasure *other)
{
    const double largest = 0x1p62;
    for (size_t i = 0; i < from->entries.len; i++) {
        const ProfileEntry *source = &from->entries.items[i];
        ProfileEntry entry = {side->stacks[source->stack], side->threads[source->thread]};
        profile_add(overlay, other, entry);
        entry.weight = (int64_t)MAX_OF(0, MIN_OF((double)source->weight * scale + 0.5, largest));
        profile_add(overlay, own, entry);
    }
}

Profile *overlay_profiles(Arena *arena, const Profile *after, const Profile *before, double scale)
{
    Profile *overlay = profile_new(arena);
    IntMap processes = {0};
    Side new_side = add_side(overlay, after, &processes);
    Side old_side = add_side(overlay, before, &processes);
    for (size_t i = 0; i < after->measures.len; i++) {
        const ProfileMeasure *measure = &after->measures.items[i];
        const ProfileMeasure *earlier =
            profile_find_measure(before, profile_cstring(after, measure->name));
        if (!earlier || earlier->unit != measure->unit)
            continue;
        ProfileMeasure copy = {profile_intern(overlay, profile_text(after, measure->name)),
                               profile_intern(overlay, bytes_of(profile_label(after, measure))),
                               measure->unit};
        VEC_PUSH(arena, &overlay->measures, copy);
        VEC_PUSH(arena, &overlay->measures, copy);
        ProfileMeasure *pair = &VEC_LAST(&overlay->measures) - 1;
        add_entries(overlay, &new_side, measure, 1, &pair[0], &pair[1]);
        add_entries(overlay, &old_side, earlier, scale, &pair[1], &pair[0]);
    }
    return overlay;
}
