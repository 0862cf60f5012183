/* The page that systrace.py writes: a viewer, then a script element for each source of data. */
#include "codec/lines.h"
#include "import/text/ftrace_text.h"

typedef VEC(Bytes) Sections;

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
static Bytes old_style_text(Arena *arena, Bytes page)
{
    Bytes rest = cut_between(&page, "var linuxPerfData = \"\\", "</script>");
    Out *text = out_to_memory(arena);
    while (rest.len) {
        Bytes line = lines_cut(&rest);
        out_bytes(text, bytes_take(line, bytes_find(line, BYTES("\\n"))));
        out_byte(text, '\n');
    }
    return out_contents(text);
}

/* The output of `ps`, for processes and then for threads. */
static void read_process_dump(Trackers *trackers, Bytes dump)
{
    enum { WORDS_BEFORE_NAME = 5 };
    Threads *threads = trackers->threads;
    bool lists_threads = false;
    while (dump.len) {
        Bytes line = lines_cut(&dump);
        bytes_cut_word(&line);
        Bytes first = bytes_cut_word(&line);
        Bytes second = bytes_cut_word(&line);
        int64_t pid, other;
        if (!bytes_to_int(first, &pid) || !bytes_to_int(second, &other)) {
            lists_threads |= bytes_is(second, "TID");
        } else if (lists_threads) {
            threads_set_name(threads, threads_get_in(threads, other, pid),
                             model_intern(trackers->model, bytes_trim(line)),
                             THREAD_NAME_PROCESS_TREE);
        } else {
            for (size_t count = 0; count < WORDS_BEFORE_NAME; count++)
                bytes_cut_word(&line);
            Upid upid = threads_get_process(threads, pid);
            threads_set_process_name(threads, upid,
                                     model_intern(trackers->model, bytes_cut_word(&line)),
                                     PROCESS_NAME_SYSTEM);
            threads_set_parent(threads, upid, threads_get_process(threads, other));
        }
    }
}

static bool read_section(Chrome *chrome, Bytes section, Sections *texts, Error *err)
{
    if (bytes_starts_with(section, "PROCESS DUMP")) {
        read_process_dump(chrome->trackers, section);
    } else if (bytes_starts_with(section, "{") || bytes_starts_with(section, "[")) {
        /* systrace.py describes its own run too, on the clock of the computer it ran on. */
        if (!bytes_contains(section, "\"clock-domain\": \"SYSTRACE\""))
            return chrome_scan(chrome, section, err);
    } else if (!bytes_starts_with(section, "CGROUP DUMP") &&
               !bytes_starts_with(section, "# CGROUP DUMP")) {
        VEC_PUSH(chrome->import->scratch, texts, section);
    }
    return true;
}

static bool read_html(Import *import, Error *err)
{
    Bytes page;
    if (!input_map(import->scratch, &import->input, &page, err))
        return false;
    Chrome chrome = chrome_new(import, trackers_new(import->scratch, import->model));
    Sections texts = {0};
    Bytes old_text = old_style_text(import->scratch, page);
    if (old_text.len)
        VEC_PUSH(import->scratch, &texts, old_text);
    for (Bytes section;
         (section = cut_between(&page, "<script class=\"trace-data\"", "</script>")).ptr;) {
        bytes_cut(&section, '>');
        if (!read_section(&chrome, bytes_trim(section), &texts, err))
            return false;
    }
    if (texts.len == 0 && chrome.events.len == 0)
        return error_set(err, ERROR_CORRUPT,
                         "this page has systrace's viewer but no trace, which comes last\nCopy the "
                         "whole file again.");
    chrome_sort(&chrome);
    FtraceText ftrace = ftrace_text_new(&chrome);
    for (size_t index = 0; index < texts.len; index++)
        ftrace_text_lines(&ftrace, texts.items[index]);
    ftrace_text_finish(&ftrace);
    return true;
}

const Format systrace_html_format = {
    .name = "systrace_html",
    .title = "systrace HTML",
    .match = match_html,
    .read = read_html,
};
