/* The profile of a recording's samples: one measure for each event. One thread finds the samples'
 * stacks and another adds their weights, since both mostly wait for memory. */
#include "analysis/profile/source.h"
#include "base/parallel.h"
#include "model/sampled_event.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"

enum { WARMED_AT_ONCE = 64, CALLSITES_AHEAD = 16, BLOCKS_IN_FLIGHT = 4 };

/* What a utid was last found to be. Its name can change between samples. */
typedef struct {
    bool known;
    StrId comm;
    uint32_t thread;
} KnownThread;

typedef struct {
    RowId first;
    size_t count;
    Cell ts[BLOCK_ROWS], utid[BLOCK_ROWS], callsite[BLOCK_ROWS], event[BLOCK_ROWS];
    Cell weight[BLOCK_ROWS], samples[BLOCK_ROWS], comm[BLOCK_ROWS], unwind_error[BLOCK_ROWS];
    uint32_t thread[BLOCK_ROWS], stack[BLOCK_ROWS];
} SampleBlock;

typedef struct {
    ProfileReader *reader;
    ProfileMeasure **measures; /* By event; NULL where not wanted. */
    double steps_per_ns;       /* Zero if no activity is gathered. */

    /* Of the thread that finds stacks. */
    KnownThread *threads;
    RowId next_row;

    /* Of the one that adds weights. By utid: where its last activity went, in whichever measure. */
    size_t *last_activity;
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

static void add_activity(SampleReader *samples, ProfileMeasure *measure, Utid utid, int64_t ts,
                         ProfileEntry entry)
{
    Profile *profile = samples->reader->profile;
    double position = ((double)ts - (double)profile->span.start) * samples->steps_per_ns;
    uint32_t step = (uint32_t)MAX_OF(0, MIN_OF(position, PROFILE_ACTIVITY_STEPS - 1));
    size_t *latest = &samples->last_activity[utid];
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

/* Sets the sample's thread, or PROFILE_FILTERED, and its stack. */
static void resolve_sample(SampleReader *samples, SampleBlock *block, size_t at)
{
    ProfileReader *reader = samples->reader;
    block->thread[at] = PROFILE_FILTERED;
    if (!samples->measures[block->event[at]] || block->ts[at] < reader->window.start ||
        block->ts[at] > reader->window.end)
        return;
    const IntMap *cpus = &reader->options->cpus;
    if (UNLIKELY(cpus->len) &&
        !intmap_find(cpus, (uint64_t)perf_sample_cpu(reader->model, block->first + (RowId)at)))
        return;

    KnownThread *known = &samples->threads[block->utid[at]];
    StrId comm = cell_to_text(block->comm[at]);
    if (UNLIKELY(!known->known || !str_same(known->comm, comm)))
        *known =
            (KnownThread){true, comm, profile_read_thread(reader, (Utid)block->utid[at], comm)};
    block->thread[at] = known->thread;
    if (known->thread != PROFILE_FILTERED)
        block->stack[at] = profile_read_callsite(reader, cell_to_ref(block->callsite[at]));
}

static void add_sample(SampleReader *samples, const SampleBlock *block, size_t at)
{
    ProfileReader *reader = samples->reader;
    if (block->thread[at] == PROFILE_FILTERED)
        return;
    ProfileMeasure *measure = samples->measures[block->event[at]];
    ProfileEntry entry = {block->stack[at], block->thread[at], block->samples[at],
                          block->weight[at]};
    profile_add(reader->profile, measure, entry);
    if (UNLIKELY(block->unwind_error[at] != CELL_NULL))
        *intmap_slot(reader->profile->weights_arena, &measure->failed_unwinds, entry.stack, NULL) +=
            (uint64_t)entry.samples;
    if (samples->steps_per_ns > 0)
        add_activity(samples, measure, (Utid)block->utid[at], block->ts[at], entry);
    if (reader->options->keeps_samples) {
        int64_t cpu = perf_sample_cpu(reader->model, block->first + (RowId)at);
        VEC_PUSH(reader->profile->weights_arena, &measure->timeline,
                 (ProfileSample){block->ts[at], cpu == CELL_NULL ? -1 : (int32_t)cpu, entry});
    }
}

/* Fetches the entries that a batch of samples will add to, so that their cache misses overlap.
 * Unless this is inlined first, GCC takes it for a call without effect and drops it. */
__attribute__((always_inline)) static inline void
warm_up(const SampleReader *samples, const SampleBlock *block, size_t first, size_t count)
{
#pragma GCC unroll 2
    for (int depth = 0; depth < PROFILE_PREFETCH_DEPTH; depth++)
        for (size_t at = first; at < first + count; at++)
            if (block->thread[at] != PROFILE_FILTERED)
                profile_prefetch(samples->measures[block->event[at]], block->stack[at],
                                 block->thread[at], depth);
}

static void read_block(const Table *table, RowId first, size_t count, SampleBlock *block)
{
    block->first = first;
    block->count = count;
    table_read(table, perf_sample_column_ts, first, count, block->ts);
    table_read(table, perf_sample_column_utid, first, count, block->utid);
    table_read(table, perf_sample_column_callsite_id, first, count, block->callsite);
    table_read(table, perf_sample_column_perf_session_id, first, count, block->event);
    table_read(table, perf_sample_column_weight, first, count, block->weight);
    table_read(table, perf_sample_column_samples, first, count, block->samples);
    table_read(table, perf_sample_column_comm, first, count, block->comm);
    table_read(table, perf_sample_column_unwind_error, first, count, block->unwind_error);
}

static bool find_stacks(void *context, void *batch, bool *last, Error *err)
{
    (void)err;
    SampleReader *samples = context;
    SampleBlock *block = batch;
    const Table *table = perf_sample_table(samples->reader->model);
    read_block(table, samples->next_row, MIN_OF(table->row_count - samples->next_row, BLOCK_ROWS),
               block);
    for (size_t at = 0; at < block->count; at++) {
        if (at + CALLSITES_AHEAD < block->count)
            profile_prefetch_callsite(samples->reader,
                                      cell_to_ref(block->callsite[at + CALLSITES_AHEAD]));
        resolve_sample(samples, block, at);
    }
    samples->next_row += (RowId)block->count;
    *last = samples->next_row == table->row_count;
    return true;
}

static bool add_weights(void *context, void *batch, Error *err)
{
    (void)err;
    const SampleBlock *block = batch;
    for (size_t at = 0; at < block->count; at++) {
        if (at % WARMED_AT_ONCE == 0)
            warm_up(context, block, at, MIN_OF(block->count - at, (size_t)WARMED_AT_ONCE));
        add_sample(context, block, at);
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
    samples->threads = ARENA_ARRAY(reader->scratch, KnownThread, thread_row_count(model));
    samples->last_activity = ARENA_ARRAY(reader->scratch, size_t, thread_row_count(model));
    TimeSpan span = {MAX_OF(bounds.start, reader->window.start),
                     MIN_OF(bounds.end, reader->window.end)};
    if (reader->options->for_page && has_times && span.end > span.start) {
        reader->profile->span = span;
        samples->steps_per_ns = PROFILE_ACTIVITY_STEPS / ((double)span.end - (double)span.start);
    }

    size_t count = MIN_OF(table->row_count / BLOCK_ROWS + 1, BLOCKS_IN_FLIGHT);
    SampleBlock *blocks = ARENA_ARRAY(reader->scratch, SampleBlock, count);
    return parallel_pipeline(
        &(Pipeline){find_stacks, add_weights, samples, blocks, count, sizeof *blocks}, err);
}

const ProfileSource samples_source = {.order = 10, .is_in = has_samples, .read = read_samples};
