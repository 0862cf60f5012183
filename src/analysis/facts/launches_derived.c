/* Launches, as Sonde measures them and as the views of Perfetto's modules need them. */
#include "analysis/android/startup_phases.h"
#include "analysis/derived.h"
#include "analysis/facts/process_names.h"

// clang-format off
#define LAUNCH_COLUMNS(X, T) \
    X(T, ts,               Int,  COL_SORTED,   "Start") \
    X(T, dur,              Int,  COL_PLAIN,    "Time to first display or, without a frame, to the system's own mark") \
    X(T, package,          Text, COL_PLAIN,    "The app") \
    X(T, type,             Text, COL_NULLABLE, "cold, warm or hot") \
    X(T, upid,             Ref,  COL_NULLABLE, "The app's process") \
    X(T, full_display_dur, Int,  COL_NULLABLE, "Time to the frame after reportFullyDrawn") \
    X(T, is_inferred,      Int,  COL_PLAIN,    "1 if the trace has no marker of it, so that it starts at the fork") \
    X(T, trampolines,      Int,  COL_PLAIN,    "Activities on the way that opened another and never drew")

#define STARTUP_COLUMNS(X, T) \
    X(T, startup_id,    Int,  COL_PLAIN,    "The launch's number") \
    X(T, ts,            Int,  COL_SORTED,   "Start") \
    X(T, dur,           Int,  COL_PLAIN,    "Length") \
    X(T, package,       Text, COL_PLAIN,    "The app") \
    X(T, startup_type,  Text, COL_NULLABLE, "cold, warm or hot, unless that is a guess") \
    X(T, upid,          Ref,  COL_NULLABLE, "The app's process") \
    X(T, initial_frame, Ref,  COL_NULLABLE, "Row of its first frame") \
    X(T, full_frame,    Ref,  COL_NULLABLE, "Row of the frame that showed it fully drawn") \
    X(T, initial_dur,   Int,  COL_NULLABLE, "Time to the first") \
    X(T, full_dur,      Int,  COL_NULLABLE, "Time to the second")
// clang-format on

TABLE_DECLARE(sonde_launch, LaunchRow, LAUNCH_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_launch, LAUNCH_COLUMNS, "Each launch of an app")
TABLE_DECLARE(_startup, StartupRow, STARTUP_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_startup, STARTUP_COLUMNS, "Each launch")

static RowId row_of(const UiFrames *frames, const UiFrame *frame)
{
    return frame ? (RowId)(frame - frames->frames.items) : NO_ROW;
}

static void add_launch(DerivedBuild *build, StrPool *strings, const Lookup *lookup,
                       const Startup *startup)
{
    const UiFrames *frames = ui_frames_of(build->model);
    LaunchRow launch = {
        .ts = startup->span.start,
        .dur = span_length(startup_phases_span(lookup, startup)),
        .package = strpool_intern(strings, startup->package),
        .type = strpool_intern_cstring(strings, startups_type_name(startup->type)),
        .upid = startup->upid,
        .full_display_dur = startups_time_to(lookup, startup, startup->full_frame),
        .is_inferred = startup->is_unmarked,
        .trampolines = (int64_t)startup->trampolines,
    };
    sonde_launch_append(build->result.tables[0], &launch);
    if (startup->is_unmarked || startup->is_flutter)
        return; /* Perfetto has no such launches. */
    StartupRow row = {
        .startup_id = startup->id,
        .ts = launch.ts,
        .dur = span_length(startup->span),
        .package = launch.package,
        .startup_type = startup->is_type_guessed ? NO_STR : launch.type,
        .upid = launch.upid,
        .initial_frame = row_of(frames, startup->initial_frame),
        .full_frame = row_of(frames, startup->full_frame),
        .initial_dur = startups_time_to(lookup, startup, startup->initial_frame),
        .full_dur = launch.full_display_dur,
    };
    _startup_append(build->result.tables[1], &row);
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    StrPool *strings = derived_own_strings(build);
    Lookup *lookup = lookup_new(build->scratch, build->model);
    Startups found = startups_find(lookup, ui_frames_of(build->model));
    Startups *launches = ARENA_NEW(build->arena, Startups);
    for (size_t i = 0; i < found.len; i++) {
        add_launch(build, strings, lookup, &found.items[i]);
        VEC_PUSH(build->arena, launches, found.items[i]);
    }
    build->result.value = launches;
    return true;
}

const Derivation launches_derived = {.build = derive,
                                     .needs = {&ui_frames_derived, &process_names_derived},
                                     .specs = {&sonde_launch_spec, &_startup_spec},
                                     .module = FACTS_MODULE};
