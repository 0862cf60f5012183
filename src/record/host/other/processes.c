#include "record/host/processes.h"

HostProcesses host_list_processes(Arena *arena)
{
    (void)arena;
    return (HostProcesses){0};
}
