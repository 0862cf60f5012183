/* The device half of `record` and `heap`, which differ only in what they ask Perfetto for. */
#pragma once

#include "cli/options/target_options.h"
#include "cli/record/recording_flow.h"

/* --dry-run and --api. */
extern const Option dry_run_options[];

/* Completes `options` from the target and the flow. Then records, or prints the config. */
bool device_trace_run(RecordingFlow *flow, const Target *target, AndroidTraceOptions *options,
                      Error *err);
