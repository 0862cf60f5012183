#include "analysis/share/sketch.h"

#include <math.h>

#include "analysis/facts/identity.h"
#include "analysis/trace/lookup.h"
#include "model/schema_core.h"

enum { MOST_THREADS = 4, MOST_DEPTHS = 10, STEPS = 300, MARGIN_PARTS = 12 };

typedef enum { BAND_RUNNING, BAND_RUNNABLE, BAND_BLOCKED, BAND_COUNT } Band;

typedef struct {
    Lookup *lookup;
    JsonWriter *json;
    TimeSpan window;
    double step; /* Its length. */
} Sketch;

/* In steps from the window's start, and never outside it. */
static double position_of(const Sketch *sketch, int64_t ts)
{
    return fmin(fmax(((double)ts - (double)sketch->window.start) / sketch->step, 0), STEPS);
}

/* BAND_COUNT for a sleep. */
static Band band_of(Bytes state)
{
    if (bytes_is(state, "Running"))
        return BAND_RUNNING;
    if (bytes_starts_with(state, "R"))
        return BAND_RUNNABLE;
    return bytes_starts_with(state, "D") ? BAND_BLOCKED : BAND_COUNT;
}

/* Each step has each state's share of it, so that short bursts do not vanish. */
static void write_states(const Sketch *sketch, Utid utid)
{
    static const char *const NAMES[BAND_COUNT] = {"running", "runnable", "blocked"};
    const Table *table = lookup_state_table(sketch->lookup);
    RowSpan rows = lookup_states(sketch->lookup, utid);
    if (rows.len == 0)
        return;
    double shares[BAND_COUNT][STEPS] = {{0}};
    size_t until_start = lookup_count_until(table, rows, sketch->window.start);
    size_t end = lookup_count_until(table, rows, sketch->window.end);
    for (size_t i = until_start ? until_start - 1 : 0; i < end; i++) {
        ClosedStateRow state = sonde_thread_state_row(table, rows.rows[i]);
        Band band = band_of(model_text(sketch->lookup->model, state.state));
        double from = position_of(sketch, state.ts),
               to = position_of(sketch, wrapping_add(state.ts, state.dur));
        for (int step = (int)from; band < BAND_COUNT && step < to; step++)
            shares[band][step] += fmin(to, step + 1) - fmax(from, step);
    }
    json_begin_object(sketch->json, "states");
    for (Band band = 0; band < BAND_COUNT; band++) {
        json_begin_array(sketch->json, NAMES[band]);
        for (int step = 0; step < STEPS; step++)
            json_put_int(sketch->json, NULL, (int64_t)ceil(fmin(shares[band][step], 1) * 100));
        json_end_array(sketch->json);
    }
    json_end_object(sketch->json);
}

/* One slice, or a run of slices that are too short to tell apart. */
typedef struct {
    TimeSpan span;
    RowId first;
    int64_t count;
} Box;

static void write_box(const Sketch *sketch, const Box *box, int64_t depth)
{
    if (box->count == 0)
        return;
    JsonWriter *json = sketch->json;
    json_begin_object(json, NULL);
    json_put_int(json, "start", wrapping_sub(box->span.start, sketch->window.start));
    json_put_int(json, "duration", span_length(box->span));
    json_put_int(json, "depth", depth);
    if (box->count == 1)
        json_put_text(json, "name", lookup_slice_name(sketch->lookup, box->first));
    else
        json_put_int(json, "count", box->count);
    json_end_object(json);
}

/* `runs` has the run of short slices that is open at each depth. */
static void add_slice(const Sketch *sketch, Box runs[MOST_DEPTHS], RowId slice)
{
    int64_t depth = slice_depth(sketch->lookup->model, slice);
    Box box = {.span = lookup_slice_span(sketch->lookup, slice), .first = slice, .count = 1};
    if (depth < 0 || depth >= MOST_DEPTHS || span_length(box.span) == 0)
        return;
    Box *run = &runs[depth];
    bool is_short = (double)span_length(box.span) < sketch->step;
    if (is_short && run->count && (double)box.span.start - (double)run->span.end < sketch->step) {
        run->span.end = box.span.end;
        run->count++;
        return;
    }
    write_box(sketch, run, depth);
    *run = is_short ? box : (Box){0};
    if (!is_short)
        write_box(sketch, &box, depth);
}

static void write_slices(const Sketch *sketch, Utid utid)
{
    const Model *model = sketch->lookup->model;
    Box runs[MOST_DEPTHS] = {0};
    int64_t until;
    json_begin_array(sketch->json, "slices");
    for (RowId open = lookup_slice_at(sketch->lookup, utid, sketch->window.start, &until);
         open != NO_ROW; open = slice_parent_id(model, open))
        add_slice(sketch, runs, open);
    const Table *table = slice_table(model);
    RowSpan rows = lookup_thread_slices(sketch->lookup, utid);
    size_t end = lookup_count_until(table, rows, sketch->window.end - 1);
    for (size_t i = lookup_count_until(table, rows, sketch->window.start); i < end; i++)
        add_slice(sketch, runs, rows.rows[i]);
    for (int depth = 0; depth < MOST_DEPTHS; depth++)
        write_box(sketch, &runs[depth], depth);
    json_end_array(sketch->json);
}

static void add_thread(Arena *arena, RowList *threads, Utid utid)
{
    for (size_t i = 0; i < threads->len; i++)
        if (threads->items[i] == utid)
            return;
    if (utid != NO_ROW && threads->len < MOST_THREADS)
        VEC_PUSH(arena, threads, utid);
}

static RowList threads_of(Arena *arena, const Finding *finding)
{
    RowList threads = {0};
    add_thread(arena, &threads, finding->utid);
    for (size_t i = 0; i < finding->budget.len; i++)
        for (size_t k = 0; k < finding->budget.items[i].culprits.len; k++)
            add_thread(arena, &threads, finding->budget.items[i].culprits.items[k].utid);
    return threads;
}

void sketch_write_json(Arena *arena, const Model *model, const Finding *finding, JsonWriter *json,
                       const char *key)
{
    RowList threads = threads_of(arena, finding);
    TimeSpan bounds = notes_bounds(model);
    int64_t margin = span_length(finding->span) / MARGIN_PARTS;
    TimeSpan window = {MAX_OF(wrapping_sub(finding->span.start, margin), bounds.start),
                       MIN_OF(wrapping_add(finding->span.end, margin), bounds.end)};
    if (threads.len == 0 || window.end <= window.start) {
        json_put(json, key, value_null());
        return;
    }
    Sketch sketch = {.lookup = lookup_new(arena, model),
                     .json = json,
                     .window = window,
                     .step = (double)span_length(window) / STEPS};
    json_begin_object(json, key);
    json_put_string(json, "from", describe_time(model, finding->span.start).text);
    json_put_string(json, "to", describe_time(model, finding->span.end).text);
    json_put_int(json, "duration", span_length(window));
    json_begin_object(json, "moment");
    json_put_int(json, "start", wrapping_sub(finding->span.start, window.start));
    json_put_int(json, "duration", span_length(finding->span));
    json_end_object(json);
    json_begin_array(json, "threads");
    for (size_t i = 0; i < threads.len; i++) {
        Upid home = thread_upid(model, threads.items[0]);
        json_begin_object(json, NULL);
        json_put_string(json, "name",
                        identity_describe_thread(arena, model, threads.items[i], home));
        write_states(&sketch, threads.items[i]);
        write_slices(&sketch, threads.items[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}
