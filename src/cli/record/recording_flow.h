/* What every recording command does around record_run: it says where the recording goes, and
 * prints its summary.
 *
 * List `recording_options`, `format_options`, `open_options` and `symbol_options` among the
 * command's own. */
#pragma once

#include "cli/options/open_options.h"
#include "record/request/request.h"

/* --output, --name and --no-summary. */
extern const Option recording_options[];
/* --dry-run and --api. */
extern const Option dry_run_options[];

typedef struct {
    Invocation *call;
    RecordRequest request;
    RecordResult result;
    const Model *model; /* The recording, once recording_flow_open has read it. */
} RecordingFlow;

/* A command line that would make the same recording. */
const char *recording_flow_command_line(const Invocation *call);

/* Completes the request from `recording_options` and runs it. Ctrl-C ends it early. */
bool recording_flow_record(RecordingFlow *flow, RecordRequest request, Error *err);

/* Says what was asked for and is missing. Then prints the summary, unless --no-summary. A recording
 * that cannot be read gets a warning. */
void recording_flow_summarise(RecordingFlow *flow);

/* The finished recording, read once. NULL on failure. */
const Model *recording_flow_open(RecordingFlow *flow, Error *err);

/* For a command with `dry_run_options`: prints the config, or records and summarises. */
bool recording_flow_trace(Invocation *call, const RecordRequest *request, Error *err);
