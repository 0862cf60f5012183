#include "import/text/dump_lines.h"

#include "base/hash.h"
#include "base/intmap.h"
#include "codec/lines.h"
#include "import/text/scan.h"
#include "model/notes.h"

enum { LINES_PER_PROGRESS = 1 << 14 };

/* Drops a terminal's colours, as from `logcat -v color`. The result may point into `scratch`. */
static Bytes without_colours(Out *scratch, Bytes line)
{
    if (bytes_find_byte(line, '\033') == BYTES_NOT_FOUND)
        return line;
    scratch->len = 0;
    while (line.len) {
        out_bytes(scratch, bytes_cut(&line, '\033'));
        if (bytes_starts_with(line, "["))
            bytes_cut(&line, 'm');
    }
    return out_contents(scratch);
}

bool dump_lines_read_log(Import *import, SkippedLines *skipped,
                         void (*read)(void *context, Bytes line), void *context, Error *err)
{
    Out *plain = out_to_memory(import->scratch), *uncoloured = out_to_memory(import->scratch);
    LineReader lines = lines_open(import->scratch, &import->input);
    for (Bytes line; lines_next(&lines, &line, err);) {
        read(context, bytes_trim(scan_plain_spaces(plain, without_colours(uncoloured, line))));
        if (lines.number % LINES_PER_PROGRESS == 0 && !import_progress(import, lines.offset, err))
            return false;
    }
    scan_report_cut(import->model, skipped, &lines);
    return err->kind == ERROR_NONE;
}

static bool is_json(Bytes line)
{
    while (bytes_eat(&line, "[") || bytes_eat(&line, "{"))
        line = bytes_trim(line);
    return bytes_eat(&line, "\"") && bytes_cut(&line, '"').len && bytes_starts_with(line, ":");
}

const char *dump_lines_format_of(Bytes line)
{
    if (bytes_find_byte(line, 0) != BYTES_NOT_FOUND)
        return "binary data";
    for (size_t i = 0; all_formats[i]; i++)
        if (all_formats[i]->is_telltale && all_formats[i]->is_telltale(line))
            return all_formats[i]->title;
    return is_json(line) ? "JSON" : NULL;
}

typedef struct {
    Import *import;
    bool (*is_telltale)(Bytes line);
    void (*read)(void *context, Bytes line);
    void *context;
    uint64_t number;
    IntMap named; /* By a title's hash. */
} Report;

static void read_report_line(void *context, Bytes line)
{
    Report *report = context;
    report->number++;
    const char *title = line.len && !report->is_telltale(line) ? dump_lines_format_of(line) : NULL;
    bool is_new = false;
    if (title)
        intmap_slot(report->import->scratch, &report->named, hash_bytes(bytes_of(title)), &is_new);
    if (is_new)
        notes_warn(report->import->model,
                   "a part in another format was not read: %s, at line %llu\n"
                   "If files were joined with cat, open each on its own.",
                   title, (unsigned long long)report->number);
    report->read(report->context, line);
}

bool dump_lines_read(Import *import, bool (*is_telltale)(Bytes line),
                     void (*read)(void *context, Bytes line), void *context, Error *err)
{
    Report report = {
        .import = import, .is_telltale = is_telltale, .read = read, .context = context};
    return dump_lines_read_log(import, &(SkippedLines){0}, read_report_line, &report, err);
}

Bytes dump_lines_between(Bytes text, const char *opening, const char *closing)
{
    text = bytes_skip(text, bytes_find(text, bytes_of(opening)));
    size_t end = bytes_eat(&text, opening) ? bytes_find(text, bytes_of(closing)) : BYTES_NOT_FOUND;
    return end == BYTES_NOT_FOUND ? (Bytes){0} : bytes_take(text, end);
}

bool dump_lines_number(Bytes text, int64_t *number)
{
    text = bytes_trim(text);
    *number = 0;
    for (size_t at = 0; at < text.len && (scan_is_digit(text.ptr[at]) || text.ptr[at] == ','); at++)
        if (text.ptr[at] != ',' && (__builtin_mul_overflow(*number, 10, number) ||
                                    __builtin_add_overflow(*number, text.ptr[at] - '0', number)))
            return false;
    return text.len && scan_is_digit(text.ptr[0]);
}

Upid dump_lines_process(Model *model, Threads *threads, Bytes heading)
{
    int64_t pid;
    if (!dump_lines_number(dump_lines_between(heading, " pid ", "["), &pid))
        return NO_ROW;
    Upid upid = threads_get_process(threads, pid);
    threads_set_process_name(threads, upid,
                             model_intern(model, dump_lines_between(heading, "[", "]")),
                             PROCESS_NAME_SYSTEM);
    return upid;
}

void dump_lines_note_app(Model *model)
{
    enum { FIRST_AFTER_IDLE = 1 };
    if (process_row_count(model) == FIRST_AFTER_IDLE + 1)
        notes_set_text(model, METADATA_APP,
                       model_text(model, process_name(model, FIRST_AFTER_IDLE)));
}
