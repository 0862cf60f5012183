/* Turns what a user asks for (presets, Perfetto's short syntax, a config of their own, a heap
 * profile) into the config that one device should get. */
#pragma once

#include "analysis/trace/evidence.h"
#include "base/vec.h"
#include "record/config/config.h"
#include "record/config/sources.h"

/* Each records what the analyses need for one purpose. */
typedef enum {
    PRESET_CPU = PURPOSE_CPU,
    PRESET_FRAMES = PURPOSE_FRAMES,
    PRESET_MEMORY = PURPOSE_MEMORY,
    PRESET_STARTUP = PURPOSE_STARTUP,
    PRESET_POWER = PURPOSE_POWER,
} Preset;

typedef enum { HEAP_NONE, HEAP_NATIVE, HEAP_JAVA } HeapKind;

/* A zero or NULL field means its default. With nothing to record, that is PRESET_CPU. */
typedef struct {
    /* A config in either form. Presets, categories and `buffer_bytes` cannot go with one. */
    const char *config_name;
    Bytes config;

    unsigned presets;      /* Preset flags. */
    StringList categories; /* Of atrace, or with a slash, ftrace events. */
    StringList apps;       /* Whose own markers to record; "*" is all. */
    const int32_t *pids;   /* Heap profiles' processes, instead of `apps`. */
    size_t pid_count;

    bool has_duration;       /* Otherwise the config's own, or ten seconds. */
    int64_t duration_ns;     /* Zero is no limit. */
    uint64_t buffer_bytes;   /* Giving this keeps a long trace in memory, as a ring. */
    uint64_t max_file_bytes; /* Streams to the file, and stops at this size. */
    int64_t poll_ns;         /* Of memory counters. Default: 250 ms. */
    uint64_t sample_hz;      /* Adds CPU stack samples. */

    struct {
        bool enabled;
        const char *priority; /* "verbose" to "fatal". */
        StringList tags, buffers;
    } logcat;

    struct {
        HeapKind kind;           /* Records this alone, with process names. */
        uint64_t interval_bytes; /* Default: 4,096. */
        int64_t every_ns;        /* Default: one dump. */
    } heap;
} TraceRequest;

typedef struct {
    int api;
    bool has_tracebox;
    int64_t free_bytes;    /* Of its storage. Zero if that is not known. */
    StringList categories; /* What its atrace lists. Empty if that is not known. */
} TraceDevice;

/* Adds the flag of each name to `presets`. */
bool trace_presets_named(StringList names, unsigned *presets, Error *err);

/* The presets that were asked for, or the default where nothing else was. */
unsigned trace_request_presets(const TraceRequest *request);

/* The first app that the request names, or NULL. */
const char *trace_request_app(const TraceRequest *request);

/* Warns of what the device cannot give, and leaves that out where it would do harm.
 * NULL on failure. */
Config *trace_request_config(Arena *arena, const TraceRequest *request, const TraceDevice *device,
                             Monitor *monitor, Error *err);
