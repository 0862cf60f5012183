/* The processes of this machine, for a user to pick one from. */
#pragma once

#include "base/vec.h"

typedef struct {
    int32_t pid;
    const char *name;
} HostProcess;

typedef VEC(HostProcess) HostProcesses;

/* Empty where this machine cannot be recorded. The result lives in `arena`. */
HostProcesses host_list_processes(Arena *arena);
