/* Allocates known amounts in functions named for them: `allocate SCENARIO`. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMED __attribute__((noinline)) static

/* Keeps the compiler from removing an allocation or making it a tail call. */
static void *keep(void *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

NAMED void leak(int blocks, size_t size)
{
    for (int i = 0; i < blocks; i++)
        memset(keep(malloc(size)), 1, size);
}

NAMED void churn(int blocks, size_t size)
{
    for (int i = 0; i < blocks; i++)
        free(keep(malloc(size)));
}

/* Leaks 20,000,000 bytes in 100,000 blocks, and churns through ten times as much. */
static void leak_and_churn(void)
{
    for (int round = 0; round < 100; round++) {
        leak(1000, 200);
        churn(2000, 1000);
        usleep(10 * 1000);
    }
}

/* Each call leaves a different power of two, so that the total shows which one was missed. */
NAMED void relatives(void)
{
    void *block;
    keep(malloc(1 << 10));
    keep(calloc(2, 1 << 10));
    keep(realloc(keep(malloc(1 << 20)), 1 << 12));
    keep(reallocarray(NULL, 8, 1 << 10));
    keep(aligned_alloc(64, 1 << 14));
    keep(memalign(64, 1 << 15));
    keep(valloc(1 << 16)); /* NOLINT(concurrency-mt-unsafe) */
    keep(pvalloc(1 << 17));
    if (posix_memalign(&block, 64, 1 << 18) != 0)
        abort();
    volatile size_t too_much = SIZE_MAX / 2;
    if (realloc(keep(malloc(1 << 19)), too_much) || errno != ENOMEM)
        abort();
}

static void *churn_and_leak(void *unused)
{
    churn(20000, 100);
    leak(100, 1000);
    return unused;
}

/* Forks while four threads allocate. Each thread leaks 100,000 bytes, and each child 5,000. */
static void threads_and_forks(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, churn_and_leak, NULL);
    for (int i = 0; i < 10; i++) {
        void *inherited = keep(malloc(100));
        if (fork() == 0) {
            leak(5, 1000);
            free(inherited);
            _exit(0);
        }
        free(inherited);
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    while (wait(NULL) > 0) {
    }
}

static void leak_then_exec(const char *program)
{
    leak(10, 1000);
    execl(program, program, "relatives", (char *)NULL);
}

static void close_all_then_crash(void)
{
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    leak(10, 1000);
    raise(SIGKILL);
}

/* Fills the ring many times over once standard input closes. */
static void wait_then_churn(void)
{
    puts("ready");
    fflush(stdout);
    getchar();
    churn(300000, 100);
    puts("done");
}

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "";
    if (strcmp(scenario, "leak") == 0)
        leak_and_churn();
    else if (strcmp(scenario, "relatives") == 0)
        relatives();
    else if (strcmp(scenario, "threads") == 0)
        threads_and_forks();
    else if (strcmp(scenario, "exec") == 0)
        leak_then_exec(argv[0]);
    else if (strcmp(scenario, "crash") == 0)
        close_all_then_crash();
    else if (strcmp(scenario, "wait") == 0)
        wait_then_churn();
    return 0;
}
