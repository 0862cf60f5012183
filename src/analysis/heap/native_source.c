/* A native heap as a profile: what each stack allocated, and what of that is still in use. */
#include "analysis/heap/dump_choice.h"

static const struct {
    const char *name, *label;
    Unit unit;
    bool counts_frees;
} kinds[] = {
    {"unreleased-size", "Unreleased size", UNIT_BYTES, true},
    {"total-size", "Total size", UNIT_BYTES, false},
    {"unreleased-count", "Unreleased count", UNIT_COUNT, true},
    {"total-count", "Total count", UNIT_COUNT, false},
};

enum { KIND_COUNT = COUNT_OF(kinds) };

typedef struct {
    DumpRange range;
    uint32_t thread;
    uint32_t top; /* A stack that names the heap, or PROFILE_ROOT where all have one name. */
    IntMap sums;  /* By stack: one more than an index of Reading.sums. */
} Heap;

typedef struct {
    uint32_t stack, thread;
    int64_t weights[KIND_COUNT];
} Sum;

typedef struct {
    ProfileReader *reader;
    HeapList list;
    Heap *heaps;
    ProfileMeasure *measures[KIND_COUNT]; /* NULL where not wanted. */
    VEC(Sum) sums;
    IntMap moved; /* By a heap's top and a stack: that stack below that top. */
    VEC(uint32_t) unmoved;
} Reading;

static bool was_sampled_from_start(const Reading *reading)
{
    for (size_t i = 0; i < reading->list.series.len; i++)
        if (heap_dump_from_startup(reading->reader->model,
                                   reading->list.series.items[i].dumps.items[0]) != 1)
            return false;
    return true;
}

static void find_measures(Reading *reading)
{
    ProfileReader *reader = reading->reader;

    /* Adding a measure moves the others. */
    for (size_t i = 0; i < KIND_COUNT; i++)
        profile_measure(reader->profile, bytes_of(kinds[i].name), kinds[i].unit);
    for (size_t i = 0; i < KIND_COUNT; i++) {
        ProfileMeasure *measure =
            profile_measure(reader->profile, bytes_of(kinds[i].name), kinds[i].unit);
        measure->label = profile_intern(reader->profile, bytes_of(kinds[i].label));
        if (!was_sampled_from_start(reading))
            measure->caveat = HEAP_LATE_START_NOTE;
        measure->dumps_are_changes = true;
        if (!profile_wants(reader, measure))
            continue;
        reading->measures[i] = measure;
        heap_label_dumps(reader, measure, &reading->list);
    }
}

static void prepare_heaps(Reading *reading)
{
    ProfileReader *reader = reading->reader;
    const HeapSeries *series = reading->list.series.items;
    size_t count = reading->list.series.len;
    bool names_differ = false;
    for (size_t i = 0; i < count; i++)
        names_differ |= !str_same(series[i].name, series[0].name);
    reading->heaps = ARENA_ARRAY(reader->scratch, Heap, count);
    for (size_t i = 0; i < count; i++) {
        Heap *heap = &reading->heaps[i];
        *heap = (Heap){heap_chosen_dumps(reader, &series[i]), PROFILE_FILTERED, PROFILE_ROOT};
        if (heap->range.end > 0)
            heap->thread = profile_read_process(reader, series[i].upid);
        if (!names_differ)
            continue;
        StrId name = profile_intern(
            reader->profile, bytes_of(arena_printf(reader->scratch, "[%s]",
                                                   model_cstring(reader->model, series[i].name))));
        ProfileFunction function = {name, name, .owner = CODE_NATIVE};
        heap->top = profile_stack(reader->profile, PROFILE_ROOT,
                                  profile_function(reader->profile, function));
    }
}

static uint32_t move_below(Reading *reading, uint32_t top, uint32_t stack)
{
    Profile *profile = reading->reader->profile;
    Arena *arena = reading->reader->scratch;
    for (; stack != PROFILE_ROOT && !intmap_find(&reading->moved, intmap_pair(top, stack));
         stack = profile->stacks.items[stack].parent)
        VEC_PUSH(arena, &reading->unmoved, stack);
    uint32_t moved = (uint32_t)intmap_get(&reading->moved, intmap_pair(top, stack), top);
    while (reading->unmoved.len > 0) {
        stack = reading->unmoved.items[--reading->unmoved.len];
        moved = profile_stack(profile, moved, profile->stacks.items[stack].function);
        intmap_put(arena, &reading->moved, intmap_pair(top, stack), moved);
    }
    return moved;
}

static void read_allocation(Reading *reading, const AllocationRow *row, Heap *heap, size_t position)
{
    ProfileReader *reader = reading->reader;
    uint32_t stack = profile_read_callsite(reader, row->callsite_id);
    if (heap->top != PROFILE_ROOT)
        stack = move_below(reading, heap->top, stack);
    uint64_t *index = intmap_slot(reader->scratch, &heap->sums, stack, NULL);
    if (*index == 0) {
        VEC_PUSH(reader->scratch, &reading->sums, (Sum){stack, heap->thread});
        *index = reading->sums.len;
    }
    Sum *sum = &reading->sums.items[*index - 1];
    for (size_t i = 0; i < KIND_COUNT; i++) {
        ProfileMeasure *measure = reading->measures[i];
        int64_t weight = kinds[i].unit == UNIT_BYTES ? row->size : row->count;
        if (!measure || weight == 0 || (weight < 0 && !kinds[i].counts_frees))
            continue;
        sum->weights[i] = wrapping_add(sum->weights[i], weight);
        if (position < measure->dumps.len)
            VEC_PUSH(reader->profile->arena, &measure->dumps.items[position].entries,
                     (ProfileEntry){stack, heap->thread, 0, weight});
    }
}

/* Over an interval a stack may free more than it allocates. That has no width in a graph. */
static void add_sums(const Reading *reading)
{
    for (size_t at = 0; at < reading->sums.len; at++) {
        const Sum *sum = &reading->sums.items[at];
        for (size_t i = 0; i < KIND_COUNT; i++)
            if (sum->weights[i] > 0)
                profile_add(reading->reader->profile, reading->measures[i],
                            (ProfileEntry){sum->stack, sum->thread, 0, sum->weights[i]});
    }
}

/* True if the profile has something after all, or if the filters are to blame. */
static bool explain_if_empty(const Reading *reading, Error *err)
{
    const ProfileReader *reader = reading->reader;
    bool is_wanted = false, has_process = false;
    for (size_t i = 0; i < KIND_COUNT; i++)
        is_wanted |= reading->measures[i] != NULL;
    for (size_t i = 0; i < reading->list.series.len; i++)
        has_process |= reading->heaps[i].thread != PROFILE_FILTERED;
    if (!is_wanted || !has_process || profile_main_measure(reader->profile) ||
        (!reader->options->measure && heap_is_in(reader->model, HEAP_JAVA)))
        return true;
    if (reading->sums.len > 0)
        return error_set(err, ERROR_NOT_FOUND,
                         "that measure is zero: what was sampled was freed, or was not counted\n"
                         "--measure total-size shows what was allocated.");
    return error_set(err, ERROR_NOT_FOUND,
                     "the heap profile is empty: the app was idle, and allocated too little to be "
                     "sampled in that time\nUse it while recording, or sample more often.");
}

static bool read_native_heaps(ProfileReader *reader, Error *err)
{
    if (!heap_check_chosen_dumps(reader, err))
        return false;
    Reading reading = {reader,
                       heap_list(reader->scratch, reader->model, HEAP_NATIVE, reader->in_app)};
    find_measures(&reading);
    prepare_heaps(&reading);
    for (RowId id = 0; id < heap_profile_allocation_row_count(reader->model); id++) {
        AllocationRow row = heap_profile_allocation_row(reader->model, id);
        DumpPlace place = reading.list.places[row.dump_id];
        Heap *heap = place.series == NO_ROW ? NULL : &reading.heaps[place.series];
        if (heap && heap->thread != PROFILE_FILTERED && place.position >= heap->range.first &&
            place.position < heap->range.end)
            read_allocation(&reading, &row, heap, place.position);
    }
    add_sums(&reading);
    return explain_if_empty(&reading, err);
}

static bool has_native_heap(const Model *model)
{
    return heap_is_in(model, HEAP_NATIVE);
}

const ProfileSource native_source = {20, has_native_heap, read_native_heaps};
