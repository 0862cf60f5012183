/* The page that systrace.py writes: a viewer, then a script element for each source of data. */
#include "codec/lines.h"
#include "import/text/ftrace_text.h"
#include "import/text/process_dump.h"
#include "model/notes.h"

typedef struct {
    VEC(Bytes) texts; /* The kernel's events. */
    Bytes process_dump;
} Sections;

static Match match_html(Bytes head)
{
    Bytes start = bytes_take(head, 1024);
    if (!bytes_contains(start, "<html") && !bytes_contains(start, "<!DOCTYPE") &&
        !bytes_contains(start, "<!doctype"))
        return MATCH_NONE;
    bool is_systrace = bytes_contains(head, "Android System Trace") ||
                       bytes_contains(head, "class=\"trace-data\"");
    return is_systrace ? MATCH_LIKELY : MATCH_NONE;
}

/* What lies between the next `opening` and its `closing`, or the end. A NULL pointer if none. */
static Bytes cut_between(Bytes *rest, const char *opening, const char *closing)
{
    *rest = bytes_skip(*rest, bytes_find(*rest, bytes_of(opening)));
    if (!bytes_eat(rest, opening))
        return (Bytes){0};
    Bytes inside = bytes_take(*rest, bytes_find(*rest, bytes_of(closing)));
    *rest = bytes_skip(*rest, inside.len);
    return inside;
}

/* Before 2015 the text was a JavaScript string, continued from line to line. */
static Bytes old_style_text(Arena *arena, Bytes rest)
{
    Out *text = out_to_memory(arena);
    while (rest.len) {
        Bytes line = lines_cut(&rest);
        out_bytes(text, bytes_take(line, bytes_find(line, BYTES("\\n"))));
        out_byte(text, '\n');
    }
    return out_contents(text);
}

static bool read_section(Chrome *chrome, Bytes section, Sections *sections, Error *err)
{
    if (bytes_starts_with(section, "PROCESS DUMP")) {
        sections->process_dump = section;
    } else if (bytes_starts_with(section, "{") || bytes_starts_with(section, "[")) {
        /* systrace.py describes its own run too, on the clock of the computer it ran on. */
        if (!bytes_contains(section, "\"clock-domain\": \"SYSTRACE\""))
            return chrome_scan(chrome, section, err);
    } else if (!bytes_starts_with(section, "CGROUP DUMP") &&
               !bytes_starts_with(section, "# CGROUP DUMP") &&
               !bytes_starts_with(section, "ATRACE_PROCESS_DUMP")) {
        VEC_PUSH(chrome->import->scratch, &sections->texts, section);
    }
    return true;
}

/* The viewer's own script mentions how the data begins, so each script is stepped over whole. */
static bool read_sections(Chrome *chrome, Bytes page, Sections *sections, Error *err)
{
    for (Bytes script; (script = cut_between(&page, "<script", "</script>")).ptr;) {
        bool is_data = bytes_contains(bytes_cut(&script, '>'), "class=\"trace-data\"");
        script = bytes_trim(script);
        if (page.len == 0)
            notes_warn_cut_short(chrome->import->model,
                                 "the page is truncated, so some of its events may be missing");
        if (bytes_eat(&script, "var linuxPerfData = \"\\"))
            VEC_PUSH(chrome->import->scratch, &sections->texts,
                     old_style_text(chrome->import->scratch, script));
        else if (is_data && !read_section(chrome, script, sections, err))
            return false;
    }
    return true;
}

static bool read_html(Import *import, Error *err)
{
    Bytes page;
    if (!input_map(import->scratch, &import->input, &page, err))
        return false;
    Chrome chrome = chrome_new(import, trackers_new(import->scratch, import->model));
    Sections sections = {0};
    if (!read_sections(&chrome, page, &sections, err))
        return false;
    if (sections.texts.len == 0 && chrome.events.len == 0)
        return error_set(err, ERROR_CORRUPT,
                         "this page has systrace's viewer but no trace, which comes last\nCopy the "
                         "whole file again.");
    chrome_sort(&chrome);
    FtraceText ftrace = ftrace_text_new(&chrome);
    process_dump_read_snapshot(chrome.trackers, &sections.process_dump);
    for (size_t index = 0; index < sections.texts.len; index++)
        ftrace_text_lines(&ftrace, sections.texts.items[index]);
    /* The last snapshot names what started meanwhile, such as an app that was launched. */
    while (sections.process_dump.len)
        process_dump_read_snapshot(chrome.trackers, &sections.process_dump);
    ftrace_text_finish(&ftrace);
    return true;
}

const Format systrace_html_format = {
    .name = "systrace_html",
    .title = "systrace HTML",
    .match = match_html,
    .read = read_html,
};
