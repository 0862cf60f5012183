/* Reads the clock in a loop, below KIB of stack, and prints in nanoseconds the mean of the pauses
 * that are as long as an interrupt. Under a profiler nearly all of those are its samples.
 *
 *     pauses KIB
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SHORTEST_NS = 1000, LONGEST_NS = 100000, WANTED = 1500, MOST_READINGS = 40000000 };

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

__attribute__((noinline)) static long mean_pause(void)
{
    long total = 0, count = 0, last = now();
    for (long reading = 0; reading < MOST_READINGS && count < WANTED; reading++) {
        long pause = now() - last;
        last += pause;
        if (pause >= SHORTEST_NS && pause < LONGEST_NS) {
            total += pause;
            count++;
        }
    }
    return count ? total / count : 0;
}

__attribute__((noinline)) static long descend(long kib)
{
    volatile char room[1000] = {0};
    return (kib > 0 ? descend(kib - 1) : mean_pause()) + room[0];
}

int main(int count, char **words)
{
    printf("%ld\n", descend(count > 1 ? strtol(words[1], NULL, 10) : 0));
    return 0;
}
