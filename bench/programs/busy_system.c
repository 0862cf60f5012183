/* Keeps the scheduler busy, never the same way twice, until it gets SIGTERM. Short-lived processes
 * start threads that pass tokens around at random, work, sleep and write markers. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROCESSES = 3, THREADS = 8, TOKENS = 3, HOPS = 20000 };

typedef struct Worker {
    struct Worker *all;
    int inbox[2];
    int markers;
    unsigned seed;
} Worker;

static const char *const jobs[] = {"decode", "layout", "draw", "query", "compress", "upload"};

static void do_job(Worker *worker)
{
    int roll = rand_r(&worker->seed);
    int marked = roll % 8 == 0;
    if (marked)
        dprintf(worker->markers, "B|%d|%s %d", getpid(), jobs[roll / 8 % 6], roll / 48 % 500);
    for (int step = rand_r(&worker->seed) % 4000; step > 0; step--)
        __asm__ volatile("" : "+r"(step));
    if (roll % 256 == 0) {
        dprintf(worker->markers, "C|%d|queue|%d", getpid(), roll / 256 % 1000);
        usleep((unsigned)roll % 100);
    }
    if (marked)
        dprintf(worker->markers, "E|%d", getpid());
}

static void *pass_tokens(void *argument)
{
    Worker *worker = argument;
    for (int hops; read(worker->inbox[0], &hops, sizeof hops) == sizeof hops && hops-- > 0;) {
        do_job(worker);
        if (write(worker->all[rand_r(&worker->seed) % THREADS].inbox[1], &hops, sizeof hops) < 0)
            break;
    }
    _exit(0);
}

static void run_process(int markers)
{
    Worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] =
            (Worker){workers, .markers = markers, .seed = (unsigned)(getpid() * THREADS + i)};
        int hops = HOPS;
        if (pipe(workers[i].inbox) != 0 ||
            (i < TOKENS && write(workers[i].inbox[1], &hops, sizeof hops) < 0))
            _exit(1);
    }
    pthread_t thread;
    for (int i = 1; i < THREADS; i++)
        pthread_create(&thread, NULL, pass_tokens, &workers[i]);
    pass_tokens(&workers[0]);
}

int main(void)
{
    const char *path = getenv("SONDE_TRACE_MARKER");
    int markers = open(path ? path : "/dev/null", O_WRONLY);
    for (int started = 0;; started++) {
        if (started >= PROCESSES)
            wait(NULL);
        if (fork() == 0)
            run_process(markers);
    }
}
