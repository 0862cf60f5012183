#include "import/text/ftrace_text.h"

#include <ctype.h>

#include "codec/lines.h"
#include "model/stats.h"

enum { NS_DIGITS = 9 };

static const Stat stat_ignored = {"systrace_events_ignored", SEVERITY_INFO,
                                  "kernel events of kinds that Sonde does not read from text"};

/* Reads "TASK-TID (PID)" from the right, since a task's name may hold anything. */
static bool parse_task(Bytes text, FtraceLine *line)
{
    text = bytes_trim(text);
    line->pid = CELL_NULL;
    if (bytes_ends_with(text, ")")) {
        size_t open = bytes_find_last_byte(text, '(');
        if (open == BYTES_NOT_FOUND)
            return false;
        if (!bytes_to_int(bytes_trim(bytes_slice(text, open + 1, text.len - open - 2)), &line->pid))
            line->pid = CELL_NULL;
        text = bytes_trim(bytes_take(text, open));
    }
    size_t dash = bytes_find_last_byte(text, '-');
    line->task = bytes_take(text, dash);
    return dash != BYTES_NOT_FOUND && bytes_to_int(bytes_skip(text, dash + 1), &line->tid);
}

/* In flags such as "dNh4", these letters stand for a hard, soft or non-maskable interrupt. Their
 * column varies with the kernel, but no other column uses them. */
static bool marks_interrupt(Bytes flags)
{
    for (size_t at = 0; at < flags.len; at++)
        if (bytes_find_byte(BYTES("hHszZ"), flags.ptr[at]) != BYTES_NOT_FOUND)
            return true;
    return false;
}

static bool parse_after_cpu(Bytes rest, FtraceLine *line)
{
    enum { FLAG_COLUMNS = 4 };
    Bytes time = bytes_cut_word(&rest);
    line->irq_context = CELL_NULL;
    if (!bytes_ends_with(time, ":")) {
        line->irq_context = marks_interrupt(time);
        time = bytes_cut_word(&rest);
    } else if (time.len > FLAG_COLUMNS && !isdigit(time.ptr[0])) {
        /* Some writers leave no space between the flags and the time. */
        line->irq_context = marks_interrupt(bytes_take(time, FLAG_COLUMNS));
        time = bytes_skip(time, FLAG_COLUMNS + (time.ptr[FLAG_COLUMNS] == '.'));
    }
    if (!bytes_ends_with(time, ":") ||
        !scan_decimal(bytes_take(time, time.len - 1), NS_DIGITS, &line->ts))
        return false;
    line->event = bytes_trim(bytes_cut(&rest, ':'));
    line->fields = bytes_trim(rest);
    return line->event.len > 0;
}

bool ftrace_parse_line(Bytes text, FtraceLine *line)
{
    enum { LONGEST_TASK = 128 };
    for (size_t at = 1; at < MIN_OF(text.len, (size_t)LONGEST_TASK); at++) {
        if (text.ptr[at] != '[' || !scan_is_blank(text.ptr[at - 1]))
            continue;
        Bytes rest = bytes_skip(text, at + 1);
        if (bytes_to_int(bytes_cut(&rest, ']'), &line->cpu) && line->cpu >= 0 &&
            line->cpu < SCHED_MAX_CPUS && parse_task(bytes_take(text, at), line))
            return parse_after_cpu(rest, line);
    }
    return false;
}

FtraceText ftrace_text_new(Chrome *chrome)
{
    return (FtraceText){
        .trackers = chrome->trackers,
        .event = {.trackers = chrome->trackers,
                  .model = chrome->trackers->model,
                  .is_from_text = true},
        .chrome = chrome,
        .scratch = out_to_memory(chrome->trackers->arena),
    };
}

/* The kernel writes "CPU:2 [LOST 1234 EVENTS]", and trace-cmd "CPU:2 [1234 EVENTS DROPPED]".
 * Either may lack the count. `text` begins at the CPU's number. */
static void read_lost_events(Trackers *trackers, Bytes text)
{
    int64_t cpu, count;
    if (!bytes_to_int(bytes_cut_word(&text), &cpu) || cpu < 0 || cpu >= SCHED_MAX_CPUS)
        return;
    losses_break_cpu(trackers->losses, (uint32_t)cpu);
    bytes_cut(&text, '[');
    bytes_eat(&text, "LOST");
    if (bytes_to_int(bytes_cut_word(&text), &count))
        stats_add_at(trackers->model, &stat_kernel_overrun, cpu, count);
    else
        stats_set_at(trackers->model, &stat_cpu_lost_events, cpu, 1);
}

/* `text` begins with "KEPT/WRITTEN". */
static void read_entry_counts(Trackers *trackers, Bytes text)
{
    int64_t kept, written;
    if (!bytes_to_int(bytes_trim(bytes_cut(&text, '/')), &kept) ||
        !bytes_to_int(bytes_cut_word(&text), &written) || kept < 0 || written <= kept)
        return;
    stats_add(trackers->model, &stat_kernel_overrun, written - kept);
    losses_note_kernel_wrap(trackers->losses);
}

/* Reads a line that is no event. False if the tools do not write such a line. */
static bool read_remark(Trackers *trackers, Bytes text)
{
    static const char *const openings[] = {
        "#", "TRACE:", "capturing trace", "cpus=", "version =", "CPU ", "=> "};
    text = bytes_trim(text);
    if (bytes_eat(&text, "CPU:")) {
        read_lost_events(trackers, text);
        return true;
    }
    if (bytes_eat(&text, "# entries-in-buffer/entries-written:")) {
        read_entry_counts(trackers, text);
        return true;
    }
    /* Tracing stops between one dump and the next. */
    if (bytes_starts_with(text, "# tracer:"))
        losses_break_all_cpus(trackers->losses);
    /* "##### CPU 2 buffer started ####" is written only once a buffer has wrapped. */
    if (bytes_starts_with(text, "##### CPU "))
        losses_note_kernel_wrap(trackers->losses);
    for (size_t index = 0; index < COUNT_OF(openings); index++)
        if (bytes_starts_with(text, openings[index]))
            return true;
    return text.len == 0;
}

/* trace-cmd names a marker's writer first: "print: tracing_mark_write: B|...". */
static Bytes without_writer(const FtraceLine *line)
{
    if (!bytes_is(line->event, "print"))
        return line->fields;
    size_t colon = bytes_find(line->fields, BYTES(": "));
    return colon < bytes_find_byte(line->fields, '|')
               ? bytes_trim(bytes_skip(line->fields, colon + 1))
               : line->fields;
}

static void begin_events(FtraceText *ftrace)
{
    Trackers *trackers = ftrace->trackers;
    ftrace->formats = print_formats_new(trackers->arena);
    ftrace->routes = kernel_routes_new(trackers);
    threads_name_idle(trackers->threads); /* A JSON trace has left it without a name. */
}

/* False if the event lacks a field that it needs. */
static bool apply_event(FtraceText *ftrace, const FtraceLine *line, Utid utid)
{
    KernelEvent *event = &ftrace->event;
    if (UNLIKELY(!ftrace->routes))
        begin_events(ftrace);
    const PrintFormat *format = print_formats_find(ftrace->formats, line->event);
    if (!format) {
        stats_add(event->model, &stat_ignored, 1);
        return true;
    }
    FtraceId id;
    if (!print_format_read(format, without_writer(line), &id, &event->fields))
        return false;
    event->ts = line->ts;
    event->cpu = (uint32_t)line->cpu;
    event->tid = (uint32_t)line->tid;
    event->utid = utid;
    event->irq_context = line->irq_context;
    kernel_event_handle(event, &ftrace->routes[id]);
    return true;
}

void ftrace_text_line(FtraceText *ftrace, Bytes text, uint64_t number)
{
    FtraceLine line;
    text = scan_plain_spaces(ftrace->scratch, text);
    if (bytes_starts_with(text, "#") || !ftrace_parse_line(text, &line)) {
        if (!read_remark(ftrace->trackers, text))
            scan_skip_line(&ftrace->skipped, number);
        return;
    }
    chrome_apply_until(ftrace->chrome, line.ts);
    losses_see_event(ftrace->trackers->losses, (uint32_t)line.cpu, line.ts);

    Threads *threads = ftrace->trackers->threads;
    Utid utid = threads_get_task_in(threads, line.tid, MAX_OF(line.pid, 0));
    /* The kernel remembers only so many names, and writes "<...>" for the rest. */
    if (!bytes_starts_with(line.task, "<"))
        threads_set_name(threads, utid, model_intern(ftrace->trackers->model, line.task),
                         THREAD_NAME_KERNEL_EVENT);
    if (!apply_event(ftrace, &line, utid))
        scan_skip_line(&ftrace->skipped, number);
}

void ftrace_text_lines(FtraceText *ftrace, Bytes text)
{
    for (uint64_t number = 1; text.len; number++)
        ftrace_text_line(ftrace, lines_cut(&text), number);
}

void ftrace_text_finish(FtraceText *ftrace)
{
    chrome_finish(ftrace->chrome);
    trackers_finish(ftrace->trackers);
    scan_report_skipped(ftrace->trackers->model, ftrace->skipped, "a whole kernel event");
}
