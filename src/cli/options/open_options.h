/* The options of every command that opens recordings. List `open_options` and
 * `symbol_options` among the command's own. */
#pragma once

#include "api/recording.h"
#include "cli/command.h"
#include "cli/options/symbol_options.h"

extern const Option open_options[];
/* For a command that can show a trace's samples or log. */
extern const Option companion_options[];

/* Refuses a --with that belongs to no single recording, and so would be ignored. */
bool open_options_check(const Invocation *call, Error *err);

OpenOptions open_options_read(const Invocation *call);
/* recording_open with those options, in the invocation's arena. */
const Model *open_recording(const Invocation *call, const char *name, Error *err);
