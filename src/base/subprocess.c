#include "base/subprocess.h"

#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "base/os/thread.h"
#include "base/units.h"

enum { READ_SIZE = 64 * 1024, SIGNAL_STATUS_BASE = 128 };
enum { LAST_WORDS_SIZE = 500, MOST_ERRORS_KEPT = 16 * 1024 * 1024 };

/* No portable descriptor tells of a child's exit, so it is looked for this often. */
#define EXIT_CHECK_INTERVAL (20 * NS_PER_MS)
#define WATCH_INTERVAL (100 * NS_PER_MS)
#define TERMINATE_GRACE NS_PER_SECOND

typedef struct {
    Subprocess visible; /* First, so that one pointer serves as both. */
    const char *program;
    OsProcess process;
    bool is_running;
    int streams[OS_STREAM_COUNT]; /* Our ends of its standard streams; -1 once closed. */
    Bytes input;
    Out *output;
} Child;

static void close_stream(int *fd)
{
    if (*fd >= 0)
        os_close(*fd);
    *fd = -1;
}

static void collect(Child *child)
{
    OsProcessEnd end;
    os_process_collect(child->process, &end);
    child->is_running = false;
    child->visible.ended = true;
    child->visible.status =
        end.signal_number ? SIGNAL_STATUS_BASE + end.signal_number : end.exit_code;
}

static void end_child(void *context)
{
    Child *child = context;
    if (child->is_running) {
        os_process_stop(child->process, OS_STOP_KILL);
        collect(child);
    }
    for (int i = 0; i < OS_STREAM_COUNT; i++)
        close_stream(&child->streams[i]);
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

    int theirs[OS_STREAM_COUNT] = {-1, -1, -1};
    int failure = 0;
    for (int i = spec->input.len ? 0 : 1; i < OS_STREAM_COUNT && !failure; i++)
        if (!os_stream_connect(i, &child->streams[i], &theirs[i]))
            failure = errno;
    if (!failure && !os_process_start(spec->argv, spec->withheld, theirs, &child->process))
        failure = errno;
    for (int i = 0; i < OS_STREAM_COUNT; i++)
        close_stream(&theirs[i]);

    if (failure) {
        errno = failure;
        error_errno(err, "cannot run %s", child->program);
        return NULL;
    }
    child->is_running = true;
    return &child->visible;
}

static void send_input(Child *child)
{
    int *fd = &child->streams[OS_STDIN];
    if (*fd < 0)
        return;
    int64_t count = os_stream_send(*fd, child->input);
    child->input = bytes_skip(child->input, (size_t)MAX_OF(count, 0));
    if (child->input.len == 0 || count < 0)
        close_stream(fd);
}

static bool receive(int *fd, Out *out)
{
    if (*fd < 0)
        return false;
    uint8_t buffer[READ_SIZE];
    int64_t count = os_stream_receive(*fd, buffer, sizeof buffer);
    if (count > 0)
        out_write(out, buffer, (size_t)count);
    else if (count < 0)
        close_stream(fd);
    return count > 0;
}

static bool receive_both(Child *child)
{
    bool output = receive(&child->streams[OS_STDOUT], child->output);
    bool errors = receive(&child->streams[OS_STDERR], child->visible.errors);
    return output || errors;
}

static void await_streams(const Child *child, int64_t timeout)
{
    bool is_exiting = child->streams[OS_STDOUT] < 0 && child->streams[OS_STDERR] < 0;
    os_streams_await(child->streams, MIN_OF(timeout, is_exiting ? NS_PER_MS : EXIT_CHECK_INTERVAL));
}

bool subprocess_poll(Subprocess *process, int64_t timeout)
{
    enum { MOST_READS_AFTER_EXIT = 64 };
    Child *child = (Child *)process;
    int64_t start = clock_monotonic();
    while (!process->ended) {
        send_input(child);
        bool has_news = receive_both(child);
        if (os_process_has_ended(child->process))
            collect(child);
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
    int errors;               /* The file of its standard error, which must not fill the disk. */
    const OsProcess *process; /* NULL before it starts, and once it has exited. */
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
        if (dog->process && is_due && (!dog->has_signalled || now >= kill_at)) {
            os_process_stop(*dog->process, dog->has_signalled ? OS_STOP_KILL : OS_STOP_TERMINATE);
            dog->has_signalled = true;
            kill_at = now + TERMINATE_GRACE;
        }
        if (os_position(dog->errors) > MOST_ERRORS_KEPT && os_resize(dog->errors, 0))
            os_seek(dog->errors, 0);
        lock_wait(dog->lock, WATCH_INTERVAL);
    }
    lock_release(dog->lock);
    return NULL;
}

static void tell_watchdog(Watchdog *dog, const OsProcess *process)
{
    lock_acquire(dog->lock);
    dog->process = process;
    dog->is_dismissed = !process;
    if (dog->is_dismissed)
        lock_wake_all(dog->lock);
    lock_release(dog->lock);
}

/* Returns an errno. The child is collected last, so the watchdog never stops another process. */
static int spawn_and_time(const char *const *argv, int errors, Watchdog *dog,
                          SubprocessTiming *timing)
{
    OsProcess process;
    int64_t start = clock_monotonic();
    if (!os_process_start(argv, NULL, (int[]){-1, -1, errors}, &process))
        return errno;
    tell_watchdog(dog, &process);
    os_process_await(process);
    int64_t wall_ns = clock_monotonic() - start;
    tell_watchdog(dog, NULL);
    OsProcessEnd end;
    if (!os_process_collect(process, &end))
        return errno;
    *timing = (SubprocessTiming){.wall_ns = wall_ns,
                                 .cpu_ns = end.cpu_ns,
                                 .exit_code = end.exit_code,
                                 .signal_number = end.signal_number,
                                 .left_processes = end.left_processes};
    return 0;
}

static Bytes read_end(Arena *arena, int fd)
{
    uint8_t *text = arena_alloc(arena, LAST_WORDS_SIZE, 1);
    OsStatus status;
    os_status_of_open(fd, &status);
    int64_t from = MAX_OF((int64_t)status.size - LAST_WORDS_SIZE, 0);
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
        tell_watchdog(&dog, NULL);
        os_thread_join(thread);
    }
    errno = failure;
    if (failure)
        return error_errno(err, "cannot run %s", argv[0]);
    timing->last_words = read_end(arena, errors);
    return !dog.has_signalled || error_set(err, ERROR_CANCELLED, "%s was stopped", argv[0]);
}

void subprocess_interrupt(Subprocess *process)
{
    if (!process->ended)
        os_process_stop(((Child *)process)->process, OS_STOP_INTERRUPT);
}

Subprocess *subprocess_run(Arena *arena, const SubprocessSpec *spec, int64_t timeout, Error *err)
{
    Subprocess *process = subprocess_start(arena, spec, err);
    return process && subprocess_wait(process, timeout, NULL, err) ? process : NULL;
}

const char *subprocess_find(Arena *arena, const char *name)
{
    return os_find_program(arena, name);
}

bool subprocess_open_on_desktop(Arena *arena, const char *target, Error *err)
{
    return os_open_on_desktop(arena, target, err);
}
