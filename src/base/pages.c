#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/parallel.h"

enum { HUGE_PAGE = 2 * 1024 * 1024, WARMER_STACK_SIZE = 256 * 1024 };

#ifdef MADV_HUGEPAGE

/* Linux 5.14 has it, but the C library's headers may be older. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static bool advise(uint8_t *start, size_t size, int advice)
{
    size_t lead = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    return madvise(start - lead, size + lead, advice) == 0;
}

void pages_prefer_huge(void *block, size_t size)
{
    if (size / HUGE_PAGE >= 2)
        advise(block, size, MADV_HUGEPAGE);
}

/* A huge page at a time, since each call holds a lock that mapping memory needs. */
static void *warm(void *context)
{
    const PageWarmer *warmer = context;
    size_t size;
    for (uint8_t *at = warmer->start; at < warmer->end; at += size) {
        size = MIN_OF(HUGE_PAGE - (uintptr_t)at % HUGE_PAGE, (size_t)(warmer->end - at));
        if (!advise(at, size, MADV_POPULATE_WRITE))
            break;
    }
    return NULL;
}

void pages_warm(PageWarmer *warmer, void *block, size_t size)
{
    pages_await(warmer);
    warmer->start = block;
    warmer->end = warmer->start + size;
    warmer->is_running = parallel_width() > 1 &&
                         parallel_start_thread(&warmer->thread, WARMER_STACK_SIZE, warm, warmer);
}

#else

void pages_prefer_huge(void *block, size_t size)
{
    (void)block;
    (void)size;
}

void pages_warm(PageWarmer *warmer, void *block, size_t size)
{
    (void)warmer;
    (void)block;
    (void)size;
}

#endif

void pages_await(PageWarmer *warmer)
{
    if (warmer->is_running)
        pthread_join(warmer->thread, NULL);
    warmer->is_running = false;
}
