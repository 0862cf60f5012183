#include "analysis/heap/growth.h"

#include "analysis/heap/dumps.h"
#include "analysis/heap/growth_counters.h"
#include "analysis/heap/growth_ranking.h"
#include "analysis/heap/histogram.h"
#include "analysis/profile/owner.h"
#include "analysis/profile/source.h"

enum { CALLERS_SHOWN = 3 };

typedef struct {
    Arena *arena, *scratch;
    const Model *model;
    const bool *in_app;
    size_t most;
    const MemoryCounters *counters;
    ProfileReader
        stacks;       /* Names call stacks as a report does, and merges those that read alike. */
    StrPool *classes; /* Names those of Java heaps. */
    Growth growth;
} Measurer;

static bool is_marker(const Profile *profile, uint32_t stack)
{
    return bytes_is(profile_text(profile, profile_leaf(profile, stack)->name),
                    PROFILE_BROKEN_STACK);
}

static bool is_allocator(Bytes function)
{
    static const char *const endings[] = {"malloc",   "calloc", "realloc",      "reallocarray",
                                          "memalign", "valloc", "aligned_alloc"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (bytes_is(function, endings[i]))
            return true;
    return bytes_starts_with(function, "operator new");
}

/* Templates of the standard library are compiled into the app, but are not where it went wrong. */
static bool is_apps_own(const Profile *profile, const ProfileFunction *function)
{
    Bytes name = profile_text(profile, function->name);
    Bytes qualified =
        bytes_take(name, MIN_OF(bytes_find_byte(name, '<'), bytes_find_byte(name, '(')));
    return function->owner == CODE_APP && !function->unknown && !is_allocator(name) &&
           !bytes_contains(qualified, "std::") && !bytes_contains(qualified, "__gnu_cxx::") &&
           !bytes_starts_with(name, "alloc::");
}

static void describe_stack(void *context, uint32_t stack, GrowthCulprit *culprit)
{
    const Measurer *measurer = context;
    const Profile *profile = measurer->stacks.profile;
    VEC(Bytes) names = {0}; /* Innermost first. */
    VEC(bool) is_runtime = {0};
    size_t own = SIZE_MAX, caller = SIZE_MAX;
    for (; stack != PROFILE_ROOT; stack = profile->stacks.items[stack].parent) {
        const ProfileFunction *function = profile_leaf(profile, stack);
        Bytes name = profile_text(profile, function->name);
        own = MIN_OF(own, is_apps_own(profile, function) ? names.len : SIZE_MAX);
        caller = MIN_OF(caller, is_allocator(name) ? SIZE_MAX : names.len);
        VEC_PUSH(measurer->scratch, &names, name);
        VEC_PUSH(measurer->scratch, &is_runtime,
                 owner_is_art(profile_text(profile, function->library)));
    }
    size_t site = own != SIZE_MAX ? own : caller != SIZE_MAX ? caller : 0;
    Out *callers = out_to_memory(measurer->scratch), *whole = out_to_memory(measurer->scratch);
    for (size_t i = site + 1, shown = 0; i < names.len && shown < CALLERS_SHOWN; i++) {
        if (is_runtime.items[i])
            continue;
        shown++;
        out_text(callers, callers->len ? " < " : "");
        out_bytes(callers, names.items[i]);
    }
    for (size_t i = names.len; i-- > 0;) {
        out_bytes(whole, names.items[i]);
        out_text(whole, i ? ";" : "");
    }
    culprit->name = arena_copy(measurer->arena, site < names.len ? names.items[site] : BYTES(""));
    culprit->callers = arena_copy(measurer->arena, out_contents(callers));
    culprit->stack = arena_copy(measurer->arena, out_contents(whole));
}

static void describe_class(void *context, uint32_t name, GrowthCulprit *culprit)
{
    const Measurer *measurer = context;
    culprit->name = arena_copy(measurer->arena, strpool_get(measurer->classes, (StrId){name}));
}

static int64_t count_broken(const Measurer *measurer, const HeapChanges *changes)
{
    const Profile *profile = measurer->stacks.profile;
    bool *is_broken = ARENA_ARRAY(measurer->scratch, bool, profile->stacks.len);
    for (uint32_t stack = 0; stack < profile->stacks.len; stack++) {
        uint32_t parent = profile->stacks.items[stack].parent;
        is_broken[stack] = parent == PROFILE_ROOT ? is_marker(profile, stack) : is_broken[parent];
    }
    int64_t bytes = 0;
    for (size_t i = 0; i < changes->changes.len; i++) {
        HeapChange change = changes->changes.items[i];
        if (change.bytes > 0 && change.key != PROFILE_ROOT && is_broken[change.key])
            bytes = wrapping_add(bytes, change.bytes);
    }
    return bytes;
}

static void add_heap(Measurer *measurer, const HeapSeries *series, HeapChanges *changes)
{
    const Model *model = measurer->model;
    int64_t *times = ARENA_ARRAY(measurer->scratch, int64_t, series->dumps.len);
    for (size_t i = 0; i < series->dumps.len; i++) {
        times[i] = heap_dump_ts(model, series->dumps.items[i]);
        changes->sampling_interval = MAX_OF(
            changes->sampling_interval, heap_dump_sampling_interval(model, series->dumps.items[i]));
    }
    bool is_native = series->name.index != 0;
    if (changes->sampling_interval <= 0)
        changes->sampling_interval = changes->smallest_sample;
    changes->times = times;
    changes->dump_count = series->dumps.len;
    changes->counts_allocations = is_native;
    changes->describe = is_native ? describe_stack : describe_class;
    changes->context = measurer;

    GrowthPool pool = {
        is_native ? POOL_NATIVE_HEAP : POOL_JAVA_HEAP,
        series->upid,
        is_native ? model_cstring(model, series->name) : "Java heap",
        .reports_frees = !bytes_is(model_text(model, series->name), HEAP_NAME_ART),
        .from_startup = !is_native || heap_dump_from_startup(model, series->dumps.items[0]) == 1,
        .broken_bytes = is_native ? count_broken(measurer, changes) : 0,
        .first_rss_bytes = growth_counters_rss(measurer->counters, series->upid, times[0]),
        .last_rss_bytes =
            growth_counters_rss(measurer->counters, series->upid, times[series->dumps.len - 1]),
    };
    growth_rank(measurer->arena, changes, measurer->most, &pool);
    VEC_PUSH(measurer->arena, &measurer->growth.pools, pool);
}

static void add_native_heaps(Measurer *measurer)
{
    const Model *model = measurer->model;
    HeapList list = heap_list(measurer->scratch, model, HEAP_NATIVE, measurer->in_app);
    HeapChanges *heaps = ARENA_ARRAY(measurer->scratch, HeapChanges, list.series.len);
    for (RowId row = 0; row < heap_profile_allocation_row_count(model); row++) {
        DumpPlace place = list.places[heap_profile_allocation_dump_id(model, row)];
        if (place.series == NO_ROW)
            continue;
        uint32_t stack = profile_read_callsite(&measurer->stacks,
                                               heap_profile_allocation_callsite_id(model, row));
        HeapChanges *heap = &heaps[place.series];
        int64_t size = heap_profile_allocation_size(model, row);
        int64_t count = heap_profile_allocation_count(model, row);
        VEC_PUSH(measurer->scratch, &heap->changes, (HeapChange){place.position, stack, size});
        int64_t each = size / MAX_OF(count, 1);
        if (each > 0 && (!heap->smallest_sample || each < heap->smallest_sample))
            heap->smallest_sample = each;
    }
    for (size_t i = 0; i < list.series.len; i++)
        add_heap(measurer, &list.series.items[i], &heaps[i]);
}

/* A dump that lost objects would look like a fall, so it counts only if no other is whole. */
static HeapSeries whole_dumps(const Measurer *measurer, const HeapSeries *series)
{
    HeapSeries whole = {series->upid};
    for (size_t i = 0; i < series->dumps.len; i++)
        if (heap_dump_is_complete(measurer->model, series->dumps.items[i]) ||
            (whole.dumps.len == 0 && i + 1 == series->dumps.len))
            VEC_PUSH(measurer->scratch, &whole.dumps, series->dumps.items[i]);
    return whole;
}

static void add_java_heap(Measurer *measurer, HeapSeries series)
{
    HeapChanges heap = {0};
    measurer->classes = strpool_new(measurer->scratch);
    for (uint32_t position = 0; position < series.dumps.len; position++) {
        Histogram histogram =
            histogram_of_dump(measurer->scratch, measurer->model, series.dumps.items[position]);
        for (size_t i = 0; i < histogram.classes.len; i++) {
            const ClassTotals *totals = &histogram.classes.items[i];
            int64_t bytes = retained_total(totals->own);
            StrId name =
                strpool_intern(measurer->classes,
                               histogram_lasting_name(measurer->scratch, measurer->model, totals));
            /* It holds until the next dump, which counts everything again. */
            VEC_PUSH(measurer->scratch, &heap.changes, (HeapChange){position, name.index, bytes});
            if (position + 1 < series.dumps.len)
                VEC_PUSH(measurer->scratch, &heap.changes,
                         (HeapChange){position + 1, name.index, wrapping_sub(0, bytes)});
        }
    }
    add_heap(measurer, &series, &heap);
}

static int compare_pools(const void *left, const void *right)
{
    const GrowthPool *a = left, *b = right;
    int order = COMPARE(growth_kind_grows(b->fit.kind), growth_kind_grows(a->fit.kind));
    order = order ? order : COMPARE(a->kind >= POOL_ANONYMOUS, b->kind >= POOL_ANONYMOUS);
    order = order ? order : COMPARE(b->fit.bytes_per_minute, a->fit.bytes_per_minute);
    order = order ? order : COMPARE(b->fit.last_bytes, a->fit.last_bytes);
    order = order ? order : COMPARE(a->upid, b->upid);
    return order ? order : strcmp(a->name, b->name);
}

Growth growth_measure(Arena *arena, const Model *model, const bool *in_app, size_t most)
{
    static const ProfileOptions everything;
    Arena *scratch = arena_new(arena);
    Measurer measurer = {arena,
                         scratch,
                         model,
                         in_app,
                         most,
                         growth_counters_read(scratch, model, in_app),
                         {profile_new(scratch), model, &everything, scratch}};
    add_native_heaps(&measurer);
    HeapList java = heap_list(scratch, model, HEAP_JAVA, in_app);
    for (size_t i = 0; i < java.series.len; i++)
        add_java_heap(&measurer, whole_dumps(&measurer, &java.series.items[i]));
    growth_counters_add_pools(arena, measurer.counters, &measurer.growth);
    VEC_SORT(&measurer.growth.pools, compare_pools);
    arena_free(scratch);
    return measurer.growth;
}
