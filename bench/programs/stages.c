/* Five functions with equal shares of the work. The argument is how many percent of the whole is
 * added to one of them, `layout`. */
#include <stdint.h>
#include <stdlib.h>

enum { STAGES = 5, ROUNDS = 20, STEPS = 200000 };

static volatile uint64_t state = 1;

#define STAGE(name, multiplier)                                                                    \
    __attribute__((noinline)) static void name(long steps)                                         \
    {                                                                                              \
        uint64_t x = state;                                                                        \
        for (long i = 0; i < steps; i++)                                                           \
            x = (x ^ x >> 7) * (multiplier) + 1;                                                   \
        state = x;                                                                                 \
    }

STAGE(parse, 0x9e3779b97f4a7c15)
STAGE(style, 0xbf58476d1ce4e5b9)
STAGE(layout, 0x94d049bb133111eb)
STAGE(paint, 0xff51afd7ed558ccd)
STAGE(encode, 0xc4ceb9fe1a85ec53)

int main(int argc, char **argv)
{
    long added = argc > 1 ? strtol(argv[1], NULL, 10) * STEPS * STAGES / 100 : 0;
    for (int round = 0; round < ROUNDS; round++) {
        parse(STEPS);
        style(STEPS);
        layout(STEPS + added);
        paint(STEPS);
        encode(STEPS);
    }
    return 0;
}
