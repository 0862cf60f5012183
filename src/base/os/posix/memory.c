#include "base/os/memory.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

size_t os_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static uint64_t limit_of(int resource)
{
    struct rlimit limit;
    bool is_limited = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return is_limited ? limit.rlim_cur : UINT64_MAX;
}

uint64_t os_address_space_limit(void)
{
    return limit_of(RLIMIT_AS);
}

uint64_t os_data_limit(void)
{
    return limit_of(RLIMIT_DATA);
}

const char *os_memory_advice(void)
{
    if (os_address_space_limit() != UINT64_MAX)
        return "Raise the limit (ulimit -v)";
    return os_data_limit() != UINT64_MAX ? "Raise the limit (ulimit -d)" : "Close other programs";
}

static bool advise(void *start, size_t size, int advice)
{
    size_t lead = (uintptr_t)start % os_page_size();
    return madvise((uint8_t *)start - lead, size + lead, advice) == 0;
}

#ifdef MADV_HUGEPAGE

/* Linux 5.14 has it, but the C library's headers may be older. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

bool os_has_huge_pages(void)
{
    return true;
}

/* Addresses for an ordinary page and then an aligned block, with no memory behind them yet. */
static uint8_t *reserve_aligned(size_t size)
{
    size_t page = os_page_size(), kept = page + (size + page - 1) / page * page;
    uint8_t *room =
        mmap(NULL, kept + OS_HUGE_PAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    size_t skipped = -((uintptr_t)room + page) % OS_HUGE_PAGE_SIZE;
    if (skipped)
        munmap(room, skipped);
    munmap(room + skipped + kept, OS_HUGE_PAGE_SIZE - skipped);
    return room + skipped;
}

void *os_allocate_huge(size_t size)
{
    size_t page = os_page_size();
    uint8_t *start = reserve_aligned(size);
    if (!start)
        return NULL;
    if (mprotect(start, page + size, PROT_READ | PROT_WRITE) != 0) {
        munmap(start, page + size);
        return NULL;
    }
    advise(start, page + size, MADV_HUGEPAGE);
    return start + page;
}

void *os_resize_huge(void *block, size_t old_size, size_t new_size)
{
    size_t page = os_page_size();
    /* The kernel counts a target against `ulimit -v` on top of the block that grows into it. */
    uint8_t *target = os_address_space_limit() == UINT64_MAX ? reserve_aligned(new_size) : NULL;
    uint8_t *start = mremap((uint8_t *)block - page, page + old_size, page + new_size,
                            MREMAP_MAYMOVE | (target ? MREMAP_FIXED : 0), target);
    /* A failure may have freed `target` for other threads, so it must not be unmapped here. */
    return start == MAP_FAILED ? NULL : start + page;
}

void os_free_huge(void *block, size_t size)
{
    munmap((uint8_t *)block - os_page_size(), os_page_size() + size);
}

bool os_can_populate_pages(void)
{
    return true;
}

bool os_populate_pages(void *start, size_t size)
{
    return advise(start, size, MADV_POPULATE_WRITE);
}

#else

bool os_has_huge_pages(void)
{
    return false;
}

void *os_allocate_huge(size_t size)
{
    (void)size;
    return NULL;
}

void *os_resize_huge(void *block, size_t old_size, size_t new_size)
{
    (void)block, (void)old_size, (void)new_size;
    return NULL;
}

void os_free_huge(void *block, size_t size)
{
    (void)block, (void)size;
}

bool os_can_populate_pages(void)
{
    return false;
}

bool os_populate_pages(void *start, size_t size)
{
    (void)start, (void)size;
    return false;
}

#endif

void *os_map(int fd, uint64_t offset, size_t size, OsMapMode mode)
{
    void *start = mmap(NULL, size, PROT_READ | (mode == OS_MAP_READ ? 0 : PROT_WRITE),
                       mode == OS_MAP_WRITE ? MAP_SHARED : MAP_PRIVATE, fd, (off_t)offset);
    return start == MAP_FAILED ? NULL : start;
}

void os_unmap(void *start, size_t size)
{
    munmap(start, size);
}

void os_forget_pages(void *start, size_t size)
{
    advise(start, size, MADV_DONTNEED);
}

/* A signal's handler belongs to the whole process, and so does what it needs. */
static struct {
    bool (*mend)(void *address);
    struct sigaction earlier;
    size_t page_size;
} bus;

static void pass_on(int signal_number, siginfo_t *info, void *context)
{
    if (bus.earlier.sa_flags & SA_SIGINFO) {
        bus.earlier.sa_sigaction(signal_number, info, context);
    } else if (bus.earlier.sa_handler != SIG_DFL && bus.earlier.sa_handler != SIG_IGN) {
        bus.earlier.sa_handler(signal_number);
    } else {
        sigaction(signal_number, &bus.earlier, NULL);
        raise(signal_number);
    }
}

static void on_bus_error(int signal_number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    if (!bus.mend(info->si_addr))
        pass_on(signal_number, info, context);
    errno = saved_errno;
}

bool os_catch_lost_pages(bool (*mend)(void *address))
{
    bus.mend = mend;
    bus.page_size = os_page_size();
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    return sigaction(SIGBUS, &action, &bus.earlier) == 0;
}

bool os_zero_lost_pages(void *address, void *end)
{
    uint8_t *page = (uint8_t *)address - (uintptr_t)address % bus.page_size;
    return mmap(page, (size_t)((uint8_t *)end - page), PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}
