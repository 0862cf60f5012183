/* Runs other programs, never through a shell. A child gets a process group of its own, so the
 * terminal's Ctrl-C reaches only Sonde, and is killed if it outlives its arena. */
#pragma once

#include "base/monitor.h"
#include "base/out.h"

typedef struct {
    const char *const *argv; /* Ends with NULL. The program is looked up in PATH. */
    Bytes input;             /* Its standard input, which then ends. Borrowed while it runs. */
    Out *output;             /* Takes its standard output instead of Subprocess.output. */
    const char *withheld;    /* The name of an environment variable that it does not get. */
} SubprocessSpec;

typedef struct {
    Out *output, *errors; /* All it has printed so far. */
    bool ended;
    int status; /* Once ended: the exit code, or 128 plus the signal. */
} Subprocess;

/* NULL on failure, with ERROR_NOT_FOUND if there is no such program. */
Subprocess *subprocess_start(Arena *arena, const SubprocessSpec *spec, Error *err);
/* Moves input and output. Returns `ended` as soon as there is news, or after `timeout` ns. */
bool subprocess_poll(Subprocess *process, int64_t timeout);
/* Polls until it ends. On a timeout, or a stop from `monitor`, it is killed and this fails.
 * A non-zero status is no failure. */
bool subprocess_wait(Subprocess *process, int64_t timeout, const Monitor *monitor, Error *err);
/* As Ctrl-C would. */
void subprocess_interrupt(Subprocess *process);

/* subprocess_start, then subprocess_wait. NULL on failure. */
Subprocess *subprocess_run(Arena *arena, const SubprocessSpec *spec, int64_t timeout, Error *err);

typedef struct {
    int64_t wall_ns;
    int64_t cpu_ns;               /* With that of the descendants that it waited for. */
    int exit_code, signal_number; /* At most one is not zero. */
    bool left_processes;          /* Others of its process group outlived it, and run on. */
    Bytes last_words;             /* The end of its standard error. */
} SubprocessTiming;

/* Runs a program with no input, discards its output, and notes the very moment of its end. At a
 * stop from `monitor`, or at `deadline` by clock_monotonic, its process group is ended and this
 * fails with ERROR_CANCELLED. */
bool subprocess_time(Arena *arena, const char *const *argv, int64_t deadline,
                     const Monitor *monitor, SubprocessTiming *timing, Error *err);

/* The path of a program in PATH, or NULL. */
const char *subprocess_find(Arena *arena, const char *name);
/* Shows a URL, file or folder with the desktop's own program for it, without waiting. */
bool subprocess_open_on_desktop(Arena *arena, const char *target, Error *err);
