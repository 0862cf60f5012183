/* What every recording command does around its recorder:
 *
 *     RecordingFlow flow = {.call = call, .meta = {.kind = "cpu", .target = app}};
 *     return recording_flow_begin(&flow, "perf.data", err) &&
 *            record(flow.path, call->monitor, err) && recording_flow_finish(&flow, err);
 *
 * List `recording_options`, `format_options`, `open_options` and `symbol_options` among the
 * command's own. The recorder draws the progress line by calling monitor_progress. */
#pragma once

#include "cli/options/open_options.h"
#include "library/library.h"
#include "record/android/android.h"

/* --output, --name and --no-summary. */
extern const Option recording_options[];

typedef struct {
    Invocation *call;
    /* `name` and `command` are filled in, and a NULL `device` is this machine. The rest may
     * change until recording_flow_finish. */
    LibraryMeta meta;
    const char *app; /* What to narrow the summary to, or NULL. */
    bool is_quiet;   /* Standard output is for something else than the summary. */

    const char *path;    /* Where to record: -o, or the file of a new library entry. */
    LibraryEntry *entry; /* NULL with -o. */
    const Model *model;  /* The recording, once recording_flow_open has read it. */
} RecordingFlow;

/* Sets `path`, checks that it can be written, and makes Ctrl-C ask the monitor to stop.
 * If the command then fails with nothing written there, no library entry remains. */
bool recording_flow_begin(RecordingFlow *flow, const char *file_name, Error *err);

/* For any other output: a path that cannot be written must not cost the user a recording. */
bool recording_flow_check_output(Arena *arena, const char *path, Error *err);

/* Take what a recorder found out into `meta`. */
void recording_flow_note_host(RecordingFlow *flow, const HostResult *result);
void recording_flow_note_device(RecordingFlow *flow, const AndroidResult *result);

/* Completes the library entry, says where the recording is and prints its summary. One that
 * cannot be summarised is kept, with a warning. */
bool recording_flow_finish(RecordingFlow *flow, Error *err);

/* The finished recording, read once. NULL on failure. */
const Model *recording_flow_open(RecordingFlow *flow, Error *err);
