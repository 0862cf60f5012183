/* The main thread sleeps until a worker, which uses a known amount of CPU time, wakes it.
 * The argument is that time in milliseconds. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static double used_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

__attribute__((noinline)) static void grind(double ms)
{
    while (used_ms() < ms)
        for (int step = 0; step < 200000; step++)
            __asm__ volatile("" : "+r"(step));
}

__attribute__((noinline)) static void *work(void *ms)
{
    pthread_setname_np(pthread_self(), "grinder");
    grind(strtod(ms, NULL));
    return ms;
}

int main(int count, char **arguments)
{
    pthread_t worker;
    return count != 2 || pthread_create(&worker, NULL, work, arguments[1]) != 0 ||
           pthread_join(worker, NULL) != 0;
}
