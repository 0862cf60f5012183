/* Chrome's JSON trace format: a trace's slices, counters, flows and scheduling, or else a
 * profile drawn as slices. */
#include "analysis/facts/outcome.h"
#include "base/clock.h"
#include "codec/escape.h"
#include "export/chrome_writer.h"
#include "export/exporter.h"
#include "model/args.h"
#include "model/attributes.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

typedef struct {
    Arena *arena;
    const Model *model;
    JsonWriter json;
    RowId *open_slices; /* By track: one more than its innermost asynchronous slice. */
    Out *scratch;
} Writer;

/* A thread of an unknown process is taken for a process of its own. */
static ChromeTask task_of_thread(const Model *model, Utid utid)
{
    Upid upid = thread_upid(model, utid);
    int64_t tid = thread_tid(model, utid);
    return (ChromeTask){upid == NO_ROW ? tid : process_pid(model, upid), tid};
}

static ChromeTask task_of_track(const Model *model, RowId track)
{
    if (track_utid(model, track) != NO_ROW)
        return task_of_thread(model, track_utid(model, track));
    int64_t pid =
        track_upid(model, track) == NO_ROW ? 0 : process_pid(model, track_upid(model, track));
    return (ChromeTask){pid, pid};
}

static void write_names(Writer *writer)
{
    const Model *model = writer->model;
    for (Upid upid = 0; upid < process_row_count(model); upid++) {
        ChromeTask task = {process_pid(model, upid), process_pid(model, upid)};
        chrome_write_name(&writer->json, "process_name", task,
                          model_text(model, process_name(model, upid)));
    }
    for (Utid utid = 0; utid < thread_row_count(model); utid++)
        chrome_write_name(&writer->json, "thread_name", task_of_thread(model, utid),
                          model_text(model, thread_name(model, utid)));
}

static void write_args(Writer *writer, ArgSetId set)
{
    if (set == NO_ROW)
        return;
    json_begin_object(&writer->json, "args");
    Arg arg;
    for (ArgReader reader = args_read(writer->model, set); args_next(&reader, &arg);) {
        Bytes key = bytes_of(model_cstring(writer->model, arg.key));
        bytes_eat(&key, "args.");
        json_put(&writer->json, (const char *)key.ptr,
                 arg.type == ARG_BOOL ? value_bool(arg.integer) : args_value(writer->model, &arg));
    }
    json_end_object(&writer->json);
}

static void begin_slice_event(Writer *writer, const char *phase, const SliceRow *slice, int64_t ts)
{
    const Model *model = writer->model;
    chrome_begin_event(&writer->json, phase, task_of_track(model, slice->track_id), ts,
                       model_text(model, slice->name));
    json_put_string(&writer->json, "cat", model_cstring(model, slice->category));
}

static void write_thread_slice(Writer *writer, const SliceRow *slice)
{
    begin_slice_event(writer, slice->dur < 0 ? "B" : "X", slice, slice->ts);
    if (slice->dur >= 0)
        chrome_put_time(&writer->json, "dur", slice->dur);
    if (slice->thread_ts != CELL_NULL)
        chrome_put_time(&writer->json, "tts", slice->thread_ts);
    if (slice->thread_dur != CELL_NULL)
        chrome_put_time(&writer->json, "tdur", slice->thread_dur);
    write_args(writer, slice->arg_set_id);
    json_end_object(&writer->json);
}

static void write_async_edge(Writer *writer, const SliceRow *slice, bool is_end)
{
    begin_slice_event(writer, is_end ? "e" : "b", slice,
                      wrapping_add(slice->ts, is_end ? slice->dur : 0));
    json_begin_object(&writer->json, "id2");
    json_put_int(&writer->json, "local", slice->track_id);
    json_end_object(&writer->json);
    write_args(writer, is_end ? NO_ROW : slice->arg_set_id);
    json_end_object(&writer->json);
}

/* Readers keep the order of events that share a time, so ends are written innermost first. */
static void end_async_slices(Writer *writer, RowId track, RowId keep)
{
    RowId *open = &writer->open_slices[track];
    while (*open != 0 && *open - 1 != keep) {
        SliceRow slice = slice_row(writer->model, *open - 1);
        if (slice.dur >= 0)
            write_async_edge(writer, &slice, true);
        *open = slice.parent_id == NO_ROW ? 0 : slice.parent_id + 1;
    }
}

static bool is_on_thread(const Model *model, RowId track)
{
    return track_utid(model, track) != NO_ROW &&
           str_same(track_type(model, track), model_find(model, "thread_execution"));
}

static void write_slices(Writer *writer)
{
    const Model *model = writer->model;
    for (RowId id = 0; id < slice_row_count(model); id++) {
        SliceRow slice = slice_row(model, id);
        if (is_on_thread(model, slice.track_id)) {
            write_thread_slice(writer, &slice);
            continue;
        }
        end_async_slices(writer, slice.track_id, slice.parent_id);
        write_async_edge(writer, &slice, false);
        writer->open_slices[slice.track_id] = id + 1;
    }
    for (RowId track = 0; track < track_row_count(model); track++)
        end_async_slices(writer, track, NO_ROW);
}

/* A flow's ends bind to the slices that enclose them on their threads. */
static void write_flows(Writer *writer)
{
    const Model *model = writer->model;
    for (RowId id = 0; id < flow_row_count(model); id++) {
        SliceRow ends[] = {slice_row(model, flow_slice_out(model, id)),
                           slice_row(model, flow_slice_in(model, id))};
        if (!is_on_thread(model, ends[0].track_id) || !is_on_thread(model, ends[1].track_id))
            continue;
        for (size_t end = 0; end < COUNT_OF(ends); end++) {
            chrome_begin_event(&writer->json, end ? "f" : "s",
                               task_of_track(model, ends[end].track_id), ends[end].ts,
                               BYTES("flow"));
            json_put_string(&writer->json, "cat", "flow");
            json_put_int(&writer->json, "id", id);
            if (end)
                json_put_string(&writer->json, "bp", "e");
            json_end_object(&writer->json);
        }
    }
}

static void write_counters(Writer *writer)
{
    const Model *model = writer->model;
    for (RowId id = 0; id < counter_row_count(model); id++) {
        CounterRow counter = counter_row(model, id);
        TrackRow track = track_row(model, counter.track_id);
        writer->scratch->len = 0;
        out_bytes(writer->scratch, model_text(model, track.name.index ? track.name : track.type));
        if (track.cpu != CELL_NULL)
            out_printf(writer->scratch, " (CPU %lld)", (long long)track.cpu);
        if (track.utid != NO_ROW)
            out_printf(writer->scratch, " (thread %lld)", (long long)thread_tid(model, track.utid));
        chrome_begin_event(&writer->json, "C", task_of_track(model, counter.track_id), counter.ts,
                           out_contents(writer->scratch));
        json_begin_object(&writer->json, "args");
        json_put_real(&writer->json, "value", counter.value);
        json_end_object(&writer->json);
        json_end_object(&writer->json);
    }
}

static void write_comm(Out *out, const Model *model, Utid utid)
{
    Bytes name = model_text(model, thread_name(model, utid));
    escape_terminal(out, name.len ? name : BYTES("<...>"));
}

static void write_switch(Out *out, const Model *model, const SchedRow *prev, const SchedRow *next)
{
    long long prev_tid = thread_tid(model, prev->utid);
    write_comm(out, model, prev->utid);
    out_printf(out, "-%lld [%03lld] .... %lld.%09lld: sched_switch: prev_comm=", prev_tid,
               (long long)next->cpu, (long long)(next->ts / NS_PER_SECOND),
               (long long)(next->ts % NS_PER_SECOND));
    write_comm(out, model, prev->utid);
    out_printf(out, " prev_pid=%lld prev_prio=%lld prev_state=%s ==> next_comm=", prev_tid,
               (long long)prev->priority,
               prev->end_state.index ? model_cstring(model, prev->end_state) : "R");
    write_comm(out, model, next->utid);
    out_printf(out, " next_pid=%lld next_prio=%lld\n", (long long)thread_tid(model, next->utid),
               (long long)next->priority);
}

/* The format carries scheduling as the kernel's text, in one string. It is escaped a line at a
 * time, each without the quotes that escape_json adds. */
static void write_scheduling(Writer *writer)
{
    const Model *model = writer->model;
    Out *out = writer->json.out;
    Out *escaped = out_to_memory(writer->arena);
    IntMap last_on_cpu = {0};
    out_text(out, ",\n\"systemTraceEvents\":\"# tracer: nop\\n");
    for (RowId id = 0; id < sched_row_count(model); id++) {
        SchedRow next = sched_row(model, id);
        uint64_t *last = intmap_slot(writer->arena, &last_on_cpu, (uint64_t)next.cpu, NULL);
        SchedRow prev = *last ? sched_row(model, (RowId)(*last - 1)) : sched_blank();
        *last = id + UINT64_C(1);
        writer->scratch->len = escaped->len = 0;
        write_switch(writer->scratch, model, &prev, &next);
        escape_json(escaped, out_contents(writer->scratch));
        out_write(out, escaped->data + 1, escaped->len - 2);
    }
    out_byte(out, '"');
}

static bool write_chrome(const Export *export, const Model *model, Out *out, Error *err)
{
    Arena *arena = export->arena;
    Writer writer = {arena,
                     model,
                     {.out = out},
                     ARENA_ARRAY(arena, RowId, track_row_count(model)),
                     out_to_memory(arena)};
    json_begin_object(&writer.json, NULL);
    json_begin_array(&writer.json, "traceEvents");
    if (slice_row_count(model) == 0 && sched_row_count(model) == 0 && profile_is_in(model)) {
        ProfileOptions options = export->profile;
        options.keeps_samples = true;
        const Profile *profile = profile_read(arena, model, &options, err);
        if (!profile)
            return false;
        chrome_write_samples(arena, &writer.json, profile);
    } else if (export->profile_option) {
        return error_set(err, ERROR_USAGE, "--%s applies to profiles, and a trace is written whole",
                         export->profile_option);
    } else {
        write_names(&writer);
        write_slices(&writer);
        write_flows(&writer);
        write_counters(&writer);
    }
    json_end_array(&writer.json);
    if (sched_row_count(model) > 0)
        write_scheduling(&writer);
    Out *attributes = out_to_memory(arena);
    outcome_put_attributes(arena, model, attributes);
    if (attributes->len)
        json_put_text(&writer.json, ATTRIBUTES_JSON_KEY,
                      attributes_comment(arena, out_contents(attributes)));
    json_end_object(&writer.json);
    out_byte(out, '\n');
    return true;
}

const Exporter chrome_exporter = {
    .name = "chrome",
    .summary = "A JSON trace for Perfetto UI, chrome://tracing and DevTools",
    .endings = ".json .trace.json",
    .takes_profile = true,
    .write = write_chrome,
};
