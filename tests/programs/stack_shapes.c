/* Spends a fifth of a second of CPU time in `leaf`, below one of several awkward stacks.
 *
 *     stack_shapes plain | thread | signal | large_frame | clock | stub | trampoline |
 *                  recursion DEPTH
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { STEPS = 200000, RECURSION_FRAME = 1024, LARGE_FRAME = 200 << 10 };

static volatile long sink;
static const char *volatile empty = "";
static const char *shape;

static int is(const char *name)
{
    return strcmp(shape, name) == 0;
}

KEPT void leaf(void)
{
    int reads_clock = is("clock"), calls_stub = is("stub");
    struct timespec now;
    while (clock() < CLOCKS_PER_SEC / 5) {
        for (int i = 0; i < STEPS; i++) {
            if (reads_clock)
                clock_gettime(CLOCK_MONOTONIC, &now);
            sink += calls_stub ? (long)strlen(empty) : i;
        }
    }
}

KEPT void middle(void)
{
    leaf();
    sink++;
}

KEPT void recurse(long depth)
{
    volatile char room[RECURSION_FRAME];
    room[0] = 1;
    depth > 1 ? recurse(depth - 1) : middle();
    sink += room[0];
}

KEPT void large_frame(void)
{
    volatile char room[LARGE_FRAME];
    room[0] = 1;
    middle();
    sink += room[0];
}

KEPT void handler(int number)
{
    middle();
    sink += number;
}

KEPT void *worker(void *unused)
{
    middle();
    sink++;
    return unused;
}

/* Like the code of `python -X perf` on x86-64, this calls its fourth argument. */
typedef void (*Trampoline)(int, int, int, void (*)(void));

static Trampoline make_trampoline(void)
{
    static const char code[] = "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3";
    void *page =
        mmap(NULL, sizeof code, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    mprotect(page, sizeof code, PROT_READ | PROT_EXEC);
    return (Trampoline)page;
}

int main(int count, char **words)
{
    pthread_t thread;
    shape = count > 1 ? words[1] : "plain";
    if (is("thread") && pthread_create(&thread, NULL, worker, NULL) == 0)
        pthread_join(thread, NULL);
    else if (is("signal") && signal(SIGUSR1, handler) != SIG_ERR)
        raise(SIGUSR1);
    else if (is("trampoline"))
        make_trampoline()(0, 0, 0, middle);
    else if (is("large_frame"))
        large_frame();
    else if (is("recursion") && count > 2)
        recurse(strtol(words[2], NULL, 10));
    else
        middle();
    /* The recorder reads a trampoline's code from the process, and may be slow to get to it. */
    if (is("trampoline"))
        sleep(3);
    return sink == 1;
}
