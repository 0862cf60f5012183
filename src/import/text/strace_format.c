/* strace's output, with each system call as a slice on its thread.
 *
 *     1234  1700000052.321000 read(3, "root"..., 1024) = 312 <0.000012>
 *     [pid  1234] 14:32:01.123456 futex(0x7f, FUTEX_WAIT, 2, NULL <unfinished ...>
 *     [pid  1234] 14:32:01.223456 <... futex resumed>) = 0 <0.100000> */
#include "base/clock.h"
#include "codec/lines.h"
#include "import/arg_writer.h"
#include "import/text/dump_lines.h"
#include "import/text/scan.h"
#include "model/companion.h"
#include "model/trackers.h"

enum { LINES_TO_MATCH = 20, NS_DIGITS = 9, HOURS_PER_DAY = 24 };
#define NS_PER_DAY (HOURS_PER_DAY * 60 * NS_PER_MINUTE)
#define NO_TID (-1)

typedef struct {
    int64_t tid;
    int64_t ts, dur; /* CELL_NULL if not given. */
    bool has_brackets, is_time_of_day, is_resumed, is_unfinished;
    Bytes name, args, result; /* A signal or an exit has only args. */
} Line;

/* A thread's latest call. */
typedef struct {
    StrId name, args;
    int64_t start, end;
    bool is_open;
} Call;

typedef enum { TIMES_UNSEEN, TIMES_SINCE_1970, TIMES_OF_DAY, TIMES_RELATIVE } Times;

typedef struct {
    Trackers *trackers;
    ArgWriter args;
    VEC(Call) calls;     /* By utid. */
    IntMap latest_opens; /* By a call's name, the thread that left it unfinished. */
    Times times;
    int64_t day, last_ts;
    bool always_has_pids, has_durations;
    Out *held; /* The start of a line that strace's own message broke. */
    uint64_t number, untimed_count;
    SkippedLines skipped;
} Reader;

static const Stat stat_no_pid = {"strace_missing_pid", SEVERITY_ERROR,
                                 "system calls without a pid, among others that have one"};

static bool read_time(Bytes word, Line *line)
{
    int64_t hours, minutes, ns;
    if (bytes_find_byte(word, ':') == BYTES_NOT_FOUND)
        return bytes_contains(word, ".") && scan_decimal(word, NS_DIGITS, &line->ts);
    if (!bytes_to_int(bytes_cut(&word, ':'), &hours) ||
        !bytes_to_int(bytes_cut(&word, ':'), &minutes) || !scan_decimal(word, NS_DIGITS, &ns) ||
        (uint64_t)hours >= HOURS_PER_DAY || (uint64_t)minutes >= 60 ||
        (uint64_t)ns > 2 * NS_PER_MINUTE)
        return false;
    line->ts = (hours * 60 + minutes) * NS_PER_MINUTE + ns;
    return line->is_time_of_day = true;
}

/* With -Y a name follows the pid: 1234<bash>. */
static void read_pid(Bytes *rest, Line *line)
{
    Bytes after = *rest;
    bool has_brackets = bytes_eat(&after, "[pid");
    after = bytes_trim(after);
    size_t digits = 0;
    while (digits < after.len && scan_is_digit(after.ptr[digits]))
        digits++;
    Bytes number = bytes_take(after, digits);
    after = bytes_skip(after, digits);
    if (bytes_eat(&after, "<"))
        bytes_cut(&after, '>');
    int64_t tid;
    if (bytes_eat(&after, has_brackets ? "] " : " ") && bytes_to_int(number, &tid)) {
        line->tid = tid;
        line->has_brackets = has_brackets;
        *rest = after;
    }
}

static bool is_call_name(Bytes name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!scan_is_digit(name.ptr[i]) && name.ptr[i] != '_' &&
            (name.ptr[i] < 'a' || name.ptr[i] > 'z'))
            return false;
    return name.len > 0 && !scan_is_digit(name.ptr[0]);
}

/* Strings among the args may hold anything, so this reads from the end. */
static bool read_result(Bytes rest, Line *line)
{
    size_t open = bytes_find_last_byte(rest, '<');
    if (bytes_ends_with(rest, ">") && open != BYTES_NOT_FOUND && open &&
        rest.ptr[open - 1] == ' ' &&
        scan_decimal(bytes_slice(rest, open + 1, rest.len - open - 2), NS_DIGITS, &line->dur))
        rest = bytes_take(rest, open);
    for (size_t at = rest.len; at-- > 0;) {
        if (!bytes_starts_with(bytes_skip(rest, at), " = "))
            continue;
        Bytes before = bytes_trim(bytes_take(rest, at));
        if (!bytes_ends_with(before, ")"))
            continue;
        line->args = bytes_trim(bytes_take(before, before.len - 1));
        line->result = bytes_trim(bytes_skip(rest, at + strlen(" = ")));
        return true;
    }
    return false;
}

static bool parse_line(Bytes rest, Line *line)
{
    *line = (Line){.tid = NO_TID, .ts = CELL_NULL, .dur = CELL_NULL};
    read_pid(&rest, line);
    Bytes after = rest;
    if (read_time(bytes_cut_word(&after), line))
        rest = after;
    rest = bytes_trim(rest);
    if (bytes_starts_with(rest, "--- ") || bytes_starts_with(rest, "+++ ")) {
        line->args = rest;
        return true;
    }
    line->is_resumed = bytes_eat(&rest, "<... ");
    line->name = bytes_cut(&rest, line->is_resumed ? ' ' : '(');
    if (!is_call_name(line->name) || (line->is_resumed && !bytes_eat(&rest, "resumed>")))
        return false;
    static const char *const endings[] = {" <unfinished ...>", " <detached ...>"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (bytes_ends_with(rest, endings[i])) {
            line->args = bytes_trim(bytes_take(rest, rest.len - strlen(endings[i])));
            return line->is_unfinished = true;
        }
    }
    return read_result(rest, line);
}

/* False if the line is on another clock than the first. -r starts at zero. */
static bool place_in_time(Reader *reader, Line *line)
{
    if (reader->times == TIMES_UNSEEN)
        reader->times = line->is_time_of_day ? TIMES_OF_DAY
                        : line->ts == 0      ? TIMES_RELATIVE
                                             : TIMES_SINCE_1970;
    if (line->is_time_of_day != (reader->times == TIMES_OF_DAY))
        return false;
    if (line->is_time_of_day &&
        wrapping_add(reader->day, line->ts + NS_PER_DAY / 2) < reader->last_ts)
        reader->day = wrapping_add(reader->day, NS_PER_DAY);
    line->ts =
        wrapping_add(line->ts, reader->times == TIMES_RELATIVE ? reader->last_ts : reader->day);
    reader->last_ts = line->ts;
    return true;
}

static Call *call_of(Reader *reader, Utid utid)
{
    VEC_EXTEND_TO(reader->args.arena, &reader->calls, (size_t)utid + 1);
    return &reader->calls.items[utid];
}

/* A terminal shows pids only while several threads are traced. */
static Utid thread_of(Reader *reader, const Line *line, StrId name)
{
    Utid waiting = (Utid)intmap_get(&reader->latest_opens, name.index, NO_ROW);
    if (line->tid == NO_TID && line->is_resumed && waiting != NO_ROW)
        return waiting;
    return threads_get(reader->trackers->threads, line->tid == NO_TID ? 0 : line->tid);
}

/* What a call that has returned tells of threads and processes. */
static void note_tasks(Reader *reader, Utid utid, const Call *call, Bytes result)
{
    Model *model = reader->args.model;
    Threads *threads = reader->trackers->threads;
    Bytes name = model_text(model, call->name), args = model_text(model, call->args);
    bool is_exec = bytes_is(name, "execve");
    int64_t child;
    if (!(is_exec || bytes_starts_with(name, "clone") || bytes_ends_with(name, "fork")) ||
        !bytes_to_int(bytes_cut(&result, '<'), &child) || child < 0)
        return;
    if (threads_process_of(threads, utid) == NO_ROW)
        threads_get_process(threads, thread_tid(model, utid));
    Upid upid = threads_process_of(threads, utid);
    if (upid == NO_ROW)
        return;
    if (is_exec) {
        StrId program = model_intern(model, bytes_basename(dump_lines_between(args, "\"", "\"")));
        threads_set_name(threads, utid, program, THREAD_NAME_OTHER);
        threads_set_process_name(threads, upid, program, PROCESS_NAME_OTHER);
    } else if (child && bytes_contains(args, "CLONE_THREAD")) {
        threads_get_member(threads, child, upid);
    } else if (child && child != process_pid(model, upid)) {
        threads_set_parent(threads, threads_get_process(threads, child), upid);
    }
}

/* Times are rounded, so a call may seem to start before the one before it has ended. */
static void begin_call(Reader *reader, Utid utid, const Line *line, StrId name)
{
    Call *call = call_of(reader, utid);
    *call = (Call){.name = name,
                   .args = model_intern(reader->args.model, line->args),
                   .start = MAX_OF(line->ts, call->end),
                   .end = call->end,
                   .is_open = true};
    arg_writer_text(&reader->args, "args", call->args);
    SliceEvent slice = arg_writer_slice(&reader->args, call->start,
                                        tracks_of_thread(reader->trackers->tracks, utid), name);
    slices_begin(reader->trackers->slices, &slice);
}

static void end_call(Reader *reader, Utid utid, const Line *line)
{
    Model *model = reader->args.model;
    Call *call = call_of(reader, utid);
    call->is_open = false;
    call->end = MAX_OF(call->start,
                       line->dur == CELL_NULL ? line->ts : wrapping_add(call->start, line->dur));
    if (line->result.len)
        arg_writer_text(&reader->args, "ret", model_intern(model, line->result));
    SliceEvent slice = arg_writer_slice(&reader->args, call->end,
                                        tracks_of_thread(reader->trackers->tracks, utid), NO_STR);
    slices_end(reader->trackers->slices, &slice);
    note_tasks(reader, utid, call, line->result);
}

static void add_call(Reader *reader, const Line *line)
{
    StrId name = model_intern(reader->args.model, line->name);
    Utid utid = thread_of(reader, line, name);
    const Call *call = call_of(reader, utid);
    bool continues = call->is_open && line->is_resumed && str_same(call->name, name);
    if (call->is_open && (!continues || line->is_unfinished))
        end_call(reader, utid, &(Line){.ts = line->ts, .dur = CELL_NULL});
    if (!continues || line->is_unfinished)
        begin_call(reader, utid, line, name);
    if (line->is_unfinished)
        intmap_put(reader->args.arena, &reader->latest_opens, name.index, utid);
    else if (line->is_resumed && !continues) /* Its length is from a start that was not seen. */
        end_call(reader, utid, &(Line){.ts = line->ts, .dur = CELL_NULL, .result = line->result});
    else
        end_call(reader, utid, line);
    reader->has_durations |= line->dur != CELL_NULL;
}

/* "--- SIGCHLD {...} ---" or "+++ exited with 0 +++" */
static void add_notice(Reader *reader, const Line *line)
{
    Bytes rest = line->args;
    bool is_exit = bytes_is(bytes_cut_word(&rest), "+++");
    Utid utid = thread_of(reader, line, NO_STR);
    if (is_exit && call_of(reader, utid)->is_open)
        end_call(reader, utid, line);
    if (is_exit && line->tid != NO_TID)
        threads_end(reader->trackers->threads, line->ts, line->tid);
    SliceEvent slice = {.ts = MAX_OF(line->ts, call_of(reader, utid)->end),
                        .name = model_intern(reader->args.model, bytes_cut_word(&rest))};
    if (!is_exit) {
        slice.track = tracks_of_thread(reader->trackers->tracks, utid);
        slices_complete(reader->trackers->slices, &slice, 0);
    }
}

static void read_whole_line(Reader *reader, Bytes text)
{
    Line line;
    bool is_valid = parse_line(text, &line);
    if (is_valid && line.ts == CELL_NULL)
        reader->untimed_count += line.name.len > 0;
    else if (is_valid && line.tid == NO_TID && reader->always_has_pids)
        stats_add(reader->args.model, &stat_no_pid, 1);
    else if (!is_valid || !place_in_time(reader, &line))
        scan_skip_line(&reader->skipped, reader->number);
    else
        (line.name.len ? add_call : add_notice)(reader, &line);
    reader->always_has_pids |= is_valid && line.tid != NO_TID && !line.has_brackets;
}

static void read_line(void *context, Bytes text)
{
    Reader *reader = context;
    reader->number++;
    size_t message = bytes_ends_with(text, "tached") ? bytes_find(text, BYTES("strace: Process "))
                                                     : BYTES_NOT_FOUND;
    if (message != BYTES_NOT_FOUND || reader->held->len) {
        /* The line was trimmed. */
        out_text(reader->held, reader->held->len && bytes_starts_with(text, "<") ? " " : "");
        out_bytes(reader->held, bytes_take(text, message));
        text = out_contents(reader->held);
    }
    if (message != BYTES_NOT_FOUND)
        return;
    if (text.len)
        read_whole_line(reader, text);
    reader->held->len = 0;
}

static bool is_telltale(Bytes line)
{
    Line call;
    return parse_line(line, &call) && call.name.len && call.ts != CELL_NULL;
}

static bool read_strace(Import *import, Error *err)
{
    Model *model = import->model;
    Reader reader = {.trackers = trackers_new(import->scratch, model),
                     .args = arg_writer_new(import->scratch, model),
                     .held = out_to_memory(import->scratch)};
    threads_treat_zero_as_ordinary(reader.trackers->threads);
    if (!dump_lines_read_log(import, &reader.skipped, read_line, &reader, err))
        return false;
    if (reader.times == TIMES_UNSEEN)
        return error_set(
            err, ERROR_UNSUPPORTED,
            "it is strace's output without times\nRecord with strace -f -ttt -T -o FILE.");
    trackers_finish(reader.trackers);
    if (reader.times == TIMES_SINCE_1970)
        notes_set_text(model, METADATA_CLOCK, BYTES(CLOCK_NAME_REALTIME));
    if (!reader.has_durations)
        notes_warn(model, "strace did not time the calls, so most have a length of zero\n"
                          "Record with strace -f -ttt -T -o FILE.");
    if (reader.untimed_count)
        notes_warn(model, "%llu calls have no time, and were skipped",
                   (unsigned long long)reader.untimed_count);
    scan_report_skipped(model, reader.skipped, "a system call");
    return true;
}

static Match judge_strace(Bytes head)
{
    enum { CONVINCING_UNTIMED_CALLS = 3 };
    size_t untimed = 0;
    for (int count = 0; head.len && count < LINES_TO_MATCH; count++) {
        Line line;
        if (!parse_line(bytes_trim(lines_cut(&head)), &line) || !line.name.len)
            continue;
        if (line.ts != CELL_NULL)
            return MATCH_WEAK;
        untimed++;
    }
    return untimed >= CONVINCING_UNTIMED_CALLS ? MATCH_FAINT : MATCH_NONE;
}

static Match match_strace(Bytes head)
{
    return scan_match(head, judge_strace);
}

const Format strace_format = {
    .name = "strace",
    .title = "strace output",
    .match = match_strace,
    .read = read_strace,
    .is_telltale = is_telltale,
};
