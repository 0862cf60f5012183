/* Reads all the records of a data section into the model, on several cores. */
#pragma once

#include "import/perf/reader.h"
#include "import/perf/stream.h"

/* The stream must have an arena of its own. */
bool perf_walk(PerfReader *reader, RecordStream *stream, SampleStore *store, Error *err);

/* For records outside the data section, of which samples are ignored. */
bool perf_walk_aside(PerfReader *reader, Bytes section, Error *err);
