#include "base/clock.h"

#include "base/os/windows/win32.h"

int64_t clock_monotonic(void)
{
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return count.QuadPart / frequency.QuadPart * NS_PER_SECOND +
           count.QuadPart % frequency.QuadPart * NS_PER_SECOND / frequency.QuadPart;
}

int64_t clock_wall(void)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return win32_ns_since_1970(win32_ticks(now));
}

void clock_sleep(int64_t duration)
{
    if (duration > 0)
        Sleep(win32_milliseconds(duration));
}
