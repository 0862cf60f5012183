#include "record/host/linux/session.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"

enum { STATUS_NOT_RUN = 127, STATUS_SIGNALLED = 128 };

/* A command that got the terminal's Ctrl-C too may be leaving of its own accord. */
#define INTERRUPT_GRACE_NS (250 * NS_PER_MS)
#define TERMINATE_GRACE_NS (5 * NS_PER_SECOND)
#define EXIT_POLL_NS (5 * NS_PER_MS)

static void await_exit(Session *session, int32_t pid)
{
    /* Before Linux 5.3 this fails, and exits are noticed by asking at each tick. */
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (fd >= 0)
        file_close_with(session->arena, fd);
    VEC_PUSH(session->arena, &session->awaited, pid);
    VEC_PUSH(session->arena, &session->exits, (struct pollfd){.fd = fd, .events = POLLIN});
}

static bool find_processes(Session *session, Error *err)
{
    const HostTarget *target = session->target;
    for (size_t i = 0; i < target->pid_count; i++) {
        Bytes status = proc_read(session->arena, "/proc/%d/status", target->pids[i]);
        int32_t pid = (int32_t)proc_number(proc_field(status, "Tgid"), 0);
        if (pid == 0) {
            error_set(err, ERROR_NOT_FOUND, "no process has the pid %d", target->pids[i]);
            return error_hint(err, "`pgrep NAME` finds a program's pid.");
        }
        VEC_PUSH(session->arena, &session->pids, pid);
        if (!target->command)
            await_exit(session, pid);
    }
    return true;
}

static char **command_environment(Arena *arena, StringList settings)
{
    StringList all = {0};
    for (char **entry = environ; *entry; entry++) {
        size_t name_size = strcspn(*entry, "=") + 1;
        bool replaced = false;
        for (size_t i = 0; i < settings.len; i++)
            replaced |= strncmp(*entry, settings.items[i], name_size) == 0;
        if (!replaced)
            VEC_PUSH(arena, &all, *entry);
    }
    for (size_t i = 0; i < settings.len; i++)
        VEC_PUSH(arena, &all, settings.items[i]);
    VEC_PUSH(arena, &all, NULL);
    return (char **)all.items;
}

/* Unlike a Subprocess, the command shares the terminal and Sonde's process group. */
static _Noreturn void run_when_told(const char *const *command, char **environment, int socket)
{
    char go;
    if (read(socket, &go, 1) == 1) {
        execvpe(command[0], (char *const *)command, environment);
        int failure = errno;
        send(socket, &failure, sizeof failure, MSG_NOSIGNAL);
    }
    _exit(STATUS_NOT_RUN);
}

static void kill_child(void *context)
{
    Session *session = context;
    if (!session->child)
        return;
    kill(session->child, SIGKILL);
    while (waitpid(session->child, NULL, 0) < 0 && errno == EINTR) {
    }
    session->child = 0;
}

static bool fork_command(Session *session, StringList settings, Error *err)
{
    char **environment = command_environment(session->arena, settings);
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return error_errno(err, "making a socket");
    file_close_with(session->arena, sockets[0]);
    pid_t pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        run_when_told(session->target->command, environment, sockets[1]);
    }
    close(sockets[1]);
    if (pid < 0)
        return error_errno(err, "starting a process");
    session->child = pid;
    session->child_socket = sockets[0];
    arena_on_free(session->arena, kill_child, session);
    await_exit(session, pid);
    return true;
}

Session *session_new(Arena *arena, const HostTarget *target, StringList environment,
                     Monitor *monitor, Error *err)
{
    Session *session = ARENA_NEW(arena, Session);
    *session = (Session){.arena = arena, .target = target, .monitor = monitor};
    bool ok = find_processes(session, err) &&
              (!target->command || fork_command(session, environment, err));
    return ok ? session : NULL;
}

bool session_start(Session *session, Error *err)
{
    if (!monitor_continue(session->monitor, err))
        return false;
    session->started_at = clock_monotonic();
    if (!session->child)
        return true;
    /* A successful exec closes the other end. */
    int failure = 0;
    ssize_t got = send(session->child_socket, "", 1, MSG_NOSIGNAL);
    if (got > 0)
        got = TEMP_FAILURE_RETRY(read(session->child_socket, &failure, sizeof failure));
    if (got == 0)
        return true;
    errno = got < 0 ? errno : failure;
    error_set(err, ERROR_IO, "cannot run %s: %s", session->target->command[0], strerror(errno));
    return error_hint(err, "Check its path, and that it is executable.");
}

int session_start_to_file(Session *session, const char *path, Error *err)
{
    struct stat file;
    bool existed = stat(path, &file) == 0;
    if (strcmp(path, "-") == 0 || (existed && !S_ISREG(file.st_mode))) {
        error_set(err, ERROR_USAGE, "cannot record to %s, which is not a regular file", path);
        return -1;
    }
    /* Private, as a recording can hold command lines, kernel addresses and copies of stacks. */
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) {
        error_errno(err, "cannot write %s", path);
        return -1;
    }
    file_close_with(session->arena, fd);
    if (session_start(session, err) &&
        (ftruncate(fd, 0) == 0 || error_errno(err, "cannot write %s", path)))
        return fd;
    if (!existed)
        unlink(path);
    return -1;
}

/* True once the command is gone. */
static bool reap_child(Session *session)
{
    int status;
    pid_t pid = session->child ? waitpid(session->child, &status, WNOHANG) : -1;
    if (pid == 0)
        return false;
    if (pid > 0)
        session->result.command_status =
            WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
    session->child = 0;
    return true;
}

static bool target_has_exited(Session *session)
{
    if (session->target->command)
        return reap_child(session);
    bool all_exited = session->awaited.len > 0;
    for (size_t i = 0; i < session->awaited.len; i++) {
        int32_t *pid = &session->awaited.items[i];
        struct pollfd *exit = &session->exits.items[i];
        if (*pid && (exit->revents || (kill(*pid, 0) != 0 && errno == ESRCH))) {
            *pid = 0;
            exit->fd = -1;
        }
        all_exited &= *pid == 0;
    }
    return all_exited;
}

static int64_t elapsed(const Session *session)
{
    return clock_monotonic() - session->started_at;
}

bool session_wait(Session *session, int64_t timeout)
{
    int64_t limit = session->target->duration_ns ? session->target->duration_ns : INT64_MAX;
    timeout = MIN_OF(timeout, limit - elapsed(session));
    struct timespec wait = {timeout / NS_PER_SECOND, timeout % NS_PER_SECOND};
    if (timeout > 0)
        ppoll(session->exits.items, session->exits.len, &wait, NULL);
    session->result.elapsed_ns = elapsed(session);
    return !target_has_exited(session) && session->result.elapsed_ns < limit &&
           !monitor_stop_requested(session->monitor);
}

void session_progress(Session *session, uint64_t count, const char *noun)
{
    /* The command's own output would be mixed up with it. */
    if (session->target->command)
        return;
    char step[100];
    int used = snprintf(step, sizeof step, "Recording (Ctrl-C ends): %.1f s",
                        (double)session->result.elapsed_ns / NS_PER_SECOND);
    if (noun)
        snprintf(step + used, sizeof step - (size_t)used, ", %s %s",
                 units_format(UNIT_COUNT, (double)count).text, noun);
    uint64_t total = (uint64_t)session->target->duration_ns;
    monitor_progress(session->monitor, step, total ? (uint64_t)session->result.elapsed_ns : 0,
                     total);
}

static bool child_exits_within(Session *session, int64_t patience)
{
    int64_t deadline = clock_monotonic() + patience;
    while (!reap_child(session) && clock_monotonic() < deadline)
        clock_sleep(EXIT_POLL_NS);
    return !session->child;
}

void session_end(Session *session)
{
    monitor_progress_end(session->monitor);
    bool interrupted = monitor_stop_requested(session->monitor);
    if (!child_exits_within(session, interrupted ? INTERRUPT_GRACE_NS : 0)) {
        kill(session->child, SIGTERM);
        child_exits_within(session, TERMINATE_GRACE_NS);
        kill_child(session);
        interrupted = true;
    }
    if (interrupted)
        session->result.command_status = 0;
}

bool session_write_failed(const char *path, int failure, Error *err)
{
    errno = failure;
    error_errno(err, "recording ended early: cannot write %s", path);
    struct stat file;
    if (stat(path, &file) != 0 || file.st_size == 0)
        return false;
    return error_hint(err, "The file holds what was recorded until then.");
}
