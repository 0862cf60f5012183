#include "base/pages.h"

#include "base/os/memory.h"
#include "base/os/thread.h"
#include "base/parallel.h"

enum { WARMER_STACK_SIZE = 256 * 1024 };

/* A huge page at a time, since each call holds a lock that mapping memory needs. */
static void *warm(void *context)
{
    const PageWarmer *warmer = context;
    size_t size;
    for (uint8_t *at = warmer->start; at < warmer->end; at += size) {
        size = MIN_OF(OS_HUGE_PAGE_SIZE - (uintptr_t)at % OS_HUGE_PAGE_SIZE,
                      (size_t)(warmer->end - at));
        if (!os_populate_pages(at, size))
            break;
    }
    return NULL;
}

void pages_warm(PageWarmer *warmer, void *block, size_t size)
{
    pages_await(warmer);
    warmer->start = block;
    warmer->end = warmer->start + size;
    warmer->is_running = os_can_populate_pages() && parallel_has_spare_core() &&
                         os_thread_start(&warmer->thread, WARMER_STACK_SIZE, warm, warmer);
}

void pages_await(PageWarmer *warmer)
{
    if (warmer->is_running)
        os_thread_join(warmer->thread);
    warmer->is_running = false;
}
