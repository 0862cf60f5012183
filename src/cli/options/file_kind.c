#include "cli/options/file_kind.h"

#include "base/file.h"
#include "import/detect.h"
#include "symbols/bundle.h"

enum { SQLITE_APPLICATION_ID_OFFSET = 68, OPENING_SIZE = 1024 };

/* What Sonde writes, by how it starts and by a mark that soon follows. Release 1.0.0 wrote the
 * same, and test_overwrite.py holds each writer to its line here. */
static const struct {
    const char *start, *mark;
    FileKind kind;
} SIGNATURES[] = {
    {"<!doctype html>", "<title>Trends · Sonde<", {"dashboard", "a trend dashboard"}},
    {"<!doctype html>",
     "style-src 'unsafe-inline'; img-src data:\">",
     {"html", "a flame graph or findings page"}},
    {"<svg ", "}.managed{fill:", {"svg", "a flame graph in SVG"}},
    {"{\"$schema\":\"https://www.speedscope.app/", "", {"speedscope", "a speedscope profile"}},
    {"{\"meta\":{", "\"preprocessedProfileVersion\"", {"firefox", "a Firefox profile"}},
    {"### ", " commit", {"markdown", "a trend report"}},
    {"event,", ",samples,weight", {"report", "a report"}},
    {"event,count,unit,", "", {"report", "a report"}},
    {"event,kind", "", {"report", "a report"}},
    {"[\n{\"event\":", "", {"report", "a report"}},
    {"[]\n", "", {"report", "a report"}},
    {"Event  ", "  Counted", {"report", "a report"}},
    {"Event  ", "  Kind\n", {"report", "a report"}},
};

/* The formats that Sonde both reads and exports have a different name on each side. */
static const struct {
    const char *read_as, *exported_as;
} ALIASES[] = {{"collapsed_stack", "folded"}, {"json", "chrome"}, {"perf_text", "perf-script"}};

/* A profile's table or tree: a heading, an empty line, and the titles of its columns. */
static bool is_profile_report(Bytes opening)
{
    Bytes titles = bytes_trim(bytes_skip(opening, bytes_find(opening, BYTES("\n\n"))));
    Bytes first = bytes_cut_word(&titles);
    return bytes_contains(bytes_take(opening, bytes_find_byte(opening, '\n')), ": ") &&
           (bytes_is(first, "Self") || bytes_is(first, "Total"));
}

/* Two numbers and a comma, as --perf-file writes. */
static bool is_timings(Bytes opening)
{
    int64_t ns;
    return bytes_to_int(bytes_cut(&opening, ','), &ns) && bytes_to_int(opening, &ns);
}

static FileKind database_kind(Bytes head)
{
    if (bytes_contains(head, "sonde_schema"))
        return (FileKind){.name = "", .title = "a trend database"};
    if (bytes_starts_with(bytes_skip(head, SQLITE_APPLICATION_ID_OFFSET), "Sond"))
        return (FileKind){.name = "sqlite", .title = "a SQLite export"};
    return (FileKind){.name = "", .title = "a database that Sonde did not export"};
}

static FileKind recording_kind(Arena *arena, const Format *format)
{
    FileKind kind = {.name = format->name,
                     .title = arena_printf(arena, "a recording (%s)", format->title)};
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++)
        if (strcmp(format->name, ALIASES[i].read_as) == 0)
            kind.name = ALIASES[i].exported_as;
    return kind;
}

static FileKind kind_of_head(Arena *arena, Bytes head)
{
    Bytes opening = bytes_take(head, OPENING_SIZE);
    if (bytes_starts_with(head, "SQLite format 3"))
        return database_kind(head);
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++)
        if (bytes_starts_with(opening, SIGNATURES[i].start) &&
            (!*SIGNATURES[i].mark || bytes_contains(opening, SIGNATURES[i].mark)))
            return SIGNATURES[i].kind;
    if (is_timings(opening))
        return (FileKind){.name = "timings", .title = "a query's timings"};
    if (is_profile_report(opening))
        return (FileKind){.name = "report", .title = "a report"};

    /* Any large JSON object could be a trace. Folded stacks never match more than weakly. */
    const Format *format;
    Match match = detect_head(detect_unpack_head(arena, head), &format);
    if (match > MATCH_WEAK || (match && strcmp(format->name, "json") != 0))
        return recording_kind(arena, format);
    return (FileKind){.name = "", .title = "not a file that Sonde writes"};
}

FileKind file_kind_of(Arena *arena, const char *path)
{
    Error ignored;
    Input input = {.name = path, .fd = file_open(arena, path, &ignored), .size = file_size(path)};
    uint8_t *head = arena_alloc(arena, 1, INPUT_HEAD_SIZE);
    int64_t head_size = input.fd < 0 ? -1 : file_read_at(input.fd, 0, head, INPUT_HEAD_SIZE);
    if (head_size < 0)
        return (FileKind){.name = "", .title = "a file that you may not read"};
    input.head = (Bytes){head, (size_t)head_size};
    if (bundle_find(arena, input).len > 0)
        return (FileKind){.name = "bundle", .title = "a bundle"};
    return kind_of_head(arena, input.head);
}
