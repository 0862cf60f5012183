/* The text of `adb logcat`, in its default format, threadtime:
 *
 *     01-31 10:15:02.123  1200  1234 I Tag     : message
 *
 * The options year, zone, epoch, monotonic, usec, nsec and uid change what comes before the pid.
 * A copy from Android Studio's Logcat window has the app after the tag:
 *
 *     2025-01-31 10:15:02.123  1200-1234  Tag  com.example.shop  I  message */
#include <time.h>

#include "base/clock.h"
#include "codec/lines.h"
#include "import/text/dump_lines.h"
#include "import/text/scan.h"
#include "model/companion.h"
#include "model/notes.h"
#include "model/schema_trace.h"

enum { NS_DIGITS = 9, MOST_IDS = 3, FIRST_PRIORITY = 2, LINES_TO_MATCH = 10 };
/* No phone has been up for so many seconds, and no clock that was set shows so few. */
#define EPOCH_FROM (INT64_C(300000000) * NS_PER_SECOND)

typedef struct {
    int64_t ts, pid, tid, priority;
    Bytes tag, message;
    const char *clock;
    bool lacks_year;
} Entry;

typedef struct {
    AndroidLogRow row;
    size_t position;
} Logged;

typedef struct {
    Arena *arena;
    Model *model;
    Threads *threads;
    VEC(Logged) list;
    SkippedLines skipped;
    uint64_t number;
} Reader;

static bool cut_number(Bytes *rest, uint8_t separator, int most, int *number)
{
    int64_t value;
    bool ok = bytes_to_int(bytes_cut(rest, separator), &value) && value >= 0 && value <= most;
    *number = ok ? (int)value : 0;
    return ok;
}

/* "[YEAR-]MM-DD HH:MM:SS.FRACTION [+ZONE]" */
static bool cut_date(Bytes date, Bytes *rest, Entry *entry)
{
    enum { LAST_YEAR = 2200, TM_FIRST_YEAR = 1900, LEAP_SECOND = 61 };
    struct tm moment = {.tm_year = COMPANION_STAND_IN_YEAR};
    Bytes time = bytes_cut_word(rest);
    int64_t ns, zone = 0;
    entry->lacks_year = date.len <= strlen("MM-DD");
    if ((!entry->lacks_year && !cut_number(&date, '-', LAST_YEAR, &moment.tm_year)) ||
        moment.tm_year < TM_FIRST_YEAR || !cut_number(&date, '-', 12, &moment.tm_mon) ||
        !cut_number(&date, '-', 31, &moment.tm_mday) ||
        !cut_number(&time, ':', 23, &moment.tm_hour) ||
        !cut_number(&time, ':', 59, &moment.tm_min) || !scan_decimal(time, NS_DIGITS, &ns) ||
        ns < 0 || ns > LEAP_SECOND * NS_PER_SECOND)
        return false;
    Bytes after = *rest, word = bytes_cut_word(&after);
    bool has_zone = word.len == strlen("+0100") && (word.ptr[0] == '+' || word.ptr[0] == '-') &&
                    bytes_to_int(bytes_skip(word, 1), &zone);
    *rest = has_zone ? after : *rest;
    zone = (zone / 100 * 60 + zone % 100) * (has_zone && word.ptr[0] == '-' ? -1 : 1);
    moment.tm_year -= TM_FIRST_YEAR;
    moment.tm_mon--;
    entry->ts = (int64_t)timegm(&moment) * NS_PER_SECOND + ns - zone * NS_PER_MINUTE;
    entry->clock = has_zone ? CLOCK_NAME_REALTIME : CLOCK_NAME_LOCAL;
    return true;
}

static bool read_priority(Bytes word, Entry *entry)
{
    size_t level = word.len == 1 ? bytes_find_byte(BYTES("VDIWEF"), word.ptr[0]) : BYTES_NOT_FOUND;
    if (level != BYTES_NOT_FOUND)
        entry->priority = FIRST_PRIORITY + (int64_t)level;
    return level != BYTES_NOT_FOUND;
}

/* A tag may have spaces, and Studio writes A for the priority F. */
static bool parse_studio_entry(Bytes line, Entry *entry)
{
    Bytes ids = bytes_cut_word(&line);
    int64_t pid, tid;
    if (!bytes_to_int(bytes_cut(&ids, '-'), &pid) || !bytes_to_int(ids, &tid) || tid < 0)
        return false;
    Bytes rest = line;
    for (int count = 0; rest.len; count++) {
        Bytes before = bytes_take(line, line.len - rest.len), word = bytes_cut_word(&rest);
        if (count < 2 || !read_priority(bytes_is(word, "A") ? BYTES("F") : word, entry))
            continue;
        scan_cut_last_word(&before);
        entry->pid = pid;
        entry->tid = tid;
        entry->tag = bytes_trim(before);
        entry->message = bytes_trim(rest);
        return true;
    }
    return false;
}

static bool parse_entry(Bytes line, Entry *entry)
{
    *entry = (Entry){.pid = -1, .tid = -1};
    Bytes first = bytes_cut_word(&line);
    if (bytes_contains(first, ".") && scan_decimal(first, NS_DIGITS, &entry->ts))
        entry->clock = entry->ts >= EPOCH_FROM ? CLOCK_NAME_REALTIME : CLOCK_NAME_MONOTONIC;
    else if (!cut_date(first, &line, entry))
        return false;
    if (parse_studio_entry(line, entry))
        return true;
    for (int ids = 0; ids <= MOST_IDS; ids++) {
        Bytes word = bytes_cut_word(&line);
        if (read_priority(word, entry)) {
            size_t colon = bytes_find(line, BYTES(": "));
            colon = colon == BYTES_NOT_FOUND ? bytes_find_last_byte(line, ':') : colon;
            entry->tag = bytes_trim(bytes_take(line, colon));
            entry->message = bytes_skip(bytes_skip(line, colon), strlen(": "));
            return entry->pid >= 0 && entry->tid >= 0 && colon != BYTES_NOT_FOUND;
        }
        entry->pid = entry->tid;
        if (!bytes_to_int(word, &entry->tid))
            entry->tid = -1;
    }
    return false;
}

static void read_line(void *context, Bytes line)
{
    Reader *reader = context;
    Model *model = reader->model;
    Entry entry;
    reader->number++;
    if (!parse_entry(line, &entry)) {
        if (line.len && !bytes_starts_with(line, "--------- ") &&
            !bytes_contains(line, "--- PROCESS "))
            scan_skip_line(&reader->skipped, reader->number);
        return;
    }
    if (reader->list.len == 0) {
        notes_set_text(model, METADATA_CLOCK, bytes_of(entry.clock));
        notes_set_int(model, METADATA_LACKS_YEAR, entry.lacks_year);
    }
    Logged logged = {.row = {.ts = entry.ts,
                             .utid = threads_get_in(reader->threads, entry.tid, entry.pid),
                             .prio = entry.priority,
                             .tag = model_intern(model, entry.tag),
                             .msg = model_intern(model, entry.message)},
                     .position = reader->list.len};
    VEC_PUSH(reader->arena, &reader->list, logged);
}

static int compare_logged(const void *left, const void *right)
{
    const Logged *a = left, *b = right;
    return a->row.ts != b->row.ts ? COMPARE(a->row.ts, b->row.ts)
                                  : COMPARE(a->position, b->position);
}

static bool is_telltale(Bytes line)
{
    Entry entry;
    return parse_entry(line, &entry);
}

static bool read_logcat(Import *import, Error *err)
{
    Reader reader = {.arena = import->scratch,
                     .model = import->model,
                     .threads = threads_new(import->scratch, import->model)};
    threads_treat_zero_as_ordinary(reader.threads);
    if (!dump_lines_read_log(import, &reader.skipped, read_line, &reader, err))
        return false;
    VEC_SORT(&reader.list, compare_logged);
    for (size_t at = 0; at < reader.list.len; at++)
        android_logs_append(import->model, &reader.list.items[at].row);
    scan_report_skipped(import->model, reader.skipped, "an entry of the log");
    return true;
}

/* Archives are full of logs, which must not rival a trace. */
static Match judge_logcat(Bytes head)
{
    Entry entry;
    for (int count = 0; head.len && count < LINES_TO_MATCH; count++) {
        Bytes line = lines_cut(&head);
        if (bytes_starts_with(line, "\033["))
            bytes_cut(&line, 'm');
        if (parse_entry(bytes_trim(line), &entry))
            return MATCH_FAINT;
    }
    return MATCH_NONE;
}

static Match match_logcat(Bytes head)
{
    return scan_match(head, judge_logcat);
}

const Format logcat_format = {
    .name = "android_logcat",
    .title = "logcat text",
    .match = match_logcat,
    .read = read_logcat,
    .is_report = true,
    .is_telltale = is_telltale,
};
