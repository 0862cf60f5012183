#include "import/kernel/kernel_event.h"

KernelRoute *kernel_routes_new(Trackers *trackers)
{
    KernelRoute *routes = ARENA_ARRAY(trackers->arena, KernelRoute, FTRACE_ID_LIMIT);
    for (size_t i = 0; all_kernel_groups[i]; i++)
        all_kernel_groups[i]->start(trackers, routes);
    return routes;
}
