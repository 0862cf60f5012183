#include "codec/bug_report.h"

#include "codec/lines.h"

#define COMMAND_MARK "------ "
#define SERVICE_MARK "DUMP OF SERVICE "

static const struct {
    const char *name, *command, *service;
} kinds[] = {
    {.name = "vm-traces", .command = "VM TRACES JUST NOW"},
    {.name = "last-anr", .command = "VM TRACES AT LAST ANR"},
    {.name = "gfxinfo", .service = "gfxinfo:"},
    {.name = "meminfo", .command = "DUMPSYS MEMINFO", .service = "meminfo:"},
};

enum { KIND_COUNT = COUNT_OF(kinds) };

bool bug_report_detect(Bytes head)
{
    enum { OPENING_SIZE = 256 };
    return bytes_contains(bytes_take(head, OPENING_SIZE), "== dumpstate");
}

static bool ends_section(Bytes line)
{
    bool is_table_rule = bytes_starts_with(line, COMMAND_MARK " ");
    return (bytes_starts_with(line, COMMAND_MARK) && !is_table_rule) ||
           bytes_starts_with(line, SERVICE_MARK) ||
           (bytes_starts_with(line, "---") && bytes_contains(line, " was the duration of "));
}

/* KIND_COUNT for any other line. A priority, such as HIGH, may come before a service's name. */
static size_t kind_begun_by(Bytes line)
{
    bool is_service = bytes_eat(&line, SERVICE_MARK), is_command = bytes_eat(&line, COMMAND_MARK);
    Bytes service = bytes_cut_word(&(Bytes){line.ptr, line.len});
    if (!bytes_ends_with(service, ":"))
        service = bytes_trim(bytes_skip(line, service.len));
    size_t at = 0;
    while (at < KIND_COUNT &&
           !(is_service && kinds[at].service && bytes_is(service, kinds[at].service)) &&
           !(is_command && kinds[at].command && bytes_starts_with(line, kinds[at].command)))
        at++;
    return at;
}

TarFiles bug_report_sections(Arena *arena, Bytes text)
{
    TarFiles sections = {0};
    size_t counts[KIND_COUNT] = {0};
    for (bool is_open = false; text.len;) {
        size_t left = text.len;
        Bytes line = lines_cut(&text);
        if (!ends_section(line))
            continue;
        if (is_open)
            VEC_LAST(&sections).contents.len -= left;
        size_t kind = kind_begun_by(line);
        is_open = kind < KIND_COUNT;
        if (!is_open)
            continue;
        const char *name = ++counts[kind] == 1
                               ? kinds[kind].name
                               : arena_printf(arena, "%s-%zu", kinds[kind].name, counts[kind]);
        VEC_PUSH(arena, &sections, (TarFile){.name = bytes_of(name), .contents = text});
    }
    return sections;
}
