/* Turns a sequence's interned callstacks, frames and mappings into rows, each on first use. */
#pragma once

#include "import/perfetto/module.h"

/* The innermost callsite. NO_ROW, and counted, if the stack is empty or a part of it is missing. */
RowId callstacks_find(TraceContext *trace, Sequence *sequence, uint64_t iid);
/* For an InlineCallstack message. */
RowId callstacks_read_inline(TraceContext *trace, Bytes callstack);
/* For a JavaStack message, whose innermost frame comes first. */
RowId callstacks_read_java(TraceContext *trace, Bytes stack);

/* Adds a counter's value that was read with the sample that will be appended next. */
void callstacks_add_counter(Model *model, int64_t ts, RowId track, uint64_t value);
/* Appends one sample, and notes on its event whether callers were recorded. */
void callstacks_add_sample(Model *model, PerfSampleRow *row);
