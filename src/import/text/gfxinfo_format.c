/* The text of `dumpsys gfxinfo PACKAGE`: each process's totals since they were last reset, and
 * perhaps its latest frames. */
#include "base/clock.h"
#include "import/text/dump_lines.h"
#include "import/text/frame_stats.h"
#include "import/text/scan.h"
#include "model/notes.h"

#define HEADING "** Graphics info for pid "
#define FRAME_STATS_MARK "---PROFILEDATA---"

enum { MOST_STAGES = 4, MS_DIGITS = 6 };

typedef enum { IN_TOTALS, IN_OTHER, IN_FRAME_STATS, IN_PROFILE } Place;

typedef struct {
    Trackers *trackers;
    StatedFigures figures;
    FrameStats frame_stats;
    Place place;
    Upid upid;
    IntMap seen; /* By upid. */
    bool has_frames, awaits_mark, is_in_a_row;
    Bytes stages[MOST_STAGES]; /* The columns of "Profile data in ms". */
    int64_t profiled_frames;
} Reader;

static void set_total(Reader *reader, Bytes name, Unit unit, double value)
{
    StatedKey key = {.topic = TOPIC_FRAMES, .upid = reader->upid, .name = name, .unit = unit};
    stated_figures_set(&reader->figures, key, value);
}

/* Without frames, Android prints its last bucket for every percentile. */
static void read_total(Reader *reader, Bytes line)
{
    Bytes label = bytes_trim(bytes_cut(&line, ':'));
    int64_t number, percent;
    if (!dump_lines_number(line, &number) || bytes_ends_with(label, "(legacy)"))
        return;
    if (bytes_is(label, "Total frames rendered")) {
        set_total(reader, BYTES(STATED_FRAMES), UNIT_COUNT, (double)number);
        reader->has_frames = number > 0;
    } else if (bytes_is(label, "Janky frames")) {
        set_total(reader, BYTES(STATED_LATE_FRAMES), UNIT_COUNT, (double)number);
    } else if (bytes_eat(&label, "Number ")) {
        set_total(reader, label, UNIT_COUNT, (double)number);
    } else if (bytes_ends_with(label, " percentile") && bytes_ends_with(line, "ms") &&
               reader->has_frames && dump_lines_number(label, &percent)) {
        const char *name = arena_printf(
            reader->figures.arena, "%s%lld",
            bytes_contains(label, "gpu") ? "GPU time p" : STATED_FRAME_TIME, (long long)percent);
        set_total(reader, bytes_of(name), UNIT_NS, (double)number * NS_PER_MS);
    }
}

/* Milliseconds, with a comma for the point in some languages. */
static bool parse_duration(Bytes text, int64_t *ns)
{
    uint8_t digits[32];
    text = bytes_take(text, sizeof digits);
    for (size_t at = 0; at < text.len; at++)
        digits[at] = text.ptr[at] == ',' ? '.' : text.ptr[at];
    return scan_decimal((Bytes){digits, text.len}, MS_DIGITS, ns);
}

static void read_profile_row(Reader *reader, Bytes line)
{
    int64_t ns;
    size_t at = 0;
    for (; at < MOST_STAGES && parse_duration(bytes_cut_word(&line), &ns); at++) {
        StatedKey key = {.topic = TOPIC_FRAME_STAGE,
                         .upid = reader->upid,
                         .name = reader->stages[at],
                         .iteration = reader->profiled_frames,
                         .unit = UNIT_NS};
        if (key.name.len)
            stated_figures_set(&reader->figures, key, (double)ns);
    }
    reader->is_in_a_row = at < MOST_STAGES && reader->stages[at].len;
    reader->profiled_frames++;
}

static void begin_process(Reader *reader, Bytes heading)
{
    Model *model = reader->trackers->model;
    Upid upid = dump_lines_process(model, reader->trackers->threads, heading);
    reader->upid = upid == NO_ROW ? reader->upid : upid;
    reader->place = IN_TOTALS;
    if ((*intmap_slot(reader->figures.arena, &reader->seen, reader->upid, NULL))++)
        notes_warn(model, "the file has several reports of one process; its totals are the last's");
}

static void read_line(void *context, Bytes line)
{
    Reader *reader = context;
    bool is_row = line.len && scan_is_digit(line.ptr[0]);
    if (bytes_is(line, FRAME_STATS_MARK))
        reader->awaits_mark = reader->place != IN_FRAME_STATS;
    if (bytes_starts_with(line, HEADING)) {
        begin_process(reader, line);
    } else if (bytes_starts_with(line, "Flags,")) {
        frame_stats_read_header(&reader->frame_stats, line);
        reader->place = IN_FRAME_STATS;
    } else if (bytes_starts_with(line, "Draw") && bytes_ends_with(line, "Execute")) {
        for (size_t at = 0; at < MOST_STAGES; at++)
            reader->stages[at] = arena_copy(reader->figures.arena, bytes_cut_word(&line));
        reader->place = IN_PROFILE;
    } else if (bytes_starts_with(line, "Profile data") || bytes_starts_with(line, "Window:") ||
               (reader->place > IN_OTHER && line.len && !is_row)) {
        reader->place = IN_OTHER; /* Each window repeats the totals, for itself alone. */
    } else if (reader->place == IN_TOTALS) {
        read_total(reader, line);
    } else if (reader->place == IN_FRAME_STATS && is_row) {
        frame_stats_read_row(&reader->frame_stats, reader->upid, line);
    } else if (reader->place == IN_PROFILE && is_row) {
        read_profile_row(reader, line);
    }
}

static bool is_telltale(Bytes line)
{
    return bytes_starts_with(line, HEADING) || bytes_is(line, FRAME_STATS_MARK);
}

static bool read_gfxinfo(Import *import, Error *err)
{
    Reader reader = {.trackers = trackers_new(import->scratch, import->model),
                     .figures = {.arena = import->scratch, .model = import->model}};
    reader.frame_stats = (FrameStats){.trackers = reader.trackers, .figures = &reader.figures};
    threads_treat_zero_as_ordinary(reader.trackers->threads);
    if (!bytes_contains(import->input.head, "Graphics"))
        reader.upid = threads_get_process(reader.trackers->threads, 0);
    if (!dump_lines_read(import, is_telltale, read_line, &reader, err))
        return false;
    frame_stats_finish(&reader.frame_stats);
    trackers_finish(reader.trackers);
    dump_lines_note_app(import->model);
    if ((reader.place == IN_TOTALS && reader.has_frames) || reader.awaits_mark ||
        (reader.place == IN_PROFILE && reader.is_in_a_row))
        notes_warn_cut_short(import->model,
                             "the report is truncated, so some of its figures may be missing");
    return stated_figure_row_count(import->model) > 0 ||
           error_set(err, ERROR_CORRUPT,
                     "this output of dumpsys gfxinfo has no frames\n"
                     "Run `adb shell dumpsys gfxinfo PACKAGE framestats` while the app is open.");
}

static Match judge_gfxinfo(Bytes head)
{
    head = bytes_take(head, DUMP_OPENING_SIZE);
    return bytes_contains(head, HEADING) || bytes_contains(head, FRAME_STATS_MARK) ||
                   bytes_contains(head, "Applications Graphics Acceleration Info")
               ? MATCH_LIKELY
               : MATCH_NONE;
}

static Match match_gfxinfo(Bytes head)
{
    return scan_match(head, judge_gfxinfo);
}

const Format gfxinfo_format = {
    .name = "gfxinfo",
    .title = "dumpsys gfxinfo",
    .match = match_gfxinfo,
    .read = read_gfxinfo,
    .is_report = true,
    .is_telltale = is_telltale,
};
