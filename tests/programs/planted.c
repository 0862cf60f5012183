/* Does five jobs, each marked as a slice, with one cause of delay planted in them.
 *
 *     planted clean|hog|mutex|sleep|disk FILE */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { JOBS = 5, WORK_MS = 4, DELAY_MS = 40, MOST_BURSTS = 100, BLOCK = 4096, URGENT = 10 };

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int is_held;

static double milliseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void work(double duration)
{
    double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + duration;
    while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < end)
        continue;
}

static void *hold_the_lock(void *unused)
{
    prctl(PR_SET_NAME, "holder");
    pthread_mutex_lock(&cache_lock);
    is_held = 1;
    usleep(DELAY_MS * 1000);
    pthread_mutex_unlock(&cache_lock);
    return unused;
}

/* A more urgent process on the same CPU, which leaves it only short gaps. */
static void start_hog(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    if (fork() != 0)
        return;
    prctl(PR_SET_NAME, "hog");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){URGENT + 1});
    for (int burst = 0; burst < MOST_BURSTS; burst++) {
        work(2 * WORK_MS);
        usleep(2000);
    }
    _exit(0);
}

static void write_through(const char *path)
{
    static const char block[BLOCK];
    int fd = open(path, O_WRONLY | O_CREAT | O_SYNC, 0600);
    double end = milliseconds(CLOCK_MONOTONIC) + DELAY_MS;
    while (milliseconds(CLOCK_MONOTONIC) < end)
        if (write(fd, block, sizeof block) < 0)
            exit(1);
    close(fd);
}

int main(int argc, char **argv)
{
    const char *marker_path = getenv("SONDE_TRACE_MARKER");
    if (argc != 3 || !marker_path)
        return 2;
    const char *cause = argv[1];
    int marker = open(marker_path, O_WRONLY);
    /* Whatever else the machine is doing must not become a cause. The jobs are too short for
     * this to hold anything else up. */
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){URGENT}) != 0)
        return 1;
    if (strcmp(cause, "hog") == 0)
        start_hog();

    for (int job = 0; job < JOBS; job++) {
        pthread_t holder;
        is_held = 0;
        int has_holder =
            strcmp(cause, "mutex") == 0 && pthread_create(&holder, NULL, hold_the_lock, NULL) == 0;
        while (has_holder && !is_held)
            usleep(100);

        dprintf(marker, "B|%d|job %d", getpid(), job);
        pthread_mutex_lock(&cache_lock);
        work(WORK_MS);
        pthread_mutex_unlock(&cache_lock);
        if (strcmp(cause, "sleep") == 0)
            usleep(DELAY_MS * 1000);
        if (strcmp(cause, "disk") == 0)
            write_through(argv[2]);
        dprintf(marker, "E|%d", getpid());

        if (has_holder)
            pthread_join(holder, NULL);
        usleep(1000);
    }
    return 0;
}
