/* Spends about a second, with one kind of waste planted in it or with that waste removed.
 *
 *     wasteful poll|threads|spin|disk|writes planted|fixed FILE */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 40, ROUND_US = 25000, BLOCK = 4096, SPIN_MS = 400, DISK_MS = 80 };

static int marker;

static double milliseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void work(const char *slice, double duration)
{
    dprintf(marker, "B|%d|%s", getpid(), slice);
    double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + duration;
    while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < end)
        continue;
    dprintf(marker, "E|%d", getpid());
}

static void *poll_often(void *unused)
{
    prctl(PR_SET_NAME, "poller");
    for (int round = 0; round < ROUNDS; round++) {
        usleep(ROUND_US / 2);
        work("check", 1);
    }
    return unused;
}

static void *do_task(void *unused)
{
    work("task", 1);
    return unused;
}

static void *spin(void *unused)
{
    prctl(PR_SET_NAME, "parser");
    work("parse", SPIN_MS);
    return unused;
}

static void write_through(const char *path, double duration)
{
    static const char block[BLOCK];
    dprintf(marker, "B|%d|save", getpid());
    int fd = open(path, O_WRONLY | O_CREAT | O_SYNC, 0600);
    double end = milliseconds(CLOCK_MONOTONIC) + duration;
    do {
        if (write(fd, block, sizeof block) < 0)
            exit(1);
    } while (milliseconds(CLOCK_MONOTONIC) < end);
    close(fd);
    dprintf(marker, "E|%d", getpid());
}

static void *save(void *path)
{
    write_through(path, DISK_MS);
    return NULL;
}

static void run_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument) != 0 || pthread_join(thread, NULL) != 0)
        exit(1);
}

int main(int argc, char **argv)
{
    const char *marker_path = getenv("SONDE_TRACE_MARKER");
    if (argc != 4 || !marker_path)
        return 2;
    marker = open(marker_path, O_WRONLY);
    /* On a busy machine, waiting for a CPU would cost more than what is planted. */
    sched_setscheduler(0, SCHED_RR, &(struct sched_param){.sched_priority = 1});
    const char *kind = argv[1];
    bool is_planted = strcmp(argv[2], "planted") == 0;

    if (strcmp(kind, "poll") == 0)
        run_thread(is_planted ? poll_often : do_task, NULL);
    if (strcmp(kind, "spin") == 0)
        run_thread(is_planted ? spin : do_task, NULL);
    for (int round = 0; strcmp(kind, "threads") == 0 && round < ROUNDS; round++) {
        if (is_planted)
            run_thread(do_task, NULL);
        else
            do_task(NULL);
    }
    if (strcmp(kind, "disk") == 0 && is_planted)
        write_through(argv[3], DISK_MS * 3);
    else if (strcmp(kind, "disk") == 0)
        run_thread(save, argv[3]);
    for (int round = 0; strcmp(kind, "writes") == 0 && round < ROUNDS; round++) {
        if (is_planted)
            write_through(argv[3], (double)ROUND_US / 1000);
        else
            do_task(NULL);
    }
    usleep(ROUNDS * ROUND_US / 2);
    return 0;
}
