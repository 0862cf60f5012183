/* Each call becomes a slice, and each stretch between two events a sample of the method that was
 * running. A call's first sample counts 1 and its others 0, so a function's own samples are its
 * calls. Ordering the events, finding their stacks and filling each table are stages. */
#include "base/stages.h"
#include "import/art/call_order.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/slices.h"
#include "model/stats.h"
#include "model/threads.h"
#include "model/tracks.h"

enum { EVENTS_IN_BATCH = 16384 };

static const Stat stat_stray = {"art_method_unmatched_exits", SEVERITY_ERROR,
                                "exits from a method other than the one last entered", false};

typedef struct {
    Utid utid;
    RowId track;
    RowId *callsites; /* Of the stack that has that many calls open. */
} Lane;

/* The next rows of perf_sample, in the columns that are not null. */
typedef struct {
    Cell ts[TABLE_TAIL_STRIDE], utid[TABLE_TAIL_STRIDE], callsite[TABLE_TAIL_STRIDE];
    Cell event[TABLE_TAIL_STRIDE], weight[TABLE_TAIL_STRIDE], calls[TABLE_TAIL_STRIDE];
    uint32_t count;
} SampleBlock;

typedef struct {
    const Calls *calls;
    Model *model;
    Monitor *monitor;
    CallOrder *order;
    Lane *lanes; /* By thread. */
    RowId cpu_event, wall_event;
    SampleBlock *samples;
    StrId category;
    size_t event_count;
    bool has_deep_calls;
} Writer;

static bool order_events(const StageWork *work, Error *err)
{
    const Writer *writer = work->context;
    call_order_next(writer->order, EVENTS_IN_BATCH, work->arena, work->batch);
    monitor_progress(writer->monitor, "Reading", work->number * EVENTS_IN_BATCH,
                     writer->event_count);
    return monitor_continue(writer->monitor, err);
}

static bool find_callsites(const StageWork *work, Error *err)
{
    (void)err;
    const Writer *writer = work->context;
    call_order_find_callsites(writer->order, work->batch);
    return true;
}

static void add_slice(const Writer *writer, const Call *call)
{
    SliceRow row = slice_blank();
    row.ts = wrapping_add(writer->calls->start, call->from.wall);
    row.dur = call->length.wall;
    row.track_id = writer->lanes[call->thread].track;
    row.category = writer->category;
    row.name = writer->calls->methods.items[call->method].with_signature;
    row.depth = call->depth;
    row.parent_id = call->parent;
    if (writer->calls->clocks == CLOCKS_BOTH) {
        row.thread_ts = call->from.cpu;
        row.thread_dur = call->length.cpu;
    }
    slice_append(writer->model, &row);
}

static bool write_slices(const StageWork *work, Error *err)
{
    (void)err;
    Writer *writer = work->context;
    const CallBatch batch = *(const CallBatch *)work->batch;
    for (size_t at = 0; at < batch.calls.len; at++) {
        if (LIKELY(batch.calls.items[at].depth < SLICES_MAX_DEPTH))
            add_slice(writer, &batch.calls.items[at]);
        else
            writer->has_deep_calls = true;
    }
    for (size_t at = 0; at < batch.ends.len; at++) {
        CallEnd end = batch.ends.items[at];
        slice_set_dur(writer->model, end.number, end.length.wall);
        if (writer->calls->clocks == CLOCKS_BOTH)
            slice_set_thread_dur(writer->model, end.number, end.length.cpu);
    }
    return true;
}

static void flush_samples(Model *model, SampleBlock *block)
{
    const Cell *columns[perf_sample_width] = {[perf_sample_column_ts] = block->ts,
                                              [perf_sample_column_utid] = block->utid,
                                              [perf_sample_column_callsite_id] = block->callsite,
                                              [perf_sample_column_perf_session_id] = block->event,
                                              [perf_sample_column_weight] = block->weight,
                                              [perf_sample_column_samples] = block->calls};
    table_append_block(perf_sample_table(model), columns, block->count);
    block->count = 0;
}

static inline void add_sample(const Writer *writer, const CallStretch *stretch, RowId callsite,
                              RowId event, int64_t weight)
{
    SampleBlock *block = writer->samples;
    size_t at = block->count;
    block->ts[at] = wrapping_add(writer->calls->start, stretch->start);
    block->utid[at] = writer->lanes[stretch->thread].utid;
    block->callsite[at] = callsite;
    block->event[at] = event;
    block->weight[at] = weight;
    block->calls[at] = stretch->is_call;
    block->count += (weight | stretch->is_call) != 0;
    if (UNLIKELY(block->count == BLOCK_ROWS))
        flush_samples(writer->model, block);
}

static bool write_samples(const StageWork *work, Error *err)
{
    (void)err;
    const Writer writer = *(const Writer *)work->context;
    const CallBatch batch = *(const CallBatch *)work->batch;
    for (size_t at = 0, next_call = 0; at < batch.stretches.len; at++) {
        const CallStretch *stretch = &batch.stretches.items[at];
        RowId *callsite = &writer.lanes[stretch->thread].callsites[stretch->open_calls];
        /* Looked up, since a branch would often be mispredicted. */
        const RowId *sources[] = {callsite, &batch.calls.items[next_call].callsite};
        *callsite = *sources[stretch->is_call];
        next_call += stretch->is_call;
        if (stretch->open_calls == 0)
            continue;
        CallTime length = stretch->length;
        if (writer.cpu_event != NO_ROW)
            add_sample(&writer, stretch, *callsite, writer.cpu_event,
                       writer.calls->clocks == CLOCKS_BOTH ? length.cpu : length.wall);
        if (writer.wall_event != NO_ROW)
            add_sample(&writer, stretch, *callsite, writer.wall_event, length.wall);
    }
    return true;
}

static RowId add_event(Model *model, const char *name)
{
    RowId event = sampled_event_get(model, bytes_of(name), UNIT_NS);
    perf_event_set_is_unwound(model, event, 1);
    return event;
}

static Writer new_writer(Calls *calls, Monitor *monitor)
{
    Model *model = calls->model;
    Writer writer = {.calls = calls,
                     .model = model,
                     .monitor = monitor,
                     .samples = ARENA_NEW(calls->arena, SampleBlock),
                     .category = model_intern(model, BYTES("method"))};
    writer.cpu_event =
        calls->clocks == CLOCKS_WALL ? NO_ROW : add_event(model, EVENT_NAME_CPU_TIME);
    writer.wall_event =
        calls->clocks == CLOCKS_CPU ? NO_ROW : add_event(model, EVENT_NAME_WALL_TIME);
    writer.order = call_order_new(calls);
    for (size_t at = 0; at < calls->methods.len; at++) {
        Method *method = &calls->methods.items[at];
        if (!method->name.index)
            method->with_signature = model_intern(model, BYTES("[unknown method]"));
    }
    for (size_t at = 0; at < calls->threads.len; at++)
        writer.event_count += calls->threads.items[at]->event_count;

    /* An arena serves one thread, and the model's own is taken by the callsites. */
    *slice_table(model) = *table_new(arena_new(model->arena), &slice_spec);
    *perf_sample_table(model) = *table_new(arena_new(model->arena), &perf_sample_spec);
    return writer;
}

/* Dalvik and recent ART number threads themselves, so only its name tells the main one. */
static void add_threads(Writer *writer)
{
    const Calls *calls = writer->calls;
    Threads *threads = threads_new(calls->arena, calls->model);
    Tracks *tracks = tracks_new(calls->arena, calls->model);
    threads_treat_zero_as_ordinary(threads);
    size_t main_thread = 0;
    while (main_thread < calls->threads.len &&
           !bytes_is(model_text(calls->model, calls->threads.items[main_thread]->name), "main"))
        main_thread++;
    int64_t pid = calls->pid;
    if (pid == 0 && main_thread < calls->threads.len)
        pid = calls->threads.items[main_thread]->id;

    /* The trace does not name the app, only the program that runs every app. */
    threads_set_process_name(threads, threads_get_process(threads, pid),
                             model_intern(calls->model, BYTES("app_process")), PROCESS_NAME_OTHER);

    writer->lanes = ARENA_ARRAY(calls->arena, Lane, calls->threads.len);
    for (size_t at = 0; at < calls->threads.len; at++) {
        const CallThread *thread = calls->threads.items[at];
        Utid utid = threads_get_in(threads, at == main_thread ? pid : thread->id, pid);
        threads_set_name(threads, utid, thread->name, THREAD_NAME_DESCRIPTOR);
        /* `open` never shrinks, so it has room for the deepest stack that it held. */
        size_t most_open = thread->earlier.len + thread->open.cap;
        if (thread->event_count)
            writer->lanes[at] =
                (Lane){.utid = utid,
                       .track = tracks_of_thread(tracks, utid),
                       .callsites = ARENA_ARRAY(calls->arena, RowId, most_open + 1)};
    }
}

bool calls_store(Calls *calls, Monitor *monitor, Error *err)
{
    Writer writer = new_writer(calls, monitor);
    add_threads(&writer);
    Stages stages = {.stages = {{STAGE_ORDERED, order_events},
                                {STAGE_ORDERED, find_callsites},
                                {STAGE_ORDERED, write_slices},
                                {STAGE_ORDERED, write_samples}},
                     .context = &writer,
                     .batch_count = writer.event_count / EVENTS_IN_BATCH + 1,
                     .batch_size = sizeof(CallBatch)};
    if (!stages_run(calls->arena, &stages, err))
        return false;
    if (writer.samples->count)
        flush_samples(calls->model, writer.samples);
    if (writer.event_count && calls->end > 0)
        notes_cover(calls->model, (TimeSpan){calls->start, wrapping_add(calls->start, calls->end)});
    if (calls->stray_exits)
        stats_add(calls->model, &stat_stray, calls->stray_exits);
    if (writer.has_deep_calls)
        notes_warn(calls->model,
                   "calls that nest deeper than the limit of %d are in the profile, but not on "
                   "the timeline",
                   SLICES_MAX_DEPTH);
    return true;
}
