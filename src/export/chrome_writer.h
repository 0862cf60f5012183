/* The pieces of a Chrome JSON trace. */
#pragma once

#include "analysis/profile/profile.h"
#include "codec/json_writer.h"

typedef struct {
    int64_t pid, tid;
} ChromeTask;

/* Opens an event's object, on a line of its own. The caller adds to it and closes it. */
void chrome_begin_event(JsonWriter *json, const char *phase, ChromeTask task, int64_t ts,
                        Bytes name);
/* Nanoseconds, as the exact number of microseconds. */
void chrome_put_time(JsonWriter *json, const char *key, int64_t ns);
/* `what` is "process_name" or "thread_name". An empty name writes nothing. */
void chrome_write_name(JsonWriter *json, const char *what, ChromeTask task, Bytes name);

/* Draws samples as slices: a function lasts while one sample after another has it. */
void chrome_write_samples(Arena *arena, JsonWriter *json, const Profile *profile);
