/* Each call becomes a slice, and each stretch between two events a sample of the method that was
 * running. A call's first sample counts 1 and its others 0, so a function's own samples are its
 * calls. One thread puts the events in order while another writes these rows. */
#include "base/parallel.h"
#include "import/art/call_order.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/slices.h"
#include "model/stats.h"
#include "model/threads.h"
#include "model/tracks.h"

enum { BATCHES = 8 };

static const Stat stat_stray = {"art_method_unmatched_exits", SEVERITY_ERROR,
                                "exits from a method other than the one last entered", false};

typedef struct {
    Utid utid;
    RowId track;
    VEC(RowId) open; /* The slice at each depth. */
} Lane;

typedef struct {
    const Calls *calls;
    Model *model;
    Arena *arena; /* The writing thread's. */
    Monitor *monitor;
    CallOrder *order;
    Lane *lanes; /* By thread. */
    RowId cpu_event, wall_event;
    StrId category;
    size_t done, total; /* Events. */
    bool has_deep_calls;
} Writer;

static void add_slice(Writer *writer, Lane *lane, const CallStretch *entry)
{
    if (UNLIKELY(entry->depth >= SLICES_MAX_DEPTH)) {
        writer->has_deep_calls = true;
        return;
    }
    SliceRow row = slice_blank();
    row.ts = wrapping_add(writer->calls->start, entry->from.wall);
    row.dur = entry->exit ? entry->exit->wall - entry->from.wall : DUR_UNFINISHED;
    row.track_id = lane->track;
    row.category = writer->category;
    row.name = writer->calls->methods.items[entry->method].with_signature;
    row.depth = entry->depth;
    lane->open.len = entry->depth;
    row.parent_id = lane->open.len ? VEC_LAST(&lane->open) : NO_ROW;
    if (writer->calls->clocks == CLOCKS_BOTH) {
        row.thread_ts = entry->from.cpu;
        row.thread_dur = entry->exit ? entry->exit->cpu - entry->from.cpu : CELL_NULL;
    }
    VEC_PUSH(writer->arena, &lane->open, slice_append(writer->model, &row));
}

static void add_samples(Writer *writer, const Lane *lane, const CallStretch *stretch)
{
    CallTime from = stretch->from, to = stretch->to;
    bool is_call = stretch->method != METHOD_UNSTATED;
    PerfSampleRow row = perf_sample_blank();
    row.ts = wrapping_add(writer->calls->start, from.wall);
    row.utid = lane->utid;
    row.callsite_id = stretch->callsite;
    row.samples = is_call;
    row.perf_session_id = writer->cpu_event;
    row.weight = writer->calls->clocks == CLOCKS_BOTH ? to.cpu - from.cpu : to.wall - from.wall;
    if (writer->cpu_event != NO_ROW && (row.weight || is_call))
        perf_sample_append(writer->model, &row);
    row.perf_session_id = writer->wall_event;
    row.weight = to.wall - from.wall;
    if (writer->wall_event != NO_ROW && (row.weight || is_call))
        perf_sample_append(writer->model, &row);
}

static bool order_batch(void *writer, void *batch, bool *last, Error *err)
{
    (void)err;
    *last = !call_order_next(((const Writer *)writer)->order, batch);
    return true;
}

static bool write_batch(void *context, void *batch, Error *err)
{
    Writer *writer = context;
    const CallStretches stretches = *(const CallStretches *)batch;
    for (size_t at = 0; at < stretches.len; at++) {
        const CallStretch *stretch = &stretches.items[at];
        Lane *lane = &writer->lanes[stretch->thread];
        if (stretch->method != METHOD_UNSTATED)
            add_slice(writer, lane, stretch);
        add_samples(writer, lane, stretch);
    }
    writer->done = MIN_OF(writer->done + stretches.len, writer->total);
    monitor_progress(writer->monitor, "Reading", writer->done, writer->total);
    return monitor_continue(writer->monitor, err);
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
                     .arena = arena_new(calls->arena),
                     .monitor = monitor,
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
        writer.total += calls->threads.items[at]->events.len;

    /* An arena serves one thread, and the model's own is the other's. */
    Arena *tables = arena_new(model->arena);
    *slice_table(model) = *table_new(tables, &slice_spec);
    *perf_sample_table(model) = *table_new(tables, &perf_sample_spec);
    return writer;
}

/* Dalvik and recent ART number threads themselves, so only its name tells the main one. */
static Lane *add_lanes(const Calls *calls)
{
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

    Lane *lanes = ARENA_ARRAY(calls->arena, Lane, calls->threads.len);
    for (size_t at = 0; at < calls->threads.len; at++) {
        const CallThread *thread = calls->threads.items[at];
        Utid utid = threads_get_in(threads, at == main_thread ? pid : thread->id, pid);
        threads_set_name(threads, utid, thread->name, THREAD_NAME_DESCRIPTOR);
        if (thread->events.len)
            lanes[at] = (Lane){.utid = utid, .track = tracks_of_thread(tracks, utid)};
    }
    return lanes;
}

bool calls_store(Calls *calls, Monitor *monitor, Error *err)
{
    Writer writer = new_writer(calls, monitor);
    writer.lanes = add_lanes(calls);
    CallStretches batches[BATCHES] = {0};
    Pipeline pipeline = {.produce = order_batch,
                         .consume = write_batch,
                         .context = &writer,
                         .batches = batches,
                         .batch_count = BATCHES,
                         .batch_size = sizeof *batches};
    if (!parallel_pipeline(&pipeline, err))
        return false;
    if (writer.total && calls->end > 0)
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
