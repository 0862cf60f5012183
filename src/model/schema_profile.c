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
