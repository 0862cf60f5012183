/* The options that say what to record. */
#pragma once

#include "cli/command.h"
#include "record/request/request.h"

/* --app, --user, --device, --host, --duration, --launch, --activity and --wait-children. */
extern const Option target_options[];
/* --pid and --system. */
extern const Option process_options[];
/* --simpleperf and --ndk. */
extern const Option simpleperf_options[];

/* Puts into the request whichever of these options the command has, and what follows "--". */
bool target_options_read(const Invocation *call, RecordRequest *request, Error *err);
