/* Finds each delivery of an event, and the frame that showed its effect. */
#include "analysis/derived.h"
#include "analysis/facts/frame_methods.h"
#include "analysis/facts/identity.h"
#include "analysis/facts/process_names.h"
#include "analysis/input/origins.h"
#include "model/schema_core.h"

// clang-format off
#define INPUT_COLUMNS(X, T) \
    X(T, ts,           Int,  COL_SORTED,   "The first sign of it") \
    X(T, dur,          Int,  COL_PLAIN,    "Its latency") \
    X(T, upid,         Ref,  COL_INDEXED,  "The process that handled it") \
    X(T, utid,         Ref,  COL_PLAIN,    "The thread") \
    X(T, starts_at,    Text, COL_PLAIN,    "system, event_time or app") \
    X(T, ends_at,      Text, COL_PLAIN,    "display, frame or handled") \
    X(T, waiting_dur,  Int,  COL_PLAIN,    "Until the app began to handle it") \
    X(T, handling_dur, Int,  COL_PLAIN,    "How long that took") \
    X(T, drawing_dur,  Int,  COL_NULLABLE, "From then until the app had finished its frame") \
    X(T, display_dur,  Int,  COL_NULLABLE, "From then until the frame was on screen") \
    X(T, frame_row,    Ref,  COL_NULLABLE, "That frame's id in sonde_frame") \
    X(T, is_in_frame,  Int,  COL_NULLABLE, "1 if it was handled inside the frame; 0 if that is merely the next") \
    X(T, slice_id,     Ref,  COL_PLAIN,    "Its deliverInputEvent")
// clang-format on

TABLE_DECLARE(sonde_input, InputRow, INPUT_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_input, INPUT_COLUMNS, "Each touch or key that an app handled, with its latency")

/* A frame that an event asks for begins at the next vsync: within this long, at 30 Hz or more. */
#define NEXT_VSYNC_WITHIN (35 * NS_PER_MS)

enum { MOST_STEPS_TO_A_FRAME = 2000, MOST_DROPPED_IN_A_ROW = 8 };

typedef struct {
    UiFrameList passes; /* Each doFrame, whether or not it drew. */
    size_t next_pass;
    VEC(const Frame *) frames;
    bool has_thread_slices;
} Process;

typedef struct {
    Lookup *lookup;
    Process *processes;
    IntMap positions; /* In a process's `frames`, by the frame's doFrame. */
} Finder;

static void index_frames(Finder *finder)
{
    Arena *arena = finder->lookup->arena;
    const UiFrames *ui = ui_frames_of(finder->lookup->model);
    for (size_t i = 0; i < ui->frames.len; i++)
        VEC_PUSH(arena, &finder->processes[ui->frames.items[i].upid].passes, &ui->frames.items[i]);
    const Frames *frames = frames_of(finder->lookup->model);
    for (size_t i = 0; i < frames->len; i++) {
        const Frame *frame = &frames->items[i];
        Process *process = &finder->processes[frame->upid];
        /* An input has had its effect once the last window is drawn. */
        if (frame->ui && frame->last_draw == frame->ui->last_draw &&
            !intmap_find(&finder->positions, frame->ui->do_frame))
            intmap_put(arena, &finder->positions, frame->ui->do_frame, process->frames.len);
        VEC_PUSH(arena, &process->frames, frame);
    }
}

/* Whether the thread had no more rest in `span` than a wait for the next vsync. A click is handled
 * in a message of its own, after the touch and before the frame. */
static bool stays_busy(Lookup *lookup, Utid utid, TimeSpan span)
{
    const Table *table = lookup_state_table(lookup);
    RowSpan states = lookup_states(lookup, utid);
    int64_t idle = 0, ts = span.start;
    for (size_t step = 0; ts < span.end && step < MOST_STEPS_TO_A_FRAME; step++) {
        int64_t until;
        bool is_busy = lookup_slice_at(lookup, utid, ts, &until) != NO_ROW;
        size_t count = is_busy ? 0 : lookup_count_until(table, states, ts);
        if (!is_busy && count < states.len)
            until = MIN_OF(until, sonde_thread_state_ts(table, states.rows[count]));
        if (count) {
            ClosedStateRow state = sonde_thread_state_row(table, states.rows[count - 1]);
            char letter = model_cstring(lookup->model, state.state)[0];
            is_busy = state.dur > 0 && (letter == 'R' || letter == 'D');
        }
        until = MIN_OF(until, span.end);
        idle = wrapping_add(idle, is_busy ? 0 : span_length((TimeSpan){ts, until}));
        if (idle > NEXT_VSYNC_WITHIN)
            return false;
        ts = until;
    }
    return ts >= span.end;
}

/* The doFrame that it was handled in, or else the one that it led to. NULL if it changed nothing
 * on screen, as far as the trace tells. */
static const UiFrame *find_pass(Finder *finder, Process *process, InputEvent *input)
{
    Lookup *lookup = finder->lookup;
    for (; process->next_pass < process->passes.len; process->next_pass++) {
        const UiFrame *pass = process->passes.items[process->next_pass];
        TimeSpan span = lookup_slice_span(lookup, pass->do_frame);
        if (span.end <= input->handling.start || slice_dur(lookup->model, pass->do_frame) < 0)
            continue;
        input->is_in_frame = span.start <= input->handling.start;
        TimeSpan between = {input->handling.end, span.start};
        bool follows =
            span_length(between) <= NEXT_VSYNC_WITHIN || stays_busy(lookup, input->utid, between);
        return follows && lookup_slice_thread(lookup, pass->do_frame) == input->utid ? pass : NULL;
    }
    return NULL;
}

static void find_end(Finder *finder, InputEvent *input)
{
    Process *process = &finder->processes[thread_upid(finder->lookup->model, input->utid)];
    input->drawn = input->span.end = input->handling.end;
    const UiFrame *pass = find_pass(finder, process, input);
    const uint64_t *position = pass ? intmap_find(&finder->positions, pass->do_frame) : NULL;
    if (!position)
        return;
    input->frame = process->frames.items[*position];
    input->drawn = input->span.end = MAX_OF(input->frame->app_end, input->handling.end);
    input->to = INPUT_TO_FRAME;
    /* What a dropped frame held shows with the next. */
    for (size_t i = *position; i < MIN_OF(process->frames.len, *position + MOST_DROPPED_IN_A_ROW);
         i++) {
        const Frame *frame = process->frames.items[i];
        if (frames_was_dropped(finder->lookup->model, frame))
            continue;
        int64_t shown = frames_shown_at(finder->lookup, frame);
        if (shown != CELL_NULL && shown >= input->handling.end) {
            input->drawn = MIN_OF(input->drawn, shown);
            input->span.end = shown;
            input->to = INPUT_TO_DISPLAY;
        }
        break;
    }
}

/* From Android 11 each delivery is a slice of its thread, beside the older one of its process. */
static InputEvents find_deliveries(Finder *finder, RowList slices)
{
    Lookup *lookup = finder->lookup;
    const Model *model = lookup->model;
    for (size_t i = 0; i < slices.len; i++) {
        Upid upid = identity_track_process(model, slice_track_id(model, slices.items[i]));
        if (upid != NO_ROW && lookup_slice_thread(lookup, slices.items[i]) != NO_ROW)
            finder->processes[upid].has_thread_slices = true;
    }
    InputEvents inputs = {0};
    for (size_t i = 0; i < slices.len; i++) {
        RowId slice = slices.items[i];
        Upid upid = identity_track_process(model, slice_track_id(model, slice));
        if (upid == NO_ROW || slice_dur(model, slice) < 0)
            continue;
        Utid utid = finder->processes[upid].has_thread_slices
                        ? lookup_slice_thread(lookup, slice)
                        : process_names_main_thread(model, upid);
        if (utid != NO_ROW && thread_upid(model, utid) == upid)
            VEC_PUSH(lookup->arena, &inputs,
                     (InputEvent){.handling = lookup_slice_span(lookup, slice),
                                  .utid = utid,
                                  .slice = slice});
    }
    return inputs;
}

static int compare_starts(const void *left, const void *right)
{
    const InputEvent *a = left, *b = right;
    return a->span.start != b->span.start ? COMPARE(a->span.start, b->span.start)
                                          : COMPARE(a->slice, b->slice);
}

static InputRow row_of(const Model *model, StrPool *strings, const InputEvent *input)
{
    return (InputRow){
        .ts = input->span.start,
        .dur = span_length(input->span),
        .upid = thread_upid(model, input->utid),
        .utid = input->utid,
        .starts_at = strpool_intern_cstring(strings, input_start_name(input->from)),
        .ends_at = strpool_intern_cstring(strings, input_end_name(input->to)),
        .waiting_dur = span_length(input_stage(input, STAGE_WAITING)),
        .handling_dur = span_length(input_stage(input, STAGE_HANDLING)),
        .drawing_dur = input->frame ? span_length(input_stage(input, STAGE_DRAWING)) : CELL_NULL,
        .display_dur = input->to == INPUT_TO_DISPLAY
                           ? span_length(input_stage(input, STAGE_DISPLAY))
                           : CELL_NULL,
        .frame_row = input->frame ? input->frame->id : NO_ROW,
        .is_in_frame = input->frame ? input->is_in_frame : CELL_NULL,
        .slice_id = input->slice,
    };
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    InputEvents *inputs = ARENA_NEW(build->arena, InputEvents);
    build->result.value = inputs;
    Finder finder = {.lookup = lookup_new(build->scratch, build->model)};
    RowList slices = lookup_search(finder.lookup, ROLE_BIT(ROLE_INPUT));
    if (slices.len == 0)
        return true;
    finder.processes = ARENA_ARRAY(build->scratch, Process, process_row_count(build->model));
    index_frames(&finder);
    InputEvents found = find_deliveries(&finder, slices);
    Origins *origins = origins_new(finder.lookup);
    for (size_t i = 0; i < found.len; i++) {
        origins_find(origins, &found.items[i]);
        find_end(&finder, &found.items[i]);
        VEC_PUSH(build->arena, inputs, found.items[i]);
    }
    VEC_SORT(inputs, compare_starts);
    StrPool *strings = derived_own_strings(build);
    for (size_t i = 0; i < inputs->len; i++) {
        InputRow row = row_of(build->model, strings, &inputs->items[i]);
        sonde_input_append(build->result.tables[0], &row);
    }
    return true;
}

const Derivation inputs_derived = {.build = derive,
                                   .needs = {&frames_derivation, &thread_states_derived},
                                   .specs = {&sonde_input_spec},
                                   .module = FACTS_MODULE};
