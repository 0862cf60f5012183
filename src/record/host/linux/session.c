#include "record/host/linux/session.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"

enum { STATUS_INTERRUPTED = 128 + SIGINT };

/* A command that got the terminal's Ctrl-C too may be leaving of its own accord. */
#define INTERRUPT_GRACE_NS (250 * NS_PER_MS)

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

static bool fork_command(Session *session, StringList settings, Error *err)
{
    session->command = command_new(session->arena, session->target, settings, err);
    if (!session->command)
        return false;
    session->child = session->command->pid;
    VEC_PUSH(session->arena, &session->exits,
             (struct pollfd){.fd = session->command->news, .events = POLLIN});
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
    return !session->command || command_start(session->command, err);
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

/* The terminal's Ctrl-C may end the command before Sonde has heard of it. */
static bool was_interrupted(const Session *session)
{
    CommandEnd end = session->command->end;
    if ((end.kind == COMMAND_KILLED && end.number == SIGINT) ||
        (end.kind == COMMAND_EXITED && end.number == STATUS_INTERRUPTED))
        clock_sleep(INTERRUPT_GRACE_NS);
    return monitor_stop_requested(session->monitor);
}

static bool command_has_ended(Session *session)
{
    HostCommand *command = session->command;
    CommandEnd *end = &session->result.command;
    command_poll(command);
    if (command->end.kind == COMMAND_NONE)
        return false;
    if (end->kind == COMMAND_NONE && !was_interrupted(session))
        *end = command->end;
    if (session->target->waits_for_descendants)
        return !command->has_descendants;
    if (end->kind != COMMAND_NONE)
        command_name_descendants(command, end);
    return true;
}

static bool target_has_exited(Session *session)
{
    if (session->command)
        return command_has_ended(session);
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

static void show_progress(const Session *session)
{
    /* On a terminal, the command's own output would be mixed up with it. */
    if (session->command && !session->target->shows_progress)
        return;
    char step[100];
    int used = snprintf(step, sizeof step, "Recording (Ctrl-C ends): %.1f s",
                        (double)session->result.elapsed_ns / NS_PER_SECOND);
    if (session->noun)
        snprintf(step + used, sizeof step - (size_t)used, ", %s %s",
                 units_format(UNIT_COUNT, (double)session->count).text, session->noun);
    uint64_t total = (uint64_t)session->target->duration_ns;
    monitor_progress(session->monitor, step, total ? (uint64_t)session->result.elapsed_ns : 0,
                     total);
}

bool session_wait(Session *session, int64_t timeout)
{
    int64_t limit = session->target->duration_ns ? session->target->duration_ns : INT64_MAX;
    timeout = MIN_OF(timeout, limit - elapsed(session));
    struct timespec wait = {timeout / NS_PER_SECOND, timeout % NS_PER_SECOND};
    if (timeout > 0)
        ppoll(session->exits.items, session->exits.len, &wait, NULL);
    session->result.elapsed_ns = elapsed(session);
    show_progress(session);
    return !target_has_exited(session) && session->result.elapsed_ns < limit &&
           !monitor_stop_requested(session->monitor);
}

void session_progress(Session *session, uint64_t count, const char *noun)
{
    session->count = count;
    session->noun = noun;
}

void session_end(Session *session)
{
    monitor_progress_end(session->monitor);
    CommandEnd *end = &session->result.command;
    bool ended_by_itself = end->kind != COMMAND_NONE;
    end->pid = session->command ? session->command->pid : 0;
    if (!session->command || (ended_by_itself && !session->target->waits_for_descendants))
        return;
    command_stop(session->command,
                 monitor_stop_requested(session->monitor) ? INTERRUPT_GRACE_NS : 0);
    if (!ended_by_itself)
        end->kind = COMMAND_STOPPED;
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
