/* Field numbers of Perfetto's call stacks and heap dumps. */
#pragma once

/* The interned Callstack, Frame and Mapping. */
enum { CALLSTACK_FRAMES = 2 };
enum {
    FRAME_NAME = 2,
    FRAME_MAPPING = 3,
    FRAME_ADDRESS = 4,
    FRAME_SOURCE_PATH = 5,
    FRAME_LINE = 6
};
enum {
    MAPPING_BUILD_ID = 2,
    MAPPING_START_OFFSET = 3,
    MAPPING_START = 4,
    MAPPING_END = 5,
    MAPPING_LOAD_BIAS = 6,
    MAPPING_PATH_PARTS = 7,
    MAPPING_EXACT_OFFSET = 8,
};

/* ProfilePacket, each process's dump in it, and each call stack's totals in that. */
enum {
    PROFILE_STRINGS = 1,
    PROFILE_FRAMES = 2,
    PROFILE_CALLSTACKS = 3,
    PROFILE_MAPPINGS = 4,
    PROFILE_DUMPS = 5,
    PROFILE_CONTINUED = 6,
    PROFILE_INDEX = 7,
};
enum {
    DUMP_PID = 1,
    DUMP_SAMPLES = 2,
    DUMP_FROM_STARTUP = 3,
    DUMP_REJECTED = 4,
    DUMP_STATS = 5,
    DUMP_DISCONNECTED = 6,
    DUMP_OVERRAN = 7,
    DUMP_CORRUPTED = 8,
    DUMP_TIMESTAMP = 9,
    DUMP_HIT_GUARDRAIL = 10,
    DUMP_HEAP_NAME = 11,
    DUMP_INTERVAL = 12,
    DUMP_ASKED_INTERVAL = 13,
    DUMP_CLIENT_ERROR = 14,
    DUMP_START = 15,
};
enum {
    HEAP_SAMPLE_CALLSTACK = 1,
    HEAP_SAMPLE_ALLOCATED = 2,
    HEAP_SAMPLE_FREED = 3,
    HEAP_SAMPLE_ALLOCATIONS = 5,
    HEAP_SAMPLE_FREES = 6,
    HEAP_SAMPLE_PEAK = 8,
    HEAP_SAMPLE_PEAK_COUNT = 9,
};

/* HeapGraph */
enum {
    GRAPH_PID = 1,
    GRAPH_OBJECTS = 2,
    GRAPH_FIELDS = 4,
    GRAPH_CONTINUED = 5,
    GRAPH_INDEX = 6,
    GRAPH_ROOTS = 7,
    GRAPH_LOCATIONS = 8,
    GRAPH_TYPES = 9,
    GRAPH_ALLOCATED = 10,
};
