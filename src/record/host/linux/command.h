/* The command of a recording, with all that it starts.
 *
 * Unlike a Subprocess it shares the terminal and Sonde's process group. Its parent is a small
 * process of Sonde's, the reaper, which adopts the descendants that lose their own parent. So they
 * can all be found, awaited and stopped, without touching Sonde's other children.
 *
 * For one thread. Freeing the arena kills a command that is still there. */
#pragma once

#include "base/error.h"
#include "record/host/host.h"
#include "record/host/linux/proc.h"

typedef struct {
    Arena *arena;
    const char *program;
    int32_t pid; /* Held before exec until command_start. */
    int32_t reaper;
    int gate;             /* Lets the command go, and brings back the errno of a failed exec. */
    int news;             /* Readable when command_poll has something to learn. */
    CommandEnd end;       /* COMMAND_NONE while it runs. */
    bool has_descendants; /* Or is still running itself. */
} HostCommand;

/* `settings` are NAME=VALUE additions to its environment. NULL on failure. */
HostCommand *command_new(Arena *arena, const HostTarget *target, StringList settings, Error *err);
bool command_start(HostCommand *command, Error *err);

/* Brings `end` and `has_descendants` up to date, without waiting. */
void command_poll(HostCommand *command);

/* Fills in `left_running` from the descendants that run now. */
void command_name_descendants(const HostCommand *command, CommandEnd *end);

/* Gives the command and its descendants `patience` ns to leave, and then sends them SIGTERM and
 * later SIGKILL. Daemons, which have a session of their own, are left alone. */
void command_stop(HostCommand *command, int64_t patience);
