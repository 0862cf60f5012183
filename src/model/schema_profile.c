#include "model/schema_profile.h"

TABLE_DEFINE(stack_profile_mapping, STACK_PROFILE_MAPPING_COLUMNS,
             "Libraries and other mapped code")
TABLE_DEFINE(stack_profile_frame, STACK_PROFILE_FRAME_COLUMNS,
             "Distinct addresses or functions in stacks")
TABLE_DEFINE(stack_profile_callsite, STACK_PROFILE_CALLSITE_COLUMNS,
             "Call stacks, as a tree of frames")
TABLE_DEFINE(stack_profile_symbol, STACK_PROFILE_SYMBOL_COLUMNS,
             "Frames' source lines and inlined functions")
TABLE_DEFINE(perf_event, PERF_EVENT_COLUMNS, "The events that were sampled")
TABLE_DEFINE(perf_sample, PERF_SAMPLE_COLUMNS, "Call stack samples")
TABLE_DEFINE(sample_task, SAMPLE_TASK_COLUMNS, "Who ran each sample that is not simply a thread's")
TABLE_DEFINE(sample_counter, SAMPLE_COUNTER_COLUMNS, "The counters that were read with each sample")
TABLE_DEFINE(stack_sample_async_context, ASYNC_CONTEXT_COLUMNS,
             "Coroutines and the like, which have a stack but are not threads")
