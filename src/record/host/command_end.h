/* How a recorded command ended. */
#pragma once

typedef enum {
    COMMAND_NONE,    /* There was none. */
    COMMAND_EXITED,  /* `number` is its exit code. */
    COMMAND_KILLED,  /* `number` is the signal, which was not Sonde's. */
    COMMAND_STOPPED, /* It outlasted the recording, or the user's Ctrl-C ended both. */
} CommandEndKind;

enum { COMMAND_NAMES_SIZE = 160 };

typedef struct {
    CommandEndKind kind;
    int number;
    int pid;
    /* Its descendants that were still running when the recording ended, and were left to:
     * "server (pid 12), sleep (pid 14)". Empty if there were none. */
    char left_running[COMMAND_NAMES_SIZE];
} CommandEnd;
