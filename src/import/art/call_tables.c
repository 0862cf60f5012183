/* Merges the threads' calls by time. Each call becomes a slice, and each stretch between two events
 * a sample of the method that was running. A call's first sample counts 1 and its others 0, so a
 * function's own samples are its calls. */
#include <assert.h>

#include "import/art/calls.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/slices.h"
#include "model/stacks.h"
#include "model/stats.h"
#include "model/threads.h"
#include "model/tracks.h"

enum { EVENTS_PER_PROGRESS = 1 << 18 };

static const Stat stat_stray = {"art_method_unmatched_exits", SEVERITY_ERROR,
                                "exits from a method other than the one last entered", false};

typedef struct {
    RowId slice, callsite;
} Level;

typedef struct {
    const CallThread *thread;
    size_t next;
    int64_t wall; /* Of the next event. */
    Utid utid;
    RowId track;
    VEC(Level) levels;
} Lane;

typedef struct {
    const Calls *calls;
    Model *model;
    Stacks *stacks;
    RowId *frames; /* By method. */
    RowId cpu_event, wall_event;
    StrId category;
    bool has_deep_calls;
} Writer;

static RowId add_slice(Writer *writer, const Lane *lane, const CallEvent *entry, bool has_exit)
{
    if (UNLIKELY(lane->levels.len >= SLICES_MAX_DEPTH)) {
        writer->has_deep_calls = true;
        return NO_ROW;
    }
    CallTime end = lane->thread->events.items[entry->exit].time;
    SliceRow row = slice_blank();
    row.ts = wrapping_add(writer->calls->start, entry->time.wall);
    row.dur = has_exit ? end.wall - entry->time.wall : DUR_UNFINISHED;
    row.track_id = lane->track;
    row.category = writer->category;
    row.name = writer->calls->methods.items[entry->method].with_signature;
    row.depth = (int64_t)lane->levels.len;
    row.parent_id = lane->levels.len ? VEC_LAST(&lane->levels).slice : NO_ROW;
    if (writer->calls->clocks == CLOCKS_BOTH) {
        row.thread_ts = entry->time.cpu;
        row.thread_dur = has_exit ? end.cpu - entry->time.cpu : CELL_NULL;
    }
    return slice_append(writer->model, &row);
}

static void enter(Writer *writer, Lane *lane, const CallEvent *entry, bool has_exit)
{
    RowId callsite = lane->levels.len ? VEC_LAST(&lane->levels).callsite : NO_ROW;
    if (LIKELY(lane->levels.len < STACKS_MAX_DEPTH))
        callsite = stacks_callsite(writer->stacks, callsite, writer->frames[entry->method]);
    Level level = {.slice = add_slice(writer, lane, entry, has_exit), .callsite = callsite};
    VEC_PUSH(writer->calls->arena, &lane->levels, level);
}

static void add_samples(Writer *writer, const Lane *lane, CallTime from, CallTime to, bool is_call)
{
    assert(lane->levels.len > 0 && lane->levels.items);
    PerfSampleRow row = perf_sample_blank();
    row.ts = wrapping_add(writer->calls->start, from.wall);
    row.utid = lane->utid;
    row.callsite_id = VEC_LAST(&lane->levels).callsite;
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

/* Writes the lane's next event. False if it was the last. */
static bool step(Writer *writer, Lane *lane)
{
    const CallThread *thread = lane->thread;
    const CallEvent *event = &thread->events.items[lane->next];
    for (size_t at = lane->next ? 0 : thread->earlier.len; at-- > 0;) {
        CallEvent entry = thread->earlier.items[at];
        entry.time = event->time;
        enter(writer, lane, &entry, true);
        add_samples(writer, lane, entry.time, entry.time, true);
    }
    bool is_entry = event->method != METHOD_UNSTATED;
    if (is_entry)
        enter(writer, lane, event, event->exit != 0);
    else
        lane->levels.len--;

    bool has_more = ++lane->next < thread->events.len;
    CallTime until = has_more ? event[1].time
                              : (CallTime){.wall = MAX_OF(event->time.wall, writer->calls->end),
                                           .cpu = event->time.cpu};
    if (lane->levels.len)
        add_samples(writer, lane, event->time, until, is_entry);
    lane->wall = until.wall;
    return has_more;
}

/* Restores a heap whose earliest lane is first. */
static void sift_down(Lane **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->wall < heap[child]->wall;
        if (heap[at]->wall <= heap[child]->wall)
            return;
        Lane *later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

static RowId add_event(Model *model, const char *name)
{
    RowId event = sampled_event_get(model, bytes_of(name), UNIT_NS);
    perf_event_set_is_unwound(model, event, 1);
    return event;
}

static Writer new_writer(Calls *calls)
{
    Model *model = calls->model;
    Writer writer = {.calls = calls,
                     .model = model,
                     .stacks = stacks_new(calls->arena, model),
                     .frames = ARENA_ARRAY(calls->arena, RowId, calls->methods.len),
                     .category = model_intern(model, BYTES("method"))};
    writer.cpu_event =
        calls->clocks == CLOCKS_WALL ? NO_ROW : add_event(model, EVENT_NAME_CPU_TIME);
    writer.wall_event =
        calls->clocks == CLOCKS_CPU ? NO_ROW : add_event(model, EVENT_NAME_WALL_TIME);
    RowId mapping = stacks_named_mapping(writer.stacks, BYTES("[Java]"), MAPPING_DEX);
    for (size_t at = 0; at < calls->methods.len; at++) {
        Method *method = &calls->methods.items[at];
        writer.frames[at] = stacks_frame(writer.stacks, mapping, 0, method->name);
        if (!method->name.index)
            method->with_signature = model_intern(model, BYTES("[unknown method]"));
    }
    return writer;
}

/* Dalvik and recent ART number threads themselves, so only its name tells the main one. */
static size_t add_lanes(const Calls *calls, Lane **lanes)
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

    size_t count = 0;
    for (size_t at = 0; at < calls->threads.len; at++) {
        const CallThread *thread = calls->threads.items[at];
        Utid utid = threads_get_in(threads, at == main_thread ? pid : thread->id, pid);
        threads_set_name(threads, utid, thread->name, THREAD_NAME_DESCRIPTOR);
        if (thread->events.len == 0)
            continue;
        lanes[count] = ARENA_NEW(calls->arena, Lane);
        *lanes[count++] = (Lane){.thread = thread,
                                 .wall = thread->events.items[0].time.wall,
                                 .utid = utid,
                                 .track = tracks_of_thread(tracks, utid)};
    }
    return count;
}

bool calls_store(Calls *calls, Monitor *monitor, Error *err)
{
    Writer writer = new_writer(calls);
    Lane **heap = ARENA_ARRAY(calls->arena, Lane *, calls->threads.len);
    size_t count = add_lanes(calls, heap), total = 0;
    for (size_t at = count; at-- > 0;) {
        total += heap[at]->thread->events.len;
        sift_down(heap, count, at);
    }
    for (size_t done = 1; count > 0; done++) {
        if (!step(&writer, heap[0]))
            heap[0] = heap[--count];
        sift_down(heap, count, 0);
        if (done % EVENTS_PER_PROGRESS == 0) {
            monitor_progress(monitor, "Reading", done, total);
            if (!monitor_continue(monitor, err))
                return false;
        }
    }
    if (total && calls->end > 0)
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
