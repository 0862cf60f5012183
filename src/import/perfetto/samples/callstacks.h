/* Turns a sequence's interned callstacks, frames and mappings into rows, each on first use. */
#pragma once

#include "import/perfetto/module.h"

/* The innermost callsite. NO_ROW, and counted, if the stack is empty or a part of it is missing. */
RowId callstacks_find(TraceContext *trace, Sequence *sequence, uint64_t iid);
/* For an InlineCallstack message. */
RowId callstacks_read_inline(TraceContext *trace, Bytes callstack);

/* Appends one sample, and notes on its event whether callers were recorded. */
void callstacks_add_sample(Model *model, PerfSampleRow *row);
