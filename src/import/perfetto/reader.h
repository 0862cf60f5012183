/* Reads a Perfetto trace into a model. module.h describes the two passes. */
#pragma once

#include "import/format.h"

/* `raw_events`, unless NULL, is a model that gets the rows of ftrace_event. */
bool reader_run(Import *import, Model *raw_events, Error *err);
