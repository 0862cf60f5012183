/* Puts bundles of kernel events on the timeline without decoding them, and notes their gaps. */
#pragma once

#include "import/perfetto/kernel/ftrace.h"
#include "import/perfetto/kernel/ftrace_raw.h"

typedef struct FtraceIndex FtraceIndex;

/* `raw`, unless NULL, is told of the event descriptors that bundles carry. */
FtraceIndex *ftrace_index_new(TraceContext *trace, Timeline *timeline, RawEvents *raw);
void ftrace_index_add(FtraceIndex *index, Bytes bundle, BundlePlace place,
                      const Sequence *sequence);
bool ftrace_index_finish(FtraceIndex *index, Error *err);
