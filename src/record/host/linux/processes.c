#include "record/host/processes.h"

#include "record/host/linux/proc.h"

HostProcesses host_list_processes(Arena *arena)
{
    HostProcesses processes = {0};
    IdList pids = proc_distinct(proc_processes(arena));
    for (size_t i = 0; i < pids.len; i++) {
        Bytes name = proc_thread_name(arena, pids.items[i], pids.items[i]);
        if (name.len)
            VEC_PUSH(arena, &processes,
                     (HostProcess){.pid = pids.items[i], .name = arena_cstring(arena, name)});
    }
    return processes;
}
