/* Other programs, as the system runs them. Use base/subprocess.h instead. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/os/types.h"

enum { OS_STREAM_COUNT = 3 };

/* Makes a pipe for a child's standard stream of that number. Our end never blocks. */
bool os_stream_connect(int number, int *ours, int *theirs);
/* Each returns how many bytes moved, or -1 once the stream has ended. */
int64_t os_stream_send(int fd, Bytes data);
int64_t os_stream_receive(int fd, void *buffer, size_t size);
/* Sleeps for at most `timeout` ns, and less once one of our ends is ready. -1 is a closed one. */
void os_streams_await(const int streams[OS_STREAM_COUNT], int64_t timeout);

/* The path of a program in PATH, or NULL. */
const char *os_find_program(Arena *arena, const char *name);

/* Starts argv[0], from PATH, as the first of a group that the terminal's Ctrl-C does not reach.
 * Each argument arrives as it is. A stream of -1 is empty, or discards.
 * `withheld` is NULL, or names an environment variable that it does not get. */
bool os_process_start(const char *const *argv, const char *withheld,
                      const int streams[OS_STREAM_COUNT], OsProcess *process);

typedef enum {
    OS_STOP_INTERRUPT, /* As Ctrl-C would, and only the process itself. */
    OS_STOP_TERMINATE, /* Asks its whole group, where the system has a way to ask. */
    OS_STOP_KILL,      /* Its whole group. */
} OsStop;

void os_process_stop(OsProcess process, OsStop how);
bool os_process_has_ended(OsProcess process);
void os_process_await(OsProcess process);

typedef struct {
    int exit_code, signal_number; /* At most one is not zero. */
    int64_t cpu_ns;               /* With that of its descendants. */
    bool left_processes;          /* Others of its group outlived it, and run on. */
} OsProcessEnd;

/* Waits for its end. Call it exactly once: until then `process` is valid, also after it ends. */
bool os_process_collect(OsProcess process, OsProcessEnd *end);

/* Shows a URL, file or folder with the desktop's own program for it, without waiting. */
bool os_open_on_desktop(Arena *arena, const char *target, Error *err);
