#include "base/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/os/thread.h"
#include "base/units.h"

extern char **environ; // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

enum { STREAM_COUNT = 3, READ_SIZE = 64 * 1024, SIGNAL_STATUS_BASE = 128 };
enum { LAST_WORDS_SIZE = 500, MOST_ERRORS_KEPT = 16 * 1024 * 1024 };

/* No portable descriptor tells of a child's exit, so it is looked for this often. */
#define EXIT_CHECK_INTERVAL (20 * NS_PER_MS)
#define WATCH_INTERVAL (100 * NS_PER_MS)
#define TERMINATE_GRACE NS_PER_SECOND

typedef struct {
    Subprocess visible; /* First, so that one pointer serves as both. */
    const char *program;
    pid_t pid;
    int streams[STREAM_COUNT]; /* Our ends of its standard streams; -1 once closed. */
    Bytes input;
    Out *output;
} Child;

static void close_stream(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void reap(Child *child, int options)
{
    int status = 0;
    pid_t found;
    do {
        found = waitpid(child->pid, &status, options);
    } while (found < 0 && errno == EINTR);
    if (found == 0)
        return;
    child->visible.ended = true;
    child->visible.status =
        WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static void end_child(void *context)
{
    Child *child = context;
    if (child->pid > 0 && !child->visible.ended) {
        kill(-child->pid, SIGKILL);
        reap(child, 0);
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        close_stream(&child->streams[i]);
}

/* Returns an errno. A stream of -1 is /dev/null. */
static int spawn(const char *const *argv, const int streams[STREAM_COUNT], pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (streams[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, streams[i], i);
        else
            posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
    }

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);

    int failure = posix_spawnp(pid, argv[0], &actions, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Standard input is a socket, since writing to one can be told not to raise SIGPIPE. */
static bool connect_stream(int number, int *ours, int *theirs)
{
    int ends[2];
    if ((number == STDIN_FILENO ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) != 0)
        return false;
    *ours = ends[0];
    *theirs = ends[1];
    fcntl(*ours, F_SETFD, FD_CLOEXEC);
    fcntl(*theirs, F_SETFD, FD_CLOEXEC);
    fcntl(*ours, F_SETFL, O_NONBLOCK);
    return true;
}

Subprocess *subprocess_start(Arena *arena, const SubprocessSpec *spec, Error *err)
{
    Child *child = ARENA_NEW(arena, Child);
    *child = (Child){.visible = {out_to_memory(arena), out_to_memory(arena)},
                     .program = arena_cstring(arena, bytes_of(spec->argv[0])),
                     .streams = {-1, -1, -1},
                     .input = spec->input};
    child->output = spec->output ? spec->output : child->visible.output;
    arena_on_free(arena, end_child, child);

    int theirs[STREAM_COUNT] = {-1, -1, -1};
    int failure = 0;
    for (int i = spec->input.len ? 0 : 1; i < STREAM_COUNT && !failure; i++)
        if (!connect_stream(i, &child->streams[i], &theirs[i]))
            failure = errno;
    pid_t pid = 0;
    if (!failure)
        failure = spawn(spec->argv, theirs, &pid);
    for (int i = 0; i < STREAM_COUNT; i++)
        close_stream(&theirs[i]);

    if (failure) {
        errno = failure;
        error_errno(err, "cannot run %s", child->program);
        return NULL;
    }
    child->pid = pid;
    return &child->visible;
}

static void send_input(Child *child)
{
    int *fd = &child->streams[STDIN_FILENO];
    if (*fd < 0)
        return;
    ssize_t count = send(*fd, child->input.ptr, child->input.len, MSG_NOSIGNAL);
    child->input = bytes_skip(child->input, (size_t)MAX_OF(count, 0));
    if (child->input.len == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        close_stream(fd);
}

static bool receive(int *fd, Out *out)
{
    if (*fd < 0)
        return false;
    uint8_t buffer[READ_SIZE];
    ssize_t count = read(*fd, buffer, sizeof buffer);
    if (count > 0)
        out_write(out, buffer, (size_t)count);
    else if (count == 0 || (errno != EAGAIN && errno != EINTR))
        close_stream(fd);
    return count > 0;
}

static bool receive_both(Child *child)
{
    bool output = receive(&child->streams[STDOUT_FILENO], child->output);
    bool errors = receive(&child->streams[STDERR_FILENO], child->visible.errors);
    return output || errors;
}

static void await_streams(const Child *child, int64_t timeout)
{
    struct pollfd streams[STREAM_COUNT];
    for (int i = 0; i < STREAM_COUNT; i++)
        streams[i] = (struct pollfd){child->streams[i], i == STDIN_FILENO ? POLLOUT : POLLIN, 0};
    bool is_exiting = streams[STDOUT_FILENO].fd < 0 && streams[STDERR_FILENO].fd < 0;
    timeout = MIN_OF(timeout, is_exiting ? NS_PER_MS : EXIT_CHECK_INTERVAL);
    poll(streams, STREAM_COUNT, (int)((timeout + NS_PER_MS - 1) / NS_PER_MS));
}

bool subprocess_poll(Subprocess *process, int64_t timeout)
{
    enum { MOST_READS_AFTER_EXIT = 64 };
    Child *child = (Child *)process;
    int64_t start = clock_monotonic();
    while (!process->ended) {
        send_input(child);
        bool has_news = receive_both(child);
        reap(child, WNOHANG);
        /* A daemon that it left may hold the pipes open, so their end is not awaited. */
        for (int i = 0; process->ended && i < MOST_READS_AFTER_EXIT; i++)
            if (!receive_both(child))
                break;

        int64_t left = timeout - (clock_monotonic() - start);
        if (process->ended || has_news || left <= 0)
            break;
        await_streams(child, left);
    }
    if (process->ended)
        end_child(child);
    return process->ended;
}

bool subprocess_wait(Subprocess *process, int64_t timeout, const Monitor *monitor, Error *err)
{
    Child *child = (Child *)process;
    int64_t start = clock_monotonic();
    while (!subprocess_poll(process, EXIT_CHECK_INTERVAL)) {
        if (clock_monotonic() - start <= timeout && monitor_continue(monitor, err))
            continue;
        end_child(child);
        if (!monitor_continue(monitor, err))
            return false;
        return error_set(err, ERROR_IO, "%s did not finish within %s", child->program,
                         units_format(UNIT_NS, (double)timeout).text);
    }
    return true;
}

/* Ends a timed program, so that the thread that times it can sleep until it exits. */
typedef struct {
    Lock *lock;
    const Monitor *monitor;
    int64_t deadline;
    int errors; /* The file of its standard error, which must not fill the disk. */
    pid_t pid;  /* Zero before it starts, and once it has exited. */
    bool is_dismissed, has_signalled;
} Watchdog;

static void *keep_watch(void *context)
{
    Watchdog *dog = context;
    int64_t kill_at = INT64_MAX;
    lock_acquire(dog->lock);
    while (!dog->is_dismissed) {
        int64_t now = clock_monotonic();
        bool is_due = now >= dog->deadline || monitor_stop_requested(dog->monitor);
        if (dog->pid && is_due && (!dog->has_signalled || now >= kill_at)) {
            kill(-dog->pid, dog->has_signalled ? SIGKILL : SIGTERM);
            dog->has_signalled = true;
            kill_at = now + TERMINATE_GRACE;
        }
        if (lseek(dog->errors, 0, SEEK_CUR) > MOST_ERRORS_KEPT && ftruncate(dog->errors, 0) == 0)
            lseek(dog->errors, 0, SEEK_SET);
        lock_wait(dog->lock, WATCH_INTERVAL);
    }
    lock_release(dog->lock);
    return NULL;
}

static void tell_watchdog(Watchdog *dog, pid_t pid)
{
    lock_acquire(dog->lock);
    dog->pid = pid;
    dog->is_dismissed = pid == 0;
    if (dog->is_dismissed)
        lock_wake_all(dog->lock);
    lock_release(dog->lock);
}

static int64_t ns_of(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + (int64_t)time.tv_usec * (NS_PER_MS / 1000);
}

/* Returns an errno. The child is reaped last, so the watchdog never signals a pid that is free. */
static int spawn_and_time(const char *const *argv, int errors, Watchdog *dog,
                          SubprocessTiming *timing)
{
    pid_t pid;
    int64_t start = clock_monotonic();
    int failure = spawn(argv, (int[]){-1, -1, errors}, &pid);
    if (failure)
        return failure;
    tell_watchdog(dog, pid);
    siginfo_t info;
    while (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
    int64_t end = clock_monotonic();
    tell_watchdog(dog, 0);
    int status;
    struct rusage usage;
    if (wait4(pid, &status, 0, &usage) != pid)
        return errno;
    *timing = (SubprocessTiming){.wall_ns = end - start,
                                 .cpu_ns = ns_of(usage.ru_utime) + ns_of(usage.ru_stime),
                                 .exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                                 .signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                                 .left_processes = kill(-pid, 0) == 0};
    return 0;
}

static Bytes read_end(Arena *arena, int fd)
{
    uint8_t *text = arena_alloc(arena, LAST_WORDS_SIZE, 1);
    int64_t from = MAX_OF(lseek(fd, 0, SEEK_END) - LAST_WORDS_SIZE, 0);
    int64_t size = file_read_at(fd, (uint64_t)from, text, LAST_WORDS_SIZE);
    return bytes_trim((Bytes){text, (size_t)MAX_OF(size, 0)});
}

bool subprocess_time(Arena *arena, const char *const *argv, int64_t deadline,
                     const Monitor *monitor, SubprocessTiming *timing, Error *err)
{
    int errors = file_temporary(arena, err);
    if (errors < 0)
        return false;
    Watchdog dog = {
        .lock = lock_new(arena), .monitor = monitor, .deadline = deadline, .errors = errors};
    OsThread thread;
    int failure = os_thread_start(&thread, 0, keep_watch, &dog) ? 0 : errno;
    if (!failure) {
        failure = spawn_and_time(argv, errors, &dog, timing);
        tell_watchdog(&dog, 0);
        os_thread_join(thread);
    }
    errno = failure;
    if (failure)
        return error_errno(err, "cannot run %s", argv[0]);
    timing->last_words = read_end(arena, errors);
    return !dog.has_signalled || error_set(err, ERROR_CANCELLED, "%s was stopped", argv[0]);
}

void subprocess_signal(Subprocess *process, int signal_number)
{
    if (!process->ended)
        kill(((Child *)process)->pid, signal_number);
}

Subprocess *subprocess_run(Arena *arena, const SubprocessSpec *spec, int64_t timeout, Error *err)
{
    Subprocess *process = subprocess_start(arena, spec, err);
    return process && subprocess_wait(process, timeout, NULL, err) ? process : NULL;
}

const char *subprocess_find(Arena *arena, const char *name)
{
    for (Bytes rest = bytes_of(getenv("PATH")); rest.len;) {
        Bytes folder = bytes_cut(&rest, ':');
        const char *path = file_join(arena, folder.len ? arena_cstring(arena, folder) : ".", name);
        if (access(path, X_OK) == 0 && !file_is_folder(path))
            return path;
    }
    return NULL;
}

bool subprocess_open_on_desktop(Arena *arena, const char *target, Error *err)
{
#ifdef __APPLE__
    const char *opener = "open";
#else
    const char *opener = "xdg-open";
#endif
    /* Neither program takes "--", so a path must not look like an option. */
    const char *argv[] = {opener, target[0] == '-' ? file_join(arena, ".", target) : target, NULL};
    pid_t pid;
    errno = spawn(argv, (const int[]){-1, -1, -1}, &pid);
    return errno == 0 || error_errno(err, "cannot run %s", opener);
}
