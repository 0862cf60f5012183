#include "base/os/process.h"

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
#include "base/os/file.h"

extern char **environ; // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

/* Standard input is a socket, since writing to one can be told not to raise SIGPIPE. */
bool os_stream_connect(int number, int *ours, int *theirs)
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

static int64_t count_moved(ssize_t count)
{
    return count > 0 ? count : count < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
}

int64_t os_stream_send(int fd, Bytes data)
{
    return count_moved(send(fd, data.ptr, data.len, MSG_NOSIGNAL));
}

int64_t os_stream_receive(int fd, void *buffer, size_t size)
{
    return count_moved(read(fd, buffer, size));
}

void os_streams_await(const int streams[OS_STREAM_COUNT], int64_t timeout)
{
    struct pollfd watched[OS_STREAM_COUNT];
    for (int i = 0; i < OS_STREAM_COUNT; i++)
        watched[i] = (struct pollfd){.fd = streams[i], .events = i == OS_STDIN ? POLLOUT : POLLIN};
    poll(watched, OS_STREAM_COUNT, (int)((timeout + NS_PER_MS - 1) / NS_PER_MS));
}

const char *os_find_program(Arena *arena, const char *name)
{
    for (Bytes rest = bytes_of(getenv("PATH")); rest.len;) {
        Bytes folder = bytes_cut(&rest, ':');
        const char *path = file_join(arena, folder.len ? arena_cstring(arena, folder) : ".", name);
        if (os_can_run(path))
            return path;
    }
    return NULL;
}

/* From malloc. */
static char **environment_without(const char *name)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = calloc(count + 1, sizeof *kept);
    for (size_t from = 0, to = 0; kept && from < count; from++) {
        Bytes entry = bytes_of(environ[from]);
        if (!name || !bytes_is(bytes_cut(&entry, '='), name))
            kept[to++] = environ[from];
    }
    return kept;
}

bool os_process_start(const char *const *argv, const char *withheld,
                      const int streams[OS_STREAM_COUNT], OsProcess *process)
{
    char **environment = environment_without(withheld);
    if (!environment)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < OS_STREAM_COUNT; i++) {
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

    int failure = posix_spawnp(&process->id, argv[0], &actions, &attributes, (char *const *)argv,
                               environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return failure == 0;
}

void os_process_stop(OsProcess process, OsStop how)
{
    if (how == OS_STOP_INTERRUPT)
        kill(process.id, SIGINT);
    else
        kill(-process.id, how == OS_STOP_KILL ? SIGKILL : SIGTERM);
}

static bool look_for_end(OsProcess process, int options)
{
    siginfo_t info = {0};
    int failure;
    do {
        failure = waitid(P_PID, (id_t)process.id, &info, WEXITED | WNOWAIT | options);
    } while (failure && errno == EINTR);
    return failure || info.si_pid != 0;
}

bool os_process_has_ended(OsProcess process)
{
    return look_for_end(process, WNOHANG);
}

void os_process_await(OsProcess process)
{
    look_for_end(process, 0);
}

static int64_t ns_of(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

bool os_process_collect(OsProcess process, OsProcessEnd *end)
{
    int status;
    struct rusage usage;
    *end = (OsProcessEnd){0};
    while (wait4(process.id, &status, 0, &usage) < 0)
        if (errno != EINTR)
            return false;
    *end = (OsProcessEnd){.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                          .signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                          .cpu_ns = ns_of(usage.ru_utime) + ns_of(usage.ru_stime),
                          .left_processes = kill(-process.id, 0) == 0};
    return true;
}

bool os_open_on_desktop(Arena *arena, const char *target, Error *err)
{
#ifdef __APPLE__
    const char *opener = "open";
#else
    const char *opener = "xdg-open";
#endif
    /* Neither program takes "--", so a path must not look like an option. */
    const char *argv[] = {opener, target[0] == '-' ? file_join(arena, ".", target) : target, NULL};
    OsProcess process;
    return os_process_start(argv, NULL, (const int[]){-1, -1, -1}, &process) ||
           error_errno(err, "cannot run %s", opener);
}
