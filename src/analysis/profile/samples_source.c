/* The profile of a recording's samples: one measure for each event. One thread finds the samples'
 * stacks and another adds their weights, since both mostly wait for memory. */
#include "analysis/profile/source.h"
#include "base/parallel.h"
#include "model/sampled_event.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"

enum {
    WARMED_AT_ONCE = 64,
    ENTRIES_IN_CACHE = 1 << 15,
    BATCH_ROWS = 8 * BLOCK_ROWS, /* Waking the other thread is slow. */
    BATCHES_IN_FLIGHT = 4,
};

/* What a utid was last found to be. Its name can change between samples. */
typedef struct {
    bool known;
    StrId comm;
    uint32_t thread;
} KnownThread;

/* The samples that the filters keep. Little else is passed on, since one core is slow to read what
 * another has written. */
typedef struct {
    RowId first, end;
    size_t count;
    uint16_t offset[BATCH_ROWS]; /* From `first`. */
    uint32_t thread[BATCH_ROWS], stack[BATCH_ROWS];
} KeptSamples;

/* Of the thread that finds stacks. */
typedef struct {
    Cell ts[BLOCK_ROWS]; /* Zeros unless the options give a window. */
    Cell utid[BLOCK_ROWS], event[BLOCK_ROWS], comm[BLOCK_ROWS], callsite[BLOCK_ROWS];
    KnownThread *threads;
    RowId next_row;
} StackFinder;

/* Of the one that adds weights. */
typedef struct {
    Cell ts[BLOCK_ROWS], utid[BLOCK_ROWS], event[BLOCK_ROWS];
    Cell weight[BLOCK_ROWS], samples[BLOCK_ROWS], unwind_error[BLOCK_ROWS];
    size_t *last_activity; /* By utid: where its last activity went, in whichever measure. */
} WeightAdder;

typedef struct {
    ProfileReader *reader;
    ProfileMeasure **measures; /* By event; NULL where not wanted. */
    double steps_per_ns;       /* Zero if no activity is gathered. */
    StackFinder *finder;
    WeightAdder *adder;
} SampleReader;

static bool has_samples(const Model *model)
{
    return perf_sample_row_count(model) > 0;
}

static ProfileMeasure *measure_of(const ProfileReader *reader, RowId id)
{
    const Model *model = reader->model;
    PerfEventRow event = perf_event_row(model, id);
    /* One kind of core can still be asked for by its own name. */
    Bytes name = model_text(model, event.name);
    if (!bytes_equal(name, bytes_of(reader->options->measure)))
        name = sampled_event_shared_name(reader->scratch, model, id);
    return profile_measure(reader->profile, name.len ? name : BYTES(""),
                           units_from_name(model_text(model, event.unit)));
}

static ProfileMeasure **add_measures(const ProfileReader *reader, bool has_times)
{
    const Model *model = reader->model;
    RowId count = perf_event_row_count(model);
    for (RowId id = 0; id < count; id++) {
        PerfEventRow event = perf_event_row(model, id);
        ProfileMeasure *measure = measure_of(reader, id);
        measure->is_sampled = true;
        measure->is_waiting = event.kind == EVENT_OFF_CPU;
        /* Formats without times are aggregates, whose many roots are no sign of damage. */
        measure->has_callers |= event.has_stacks && has_times;
        measure->has_unchecked_stacks |= event.has_stacks && !event.is_unwound;
        measure->lost_samples = wrapping_add(measure->lost_samples, event.lost_samples);
        if (measure->unit == UNIT_NS && measure->is_waiting)
            measure->label = profile_intern(reader->profile, BYTES("Off-CPU time"));
        else if (measure->unit == UNIT_NS && event.kind == EVENT_ON_CPU && id == 0)
            measure->label = profile_intern(reader->profile, BYTES("CPU time"));
    }
    /* Only now do the measures stay where they are. */
    ProfileMeasure **measures = ARENA_ARRAY(reader->scratch, ProfileMeasure *, count);
    for (RowId id = 0; id < count; id++) {
        ProfileMeasure *measure = measure_of(reader, id);
        measures[id] = profile_wants(reader, measure) ? measure : NULL;
    }
    return measures;
}

static inline void add_activity(const SampleReader *samples, ProfileMeasure *measure, Utid utid,
                                int64_t ts, ProfileEntry entry)
{
    Profile *profile = samples->reader->profile;
    double position = ((double)ts - (double)profile->span.start) * samples->steps_per_ns;
    uint32_t step = (uint32_t)MAX_OF(0, MIN_OF(position, PROFILE_ACTIVITY_STEPS - 1));
    size_t *latest = &samples->adder->last_activity[utid];
    if (*latest < measure->activity.len) {
        ProfileActivity *last = &measure->activity.items[*latest];
        if (last->step == step && last->thread == entry.thread) {
            last->weight = wrapping_add(last->weight, entry.weight);
            return;
        }
    }
    *latest = measure->activity.len;
    VEC_PUSH(profile->weights_arena, &measure->activity,
             (ProfileActivity){entry.thread, step, entry.weight});
}

static inline bool is_wanted(const SampleReader *samples, RowId row)
{
    const ProfileReader *reader = samples->reader;
    const StackFinder *finder = samples->finder;
    size_t at = row % BLOCK_ROWS;
    const IntMap *cpus = &reader->options->cpus;
    return samples->measures[finder->event[at]] && finder->ts[at] >= reader->window.start &&
           finder->ts[at] <= reader->window.end &&
           (LIKELY(cpus->len == 0) ||
            intmap_find(cpus, (uint64_t)perf_sample_cpu(reader->model, row)));
}

/* Finds the stacks of the last `count` samples kept, whose callsites are first in the finder. */
static void read_stacks(const SampleReader *samples, KeptSamples *kept, size_t count)
{
    profile_read_callsites(samples->reader, samples->finder->callsite, count,
                           kept->stack + kept->count);
    kept->count += count;
}

static void keep_block(const SampleReader *samples, KeptSamples *kept, RowId first)
{
    const Table *table = perf_sample_table(samples->reader->model);
    StackFinder *finder = samples->finder;
    size_t count = table_read_block(table, perf_sample_column_utid, first, finder->utid),
           waiting = 0;
    if (samples->reader->options->start || samples->reader->options->end)
        table_read_block(table, perf_sample_column_ts, first, finder->ts);
    table_read_block(table, perf_sample_column_perf_session_id, first, finder->event);
    table_read_block(table, perf_sample_column_comm, first, finder->comm);
    table_read_block(table, perf_sample_column_callsite_id, first, finder->callsite);
    for (RowId at = 0; at < count; at++) {
        if (!is_wanted(samples, first + at))
            continue;
        KnownThread *known = &finder->threads[finder->utid[at]];
        StrId comm = cell_to_text(finder->comm[at]);
        if (UNLIKELY(!known->known || !str_same(known->comm, comm))) {
            read_stacks(samples, kept, waiting); /* Strings are numbered as samples reach them. */
            waiting = 0;
            *known = (KnownThread){
                true, comm, profile_read_thread(samples->reader, (Utid)finder->utid[at], comm)};
        }
        kept->offset[kept->count + waiting] = (uint16_t)(first + at - kept->first);
        kept->thread[kept->count + waiting] = known->thread;
        finder->callsite[waiting] = finder->callsite[at];
        waiting += known->thread != PROFILE_FILTERED;
    }
    read_stacks(samples, kept, waiting);
}

static bool find_stacks(void *context, void *batch, bool *last, Error *err)
{
    (void)err;
    const SampleReader *samples = context;
    KeptSamples *kept = batch;
    RowId rows = perf_sample_row_count(samples->reader->model);
    kept->first = samples->finder->next_row;
    kept->end = samples->finder->next_row = kept->first + MIN_OF(rows - kept->first, BATCH_ROWS);
    kept->count = 0;
    for (RowId first = kept->first; first < kept->end; first += BLOCK_ROWS)
        keep_block(samples, kept, first);
    *last = kept->end == rows;
    return true;
}

static inline void add_sample(const SampleReader *samples, const KeptSamples *kept, size_t index)
{
    const ProfileReader *reader = samples->reader;
    const WeightAdder *adder = samples->adder;
    size_t at = kept->offset[index] % BLOCK_ROWS;
    ProfileMeasure *measure = samples->measures[adder->event[at]];
    ProfileEntry entry = {kept->stack[index], kept->thread[index], adder->samples[at],
                          adder->weight[at]};
    profile_add(reader->profile, measure, entry);
    if (UNLIKELY(adder->unwind_error[at] != CELL_NULL))
        *intmap_slot(reader->profile->weights_arena, &measure->failed_unwinds, entry.stack, NULL) +=
            (uint64_t)entry.samples;
    if (samples->steps_per_ns > 0)
        add_activity(samples, measure, (Utid)adder->utid[at], adder->ts[at], entry);
    if (reader->options->keeps_samples) {
        int64_t cpu = perf_sample_cpu(reader->model, kept->first + kept->offset[index]);
        VEC_PUSH(reader->profile->weights_arena, &measure->timeline,
                 (ProfileSample){adder->ts[at], cpu == CELL_NULL ? -1 : (int32_t)cpu, entry});
    }
}

/* Fetches the entries that some samples will add to, so that their cache misses overlap.
 * Unless this is inlined first, GCC takes it for a call without effect and drops it. */
__attribute__((always_inline)) static inline void
warm_up(const SampleReader *samples, const KeptSamples *kept, size_t first, size_t end)
{
    const Cell *events = samples->adder->event;
    if (samples->measures[events[kept->offset[first] % BLOCK_ROWS]]->entries.len < ENTRIES_IN_CACHE)
        return;
#pragma GCC unroll 2
    for (int depth = 0; depth < PROFILE_PREFETCH_DEPTH; depth++)
        for (size_t i = first; i < end; i++)
            profile_prefetch(samples->measures[events[kept->offset[i] % BLOCK_ROWS]],
                             kept->stack[i], kept->thread[i], depth);
}

/* Adds the samples from `first` to `end`, which lie in one block of the table. */
static void add_block(const SampleReader *samples, const KeptSamples *kept, size_t first,
                      size_t end)
{
    const Table *table = perf_sample_table(samples->reader->model);
    WeightAdder *adder = samples->adder;
    RowId row = kept->first + kept->offset[first] / BLOCK_ROWS * BLOCK_ROWS;
    table_read_block(table, perf_sample_column_ts, row, adder->ts);
    table_read_block(table, perf_sample_column_utid, row, adder->utid);
    table_read_block(table, perf_sample_column_perf_session_id, row, adder->event);
    table_read_block(table, perf_sample_column_weight, row, adder->weight);
    table_read_block(table, perf_sample_column_samples, row, adder->samples);
    table_read_block(table, perf_sample_column_unwind_error, row, adder->unwind_error);
    while (first < end) {
        size_t stop = MIN_OF(first + WARMED_AT_ONCE, end);
        warm_up(samples, kept, first, stop);
        for (; first < stop; first++)
            add_sample(samples, kept, first);
    }
}

static bool add_weights(void *context, void *batch, Error *err)
{
    (void)err;
    const KeptSamples *kept = batch;
    for (size_t first = 0, end; first < kept->count; first = end) {
        end = MIN_OF(first + BLOCK_ROWS, kept->count);
        while (kept->offset[end - 1] / BLOCK_ROWS != kept->offset[first] / BLOCK_ROWS)
            end--;
        add_block(context, kept, first, end);
    }
    return true;
}

static bool read_samples(ProfileReader *reader, Error *err)
{
    const Model *model = reader->model;
    const Table *table = perf_sample_table(model);
    TimeSpan bounds = notes_bounds(model);
    bool has_times = perf_sample_ts(model, table->row_count - 1) != 0;

    SampleReader *samples = ARENA_NEW(reader->scratch, SampleReader);
    samples->reader = reader;
    samples->measures = add_measures(reader, has_times);
    samples->finder = ARENA_NEW(reader->scratch, StackFinder);
    samples->finder->threads = ARENA_ARRAY(reader->scratch, KnownThread, thread_row_count(model));
    samples->adder = ARENA_NEW(reader->scratch, WeightAdder);
    samples->adder->last_activity = ARENA_ARRAY(reader->scratch, size_t, thread_row_count(model));
    TimeSpan span = {MAX_OF(bounds.start, reader->window.start),
                     MIN_OF(bounds.end, reader->window.end)};
    if (reader->options->for_page && has_times && span.end > span.start) {
        reader->profile->span = span;
        samples->steps_per_ns = PROFILE_ACTIVITY_STEPS / ((double)span.end - (double)span.start);
    }

    size_t count = MIN_OF(table->row_count / BATCH_ROWS + 1, BATCHES_IN_FLIGHT);
    KeptSamples *batches = ARENA_ARRAY(reader->scratch, KeptSamples, count);
    return parallel_pipeline(
        &(Pipeline){find_stacks, add_weights, samples, batches, count, sizeof *batches}, err);
}

const ProfileSource samples_source = {.order = 10, .is_in = has_samples, .read = read_samples};
