#include "cli/terminal.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/guard.h"
#include "base/os/console.h"
#include "base/os/file.h"
#include "base/os/thread.h"
#include "codec/escape.h"
#include "codec/utf8.h"

#define PROGRESS_DELAY (300 * NS_PER_MS)
#define PROGRESS_INTERVAL (100 * NS_PER_MS)
#define CLEAR_LINE "\r\033[K"

enum { BAR_WIDTH = 24, DEFAULT_WIDTH = 80, SIGNALS_TO_INSIST = 3 };

static void show_progress(Monitor *monitor, const char *step, uint64_t done, uint64_t total);
static void show_notice(Monitor *monitor, NoticeKind kind, const char *text);

/* A process has one terminal and one set of signal handlers, so this is the program's only
 * global state. */
static struct {
    Monitor monitor;
    atomic_int signal_count;

    OsMutex lock;      /* Guards the rest, and standard error. */
    int64_t next_draw; /* Zero between jobs. */
    bool is_drawn;
} terminal = {.monitor = {show_progress, show_notice}, .lock = OS_MUTEX_INIT};

typedef struct {
    void (*compose)(Out *out, const void *subject);
    const void *subject;
    Arena *arena;
} Message;

static size_t width_of(int fd)
{
    size_t width = os_terminal_width(fd);
    return width ? width : DEFAULT_WIDTH;
}

static bool write_message(void *context, Error *err)
{
    const Message *message = context;
    Out *out = out_to_memory(message->arena);
    out_text(out, terminal.is_drawn ? CLEAR_LINE : "");
    terminal.is_drawn = false;
    message->compose(out, message->subject);
    out->fd = OS_STDERR;
    return out_finish(out, err);
}

/* Replaces the progress line. Where standard error itself fails, there is nobody to tell.
 * False if there was no memory to compose it in. */
static bool show(void (*compose)(Out *, const void *), const void *subject)
{
    Error ignored;
    Message message = {compose, subject, arena_new(NULL)};
    bool had_memory = message.arena &&
                      (guard_run(write_message, &message, &ignored) || ignored.kind != ERROR_LIMIT);
    arena_free(message.arena);
    return had_memory;
}

typedef struct {
    const char *step;
    uint64_t done, total;
} Progress;

static void compose_progress(Out *out, const void *subject)
{
    const Progress *progress = subject;
    if (!progress->step)
        return;
    Out *line = out_to_memory(out->arena);
    escape_terminal(line, bytes_of(progress->step));
    if (progress->total) {
        double share = (double)MIN_OF(progress->done, progress->total) / (double)progress->total;
        out_byte(line, ' ');
        for (int i = 0; i < BAR_WIDTH; i++)
            out_text(line, i < share * BAR_WIDTH ? "█" : "░");
        out_printf(line, " %.0f%%", share * 100);
    }
    out_bytes(out, utf8_take_width(out_contents(line), width_of(OS_STDERR) - 1));
    terminal.is_drawn = true;
}

static void show_progress(Monitor *monitor, const char *step, uint64_t done, uint64_t total)
{
    (void)monitor;
    int64_t now = clock_monotonic();
    os_mutex_lock(&terminal.lock);
    bool is_due = step ? terminal.next_draw && now >= terminal.next_draw : terminal.is_drawn;
    if (is_due && os_is_smart_terminal(OS_STDERR))
        show(compose_progress, &(Progress){step, done, total});
    if (!step)
        terminal.next_draw = 0;
    else if (is_due || !terminal.next_draw)
        terminal.next_draw = now + (is_due ? PROGRESS_INTERVAL : PROGRESS_DELAY);
    os_mutex_unlock(&terminal.lock);
}

typedef struct {
    const char *prefix, *text;
} Notice;

static void compose_notice(Out *out, const void *subject)
{
    const Notice *notice = subject;
    out_text(out, notice->prefix);
    escape_terminal_lines(out, bytes_of(notice->text));
    out_byte(out, '\n');
}

static void show_line(const char *prefix, const char *text)
{
    os_mutex_lock(&terminal.lock);
    if (!show(compose_notice, &(Notice){prefix, text}))
        file_write_all(OS_STDERR, BYTES("sonde: out of memory\n"));
    os_mutex_unlock(&terminal.lock);
}

static void show_notice(Monitor *monitor, NoticeKind kind, const char *text)
{
    (void)monitor;
    show_line(kind == NOTICE_WARNING ? "sonde: warning: " : "", text);
}

void terminal_print_error(const Error *err)
{
    show_line("sonde: ", err->message);
}

Monitor *terminal_monitor(void)
{
    return &terminal.monitor;
}

static void end_by(int interrupt)
{
    file_remove_unfinished();
    os_end_by_interrupt(interrupt);
}

static void request_stop(int interrupt)
{
    if (!atomic_exchange(&terminal.monitor.stop_requested, true))
        terminal.signal_count = 0;
    if (++terminal.signal_count >= SIGNALS_TO_INSIST)
        end_by(interrupt);
}

static void end_by_loss(const char *path)
{
    file_remove_unfinished();
    file_write_all(OS_STDERR, BYTES("sonde: "));
    file_write_all(OS_STDERR, bytes_of(path));
    file_write_all(OS_STDERR, BYTES(" shrank while it was being read\nTry again.\n"));
    _Exit(EXIT_FAILURE);
}

void terminal_handle_signals(void)
{
    file_catch_shrinking(end_by_loss);
    os_survive_failed_writes();
    os_catch_interrupts(OS_INTERRUPTS_UNLESS_IGNORED, end_by);
}

void terminal_catch_interrupts(void)
{
    os_catch_interrupts(OS_INTERRUPTS_ALL, request_stop);
}

void terminal_catch_only_ctrl_c(void)
{
    os_catch_interrupts(OS_INTERRUPTS_CTRL_C, request_stop);
}

OutputStyle terminal_style(void)
{
    const char *no_colour = getenv("NO_COLOR");
    return (OutputStyle){
        .format = OUTPUT_TABLE,
        .width = os_is_terminal(OS_STDOUT) ? width_of(OS_STDOUT) : 0,
        .colour = os_is_smart_terminal(OS_STDOUT) && !(no_colour && *no_colour),
    };
}
