/* Chrome's JSON trace format, which many other tools write too. */
#include "base/file.h"
#include "import/text/ftrace_text.h"

static Match match_json(Bytes head)
{
    JsonScan scan = {.rest = head};
    if (json_scan_enter(&scan, '['))
        return json_scan_enter(&scan, '{') && bytes_contains(head, "\"ph\"") ? MATCH_LIKELY
                                                                             : MATCH_NONE;
    if (!json_scan_enter(&scan, '{'))
        return MATCH_NONE;
    if (bytes_contains(head, "\"traceEvents\"") || bytes_contains(head, "\"systemTraceEvents\""))
        return MATCH_LIKELY;
    /* The events may follow any amount of metadata. */
    Bytes key;
    return head.len == INPUT_HEAD_SIZE && json_scan_member(&scan, &key) ? MATCH_FAINT : MATCH_NONE;
}

static bool read_json(Import *import, Error *err)
{
    Bytes text;
    if (!input_map(import->scratch, &import->input, &text, err))
        return false;
    Trackers *trackers = trackers_new(import->scratch, import->model);
    threads_treat_zero_as_ordinary(trackers->threads);
    Chrome chrome = chrome_new(import, trackers);
    chrome.has_thread_zero = true;
    if (!chrome_scan(&chrome, text, err))
        return false;
    file_forget_pages(text);
    chrome_sort(&chrome);
    FtraceText ftrace = ftrace_text_new(&chrome);
    ftrace_text_lines(&ftrace, json_unescape(out_to_memory(import->scratch), chrome.system_trace));
    ftrace_text_finish(&ftrace);
    return true;
}

const Format chrome_json_format = {
    .name = "json",
    .title = "Chrome JSON trace",
    .match = match_json,
    .read = read_json,
};
