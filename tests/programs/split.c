/* Spends 75% of its CPU time in `larger_part` and 25% in `smaller_part`.
 *
 *     split MILLISECONDS [family]
 *
 * With `family`, a second thread and a child process do the same, and all three wait for standard
 * input to close after printing "ready". */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUND_MS = 40, STEPS_BETWEEN_LOOKS = 50000 };

static long cpu_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* By CPU time, not by steps, so that the shares hold on a busy machine too. */
__attribute__((always_inline)) static inline void spin(long milliseconds)
{
    for (long end = cpu_time_us() + milliseconds * 1000; cpu_time_us() < end;)
        for (int step = 0; step < STEPS_BETWEEN_LOOKS; step++)
            __asm__ volatile("" : "+r"(step));
}

__attribute__((noinline)) static void larger_part(void)
{
    spin(ROUND_MS * 3 / 4);
}

__attribute__((noinline)) static void smaller_part(void)
{
    spin(ROUND_MS / 4);
}

__attribute__((noinline)) static void run_rounds(const char *milliseconds)
{
    for (long left = strtol(milliseconds, NULL, 10); left > 0; left -= ROUND_MS) {
        larger_part();
        smaller_part();
    }
}

static void *wait_then_run(void *milliseconds)
{
    char byte;
    if (read(STDIN_FILENO, &byte, 1) == 0)
        run_rounds(milliseconds);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    if (argc == 2) {
        run_rounds(argv[1]);
        return 0;
    }
    if (fork() == 0)
        return wait_then_run(argv[1]) != NULL;
    pthread_t thread;
    pthread_create(&thread, NULL, wait_then_run, argv[1]);
    puts("ready");
    fflush(stdout);
    wait_then_run(argv[1]);
    pthread_join(thread, NULL);
    wait(NULL);
    return 0;
}
