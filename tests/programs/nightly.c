/* Stands for an app that is profiled every night.
 *
 *     nightly LAYOUT_MS PAINT_MS
 *
 * Each function runs until it has used that much CPU time, so a busy machine changes little. */
#include <stdlib.h>
#include <time.h>

enum { STEPS_BETWEEN_LOOKS = 100000 };

#define WORK(name)                                                                                 \
    __attribute__((noinline)) static void name(const char *milliseconds)                           \
    {                                                                                              \
        clock_t end = clock() + strtol(milliseconds, NULL, 10) * (CLOCKS_PER_SEC / 1000);          \
        while (clock() < end)                                                                      \
            for (int step = 0; step < STEPS_BETWEEN_LOOKS; step++)                                 \
                __asm__ volatile("" : "+r"(step));                                                 \
    }

WORK(layout_text)
WORK(paint_tiles)

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    layout_text(argv[1]);
    paint_tiles(argv[2]);
    return 0;
}
