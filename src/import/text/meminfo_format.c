/* The text of `dumpsys meminfo`, for some processes or for the whole system. */
#include "import/text/dump_lines.h"
#include "import/text/scan.h"
#include "model/notes.h"
#include "model/stated_figures.h"

#define HEADING "** MEMINFO in pid "
#define SYSTEM_HEADING "Total PSS by process"

typedef enum { IN_OTHER, IN_TABLE, IN_SUMMARY, IN_OBJECTS, IN_SYSTEM_LIST } Place;

typedef struct {
    StatedFigures figures;
    Threads *threads;
    Place place;
    Upid upid;
    IntMap seen; /* By upid. */
    bool lacks_total;
} Reader;

static void set_size(Reader *reader, Topic topic, Bytes name, int64_t kib)
{
    StatedKey key = {.topic = topic, .upid = reader->upid, .name = name, .unit = UNIT_BYTES};
    stated_figures_set(&reader->figures, key, (double)kib * 1024);
}

/* Before Android 4 the kinds are the columns, and PSS is one of the rows. */
static void read_old_pss_row(Reader *reader, Bytes sizes)
{
    static const char *const names[] = {"native heap", "Java heap", "other", STATED_TOTAL_PSS};
    int64_t pss;
    size_t at = 0;
    for (; at < COUNT_OF(names) && dump_lines_number(bytes_cut_word(&sizes), &pss); at++)
        set_size(reader, TOPIC_MEMORY, bytes_of(names[at]), pss);
    reader->lacks_total = at < COUNT_OF(names);
}

/* "NAME  PSS  PRIVATE ...", where the name may have spaces. The total ends the table. */
static void read_table_row(Reader *reader, Bytes line)
{
    size_t at = 1;
    while (at < line.len && !(scan_is_blank(line.ptr[at - 1]) && scan_is_digit(line.ptr[at])))
        at++;
    Bytes name = bytes_trim(bytes_take(line, at)), rest = bytes_skip(line, at);
    if (bytes_is(name, "(Pss):"))
        read_old_pss_row(reader, rest);
    int64_t pss;
    if (bytes_ends_with(name, ":") || !dump_lines_number(bytes_cut_word(&rest), &pss) ||
        rest.len == 0)
        return;
    if (!bytes_is(name, "TOTAL")) {
        set_size(reader, TOPIC_MAPPING, name, pss);
        return;
    }
    set_size(reader, TOPIC_MEMORY, BYTES(STATED_TOTAL_PSS), pss);
    reader->place = IN_OTHER;
    reader->lacks_total = false;
}

/* All but the totals count only private memory; "System" is the share of the rest. */
static void read_summary_value(Reader *reader, Bytes label, int64_t kib)
{
    static const char *const names[][2] = {
        {"Java Heap", "Java heap"},
        {"Native Heap", "native heap"},
        {"Code", "code"},
        {"Stack", "stacks"},
        {"Graphics", "graphics"},
        {"Private Other", "other private"},
        {"System", "shared"},
        {"TOTAL", STATED_TOTAL_PSS},
        {"TOTAL PSS", STATED_TOTAL_PSS},
        {"TOTAL RSS", "total RSS"},
        {"TOTAL SWAP PSS", "swapped PSS"},
    };
    for (size_t at = 0; at < COUNT_OF(names); at++)
        if (bytes_is_ignoring_case(label, names[at][0]))
            set_size(reader, TOPIC_MEMORY, bytes_of(names[at][1]), kib);
}

/* "LABEL: NUMBER", perhaps several to a line. A total is whole if more follows it. */
static void read_labelled(Reader *reader, Bytes line)
{
    while (line.len) {
        Bytes label = bytes_trim(bytes_cut(&line, ':'));
        int64_t number;
        if (!dump_lines_number(bytes_cut_word(&line), &number))
            return;
        if (reader->place == IN_SUMMARY)
            reader->lacks_total =
                !bytes_starts_with(label, "TOTAL") || (reader->lacks_total && line.len == 0);
        StatedKey key = {
            .topic = TOPIC_OBJECTS, .upid = reader->upid, .name = label, .unit = UNIT_COUNT};
        if (reader->place == IN_SUMMARY)
            read_summary_value(reader, label, number);
        else
            stated_figures_set(&reader->figures, key, (double)number);
    }
}

/* "123,456K: NAME (pid 12 / activities)" */
static void read_listed_process(Reader *reader, Bytes line)
{
    int64_t pss, pid;
    Bytes owner = bytes_skip(line, bytes_find(line, BYTES("(pid ")));
    if (!dump_lines_number(line, &pss) || !bytes_eat(&owner, "(pid ") ||
        !dump_lines_number(owner, &pid))
        return;
    reader->upid = threads_get_process(reader->threads, pid);
    threads_set_process_name(
        reader->threads, reader->upid,
        model_intern(reader->figures.model, dump_lines_between(line, ": ", " (pid ")),
        PROCESS_NAME_SYSTEM);
    set_size(reader, TOPIC_MEMORY, BYTES(STATED_TOTAL_PSS), pss);
}

static void check_total(const Reader *reader)
{
    if (reader->lacks_total)
        notes_warn_cut_short(reader->figures.model,
                             "the report of a process is truncated before its total");
}

static void begin_process(Reader *reader, Bytes heading)
{
    check_total(reader);
    reader->upid = dump_lines_process(reader->figures.model, reader->threads, heading);
    reader->place = IN_TABLE;
    reader->lacks_total = true;
    if ((*intmap_slot(reader->figures.arena, &reader->seen, reader->upid, NULL))++)
        notes_warn(reader->figures.model,
                   "the file has several reports of one process, and the last is shown");
}

static void read_line(void *context, Bytes line)
{
    Reader *reader = context;
    if (bytes_starts_with(line, HEADING))
        begin_process(reader, line);
    else if (bytes_starts_with(line, "Pss ") && reader->upid == NO_ROW)
        reader->place = IN_TABLE; /* A native process has no heading. */
    else if (bytes_starts_with(line, SYSTEM_HEADING))
        reader->place = IN_SYSTEM_LIST;
    else if (bytes_is(line, "App Summary") || bytes_is(line, "Objects"))
        reader->place = bytes_is(line, "Objects") ? IN_OBJECTS : IN_SUMMARY;
    else if (bytes_is(line, "SQL") || bytes_starts_with(line, "Native Allocations") ||
             (bytes_starts_with(line, "Total ") && bytes_contains(line, ":")) ||
             bytes_is(line, "Asset Allocations"))
        reader->place = IN_OTHER;
    else if (reader->place == IN_TABLE)
        read_table_row(reader, line);
    else if (reader->place == IN_SYSTEM_LIST)
        read_listed_process(reader, line);
    else if (reader->place != IN_OTHER)
        read_labelled(reader, line);
}

static bool is_telltale(Bytes line)
{
    return bytes_starts_with(line, "Applications Memory Usage") ||
           bytes_starts_with(line, HEADING) || bytes_starts_with(line, SYSTEM_HEADING);
}

static bool read_meminfo(Import *import, Error *err)
{
    Reader reader = {.figures = {.arena = import->scratch, .model = import->model},
                     .threads = threads_new(import->scratch, import->model),
                     .upid = NO_ROW};
    if (!dump_lines_read(import, is_telltale, read_line, &reader, err))
        return false;
    check_total(&reader);
    if (reader.place == IN_SYSTEM_LIST)
        notes_warn_cut_short(import->model, "the list is truncated, so processes may be missing");
    dump_lines_note_app(import->model);
    return stated_figure_row_count(import->model) > 0 ||
           error_set(err, ERROR_CORRUPT,
                     "this output of dumpsys meminfo has no sizes\n"
                     "Run `adb shell dumpsys meminfo PACKAGE` again while the app is running.");
}

static Match judge_meminfo(Bytes head)
{
    head = bytes_take(head, DUMP_OPENING_SIZE);
    return bytes_contains(head, HEADING) || bytes_contains(head, "Applications Memory Usage") ||
                   bytes_contains(head, SYSTEM_HEADING)
               ? MATCH_LIKELY
               : MATCH_NONE;
}

static Match match_meminfo(Bytes head)
{
    return scan_match(head, judge_meminfo);
}

const Format meminfo_format = {
    .name = "meminfo",
    .title = "dumpsys meminfo",
    .match = match_meminfo,
    .read = read_meminfo,
    .is_report = true,
    .is_telltale = is_telltale,
};
