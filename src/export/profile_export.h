/* What the exporters of profiles share. */
#pragma once

#include "analysis/profile/profile.h"
#include "codec/json_writer.h"
#include "export/exporter.h"

typedef struct {
    Arena *arena;
    Out *out;
    const Profile *profile;
    const ProfileMeasure *main_measure;
    Bytes title;
    Bytes comment; /* Says how the runs ended (model/attributes.h). It may be empty. */
    bool is_whole; /* No run failed or was cut off. */
    Monitor *monitor;
} ProfileExport;

typedef enum { NEEDS_STACKS, NEEDS_TIMES, NEEDS_TIMES_AND_ADDRESSES } ProfileNeeds;

/* Merges the recordings' profiles, and has `write` fill the destination. */
bool export_profile(const Export *export, ProfileNeeds needs, void (*write)(const ProfileExport *),
                    Error *err);

/* The main measure at index 0, then the others that have entries. NULL past the last. */
const ProfileMeasure *export_measure(const ProfileExport *job, size_t index);

typedef VEC(uint32_t) FunctionPath;

/* Replaces `path` by the functions of a stack, innermost first. */
void export_path(Arena *arena, const Profile *profile, uint32_t stack, FunctionPath *path);

/* One thread's samples, in order of time. */
typedef struct {
    uint32_t thread;
    const ProfileSample *samples;
    size_t len;
    double weight;
} ThreadSamples;

typedef struct {
    VEC(ThreadSamples) threads; /* Heaviest first. */
    /* Without times, as for a heap or pprof, each stack is one sample at time zero. */
    bool has_times;
    int64_t interval; /* The usual time between a thread's samples. */
} Timeline;

Timeline export_timeline(Arena *arena, const ProfileMeasure *measure);
/* "name (tid)", or what is known of that. */
const char *export_thread_label(Arena *arena, const Profile *profile, uint32_t thread);

/* Opens the object "sonde", which viewers ignore, with what Sonde needs to read its file back. */
void export_begin_own_keys(JsonWriter *json, const Profile *profile, const ProfileMeasure *measure,
                           uint32_t thread);
