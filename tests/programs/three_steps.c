/* Spends fixed amounts of CPU time in three functions.
 *
 *     three_steps PERCENT      layout takes this share of its usual time */
#include <stdlib.h>
#include <time.h>

enum { STEP_MS = 100, SPINS_BETWEEN_LOOKS = 100000 };

static double cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* `stride` keeps the linker from folding the functions into one. */
#define STEP(name, stride)                                                                         \
    __attribute__((noinline)) static void name(double duration)                                    \
    {                                                                                              \
        for (double end = cpu_milliseconds() + duration; cpu_milliseconds() < end;)                \
            for (volatile int i = 0; i < SPINS_BETWEEN_LOOKS * (stride); i += (stride))            \
                continue;                                                                          \
    }

STEP(parse, 1)
STEP(layout, 2)
STEP(paint, 3)

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    parse(STEP_MS / 2.0);
    layout(STEP_MS * strtod(argv[1], NULL) / 100);
    paint(STEP_MS / 2.0);
    return 0;
}
