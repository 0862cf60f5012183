/* The life of one recording, whatever its kind: the target, the output file, and when to end.
 *
 *     session_new ... set up the kernel ... session_start
 *     while (session_wait(...)) ...
 *     ... stop the kernel ... session_end
 *
 * For one thread. Freeing the arena kills a command that is still there. */
#pragma once

#include <poll.h>

#include "base/clock.h"
#include "record/host/host.h"
#include "record/host/linux/command.h"

#define SESSION_TICK_NS (100 * NS_PER_MS)

typedef struct {
    Arena *arena;
    const HostTarget *target;
    Monitor *monitor;
    IdList pids;              /* The target's processes. */
    HostCommand *command;     /* NULL without one. */
    int32_t child;            /* Its pid, or zero. It is held before exec until the start. */
    IdList awaited;           /* The recording ends when these have all exited. */
    VEC(struct pollfd) exits; /* One for each of them, or for the command. */
    int64_t started_at;
    uint64_t count; /* See session_progress. */
    const char *noun;
    HostResult result; /* The session fills in the time and the command's end. */
} Session;

/* `environment` has NAME=VALUE settings for the command. NULL on failure. */
Session *session_new(Arena *arena, const HostTarget *target, StringList environment,
                     Monitor *monitor, Error *err);

/* Lets the command run and starts the clock. */
bool session_start(Session *session, Error *err);
/* The same, and returns an empty file at `path`, or -1. What was there is lost only on success. */
int session_start_to_file(Session *session, const char *path, Error *err);

/* Sleeps for up to `timeout` ns, and shows the time so far. False when the recording should end. */
bool session_wait(Session *session, int64_t timeout);
/* Adds a count to that, unless `noun` is NULL: "1,234 samples". */
void session_progress(Session *session, uint64_t count, const char *noun);

/* Stops the clock, and ends the command and its descendants if it is still running. */
void session_end(Session *session);

/* Reports the errno with which writing the recording failed. Returns false. */
bool session_write_failed(const char *path, int failure, Error *err);
