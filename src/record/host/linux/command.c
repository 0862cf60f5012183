#include "record/host/linux/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/out.h"

enum { STATUS_NOT_RUN = 127, MOST_NAMED = 3 };

#define KILL_GRACE_NS (250 * NS_PER_MS)
#define TERMINATE_GRACE_NS (5 * NS_PER_SECOND)
#define EXIT_POLL_NS (5 * NS_PER_MS)
#define SEARCH_POLL_NS (50 * NS_PER_MS)

/* What runs after fork. Sonde may have other threads, so none of it allocates. */

typedef struct {
    const char *const *words;
    char **environment;
    bool is_silent;
    int gate[2], news[2]; /* Sonde keeps the first of each. */
    sigset_t signal_mask;
} Launch;

static _Noreturn void run_when_told(const Launch *launch)
{
    sigprocmask(SIG_SETMASK, &launch->signal_mask, NULL);
    int nothing = launch->is_silent ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    char go;
    if (read(launch->gate[1], &go, 1) == 1) {
        execvpe(launch->words[0], (char *const *)launch->words, launch->environment);
        int failure = errno;
        send(launch->gate[1], &failure, sizeof failure, MSG_NOSIGNAL);
    }
    _exit(STATUS_NOT_RUN);
}

/* What the reaper says when the command ends. */
typedef struct {
    int status;
    int has_descendants;
} EndMessage;

static bool has_living_child(void)
{
    pid_t ended;
    do {
        ended = waitpid(-1, NULL, WNOHANG);
    } while (ended > 0);
    return ended == 0;
}

/* Sends the command's pid, or minus an errno, and later an EndMessage. Exits once the command has
 * no descendant left. Every signal is blocked. */
static _Noreturn void reap(const Launch *launch)
{
    int news = launch->news[1];
    close(launch->gate[0]);
    close(launch->news[0]);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t command = fork();
    if (command == 0)
        run_when_told(launch);
    int32_t greeting = command > 0 ? command : -errno;
    prctl(PR_SET_NAME, "sonde-reaper");
    signal(SIGCHLD, SIG_DFL);
    close(launch->gate[1]);
    /* Its copies of Sonde's descriptors would keep other threads' pipes from ending. */
    dup2(news, 0);
    syscall(SYS_close_range, 1, ~0U, 0);

    send(0, &greeting, sizeof greeting, MSG_NOSIGNAL);
    EndMessage end;
    for (pid_t ended; (ended = wait(&end.status)) > 0;) {
        if (ended == command) {
            end.has_descendants = has_living_child();
            send(0, &end, sizeof end, MSG_NOSIGNAL);
        }
    }
    _exit(0);
}

/* Sonde's side. */

static char **environment_with(Arena *arena, StringList settings)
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

static void read_news(HostCommand *command, int flags)
{
    EndMessage end;
    ssize_t got = TEMP_FAILURE_RETRY(recv(command->news, &end, sizeof end, flags));
    if (got == sizeof end) {
        command->end = WIFEXITED(end.status)
                           ? (CommandEnd){.kind = COMMAND_EXITED, .number = WEXITSTATUS(end.status)}
                           : (CommandEnd){.kind = COMMAND_KILLED, .number = WTERMSIG(end.status)};
        command->has_descendants = end.has_descendants;
    } else if (got == 0) {
        command->has_descendants = false;
        /* Something killed the reaper, so the command's end will never be known. */
        if (command->end.kind == COMMAND_NONE)
            command->end = (CommandEnd){.kind = COMMAND_KILLED, .number = SIGKILL};
    }
}

void command_poll(HostCommand *command)
{
    read_news(command, MSG_DONTWAIT);
}

static void kill_command(void *context)
{
    HostCommand *command = context;
    if (!command->reaper)
        return;
    command_poll(command);
    if (command->pid > 0 && command->end.kind == COMMAND_NONE) {
        kill(command->pid, SIGKILL);
        read_news(command, 0);
    }
    kill(command->reaper, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(command->reaper, NULL, 0));
}

static bool fork_reaper(HostCommand *command, Launch *launch, Error *err)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &launch->signal_mask);
    pid_t pid = fork();
    if (pid == 0)
        reap(launch);
    bool ok = pid > 0 || error_errno(err, "starting a process");
    pthread_sigmask(SIG_SETMASK, &launch->signal_mask, NULL);
    command->reaper = MAX_OF(pid, 0);
    return ok;
}

HostCommand *command_new(Arena *arena, const HostTarget *target, StringList settings, Error *err)
{
    const char *const *words = target->command;
    HostCommand *command = ARENA_NEW(arena, HostCommand);
    Launch launch = {.words = words,
                     .is_silent = target->is_silent,
                     .environment = environment_with(arena, settings)};
    Arena *theirs = arena_new(arena);
    int *const pairs[] = {launch.gate, launch.news};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pairs[i]) != 0) {
            error_errno(err, "making a socket");
            return NULL;
        }
        file_close_with(arena, pairs[i][0]);
        file_close_with(theirs, pairs[i][1]);
    }
    *command = (HostCommand){.arena = arena,
                             .program = words[0],
                             .gate = launch.gate[0],
                             .news = launch.news[0],
                             .has_descendants = true};
    arena_on_free(arena, kill_command, command);
    bool ok = fork_reaper(command, &launch, err);
    arena_free(theirs);
    if (!ok)
        return NULL;
    command->pid = -ECHILD;
    TEMP_FAILURE_RETRY(recv(command->news, &command->pid, sizeof command->pid, 0));
    if (command->pid > 0)
        return command;
    errno = -command->pid;
    error_errno(err, "starting a process");
    return NULL;
}

bool command_start(HostCommand *command, Error *err)
{
    /* A successful exec closes the other end. */
    int failure = 0;
    ssize_t got = send(command->gate, "", 1, MSG_NOSIGNAL);
    if (got > 0)
        got = TEMP_FAILURE_RETRY(read(command->gate, &failure, sizeof failure));
    if (got == 0)
        return true;
    errno = got < 0 ? errno : failure;
    error_set(err, ERROR_IO, "cannot run %s: %s", command->program, strerror(errno));
    if (strchr(command->program, '='))
        return error_hint(err, "To set a variable, begin the command with env.");
    return error_hint(err, "Check its path, and that it is executable.");
}

/* The command and its descendants. A daemon is one that has left Sonde's session. */
static IdList find_family(const HostCommand *command, Arena *arena, bool with_daemons)
{
    IdList roots = {0}, found = {0};
    VEC_PUSH(arena, &roots, command->reaper);
    IdList family = command->has_descendants ? proc_family(arena, roots) : found;
    for (size_t i = 0; i < family.len; i++) {
        int32_t pid = family.items[i];
        bool is_command = pid == command->pid && command->end.kind == COMMAND_NONE;
        if (pid != command->reaper && (with_daemons || is_command || getsid(pid) == getsid(0)))
            VEC_PUSH(arena, &found, pid);
    }
    return found;
}

/* Sends a signal, or with zero none, to all but daemons. True if there was any. */
static bool signal_family(HostCommand *command, int signal_number)
{
    command_poll(command);
    Arena *scratch = arena_new(command->arena);
    IdList family = find_family(command, scratch, false);
    bool found = false;
    for (size_t i = 0; i < family.len; i++)
        found |= kill(family.items[i], signal_number) == 0;
    arena_free(scratch);
    return found;
}

static void await_family(HostCommand *command, int64_t patience)
{
    int64_t deadline = clock_monotonic() + patience;
    for (command_poll(command); command->has_descendants && clock_monotonic() < deadline;
         command_poll(command))
        clock_sleep(EXIT_POLL_NS);
}

void command_stop(HostCommand *command, int64_t patience)
{
    await_family(command, patience);
    int64_t deadline = clock_monotonic() + TERMINATE_GRACE_NS;
    for (bool runs = signal_family(command, SIGTERM); runs && clock_monotonic() < deadline;
         runs = signal_family(command, 0))
        await_family(command, SEARCH_POLL_NS);
    if (signal_family(command, SIGKILL))
        await_family(command, KILL_GRACE_NS);
}

void command_name_descendants(const HostCommand *command, CommandEnd *end)
{
    Arena *scratch = arena_new(command->arena);
    IdList family = proc_distinct(find_family(command, scratch, true));
    Out *names = out_to_memory(scratch);
    for (size_t i = 0; i < MIN_OF(family.len, MOST_NAMED); i++) {
        int32_t pid = family.items[i];
        Bytes name = proc_thread_name(scratch, pid, pid);
        out_printf(names, "%s%.*s (pid %d)", i ? ", " : "", BYTES_ARG(name), pid);
    }
    if (family.len > MOST_NAMED)
        out_printf(names, " and %zu more", family.len - MOST_NAMED);
    snprintf(end->left_running, sizeof end->left_running, "%s", out_cstring(names));
    arena_free(scratch);
}
