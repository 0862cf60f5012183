/* The kernel's trace as a text file, plain or as `atrace -z` compresses it. */
#include "codec/lines.h"
#include "import/text/ftrace_text.h"
#include "import/text/scan.h"
#include "model/notes.h"

enum {
    LINES_PER_PROGRESS = 1 << 13,
    LINES_TO_MATCH = 20,
    ZLIB_FIRST_BYTE = 0x78,
    PREAMBLE_SIZE = 1024
};

typedef struct {
    size_t offset;  /* Zero if the text is not compressed. */
    size_t returns; /* How many CRs a terminal put before each LF. */
} Packing;

/* A zlib header is a multiple of 31. */
static bool starts_with_zlib(Bytes data)
{
    return data.len >= 2 && data.ptr[0] == ZLIB_FIRST_BYTE &&
           (data.ptr[0] << 8 | data.ptr[1]) % 31 == 0;
}

static Packing find_packing(Bytes head)
{
    Bytes rest = bytes_skip(head, bytes_find(bytes_take(head, PREAMBLE_SIZE), BYTES("TRACE:")));
    Packing packing = {0};
    if (!bytes_eat(&rest, "TRACE:"))
        return packing;
    while (bytes_eat(&rest, "\r"))
        packing.returns++;
    if (bytes_eat(&rest, "\n") && starts_with_zlib(rest))
        packing.offset = head.len - rest.len;
    return packing;
}

/* `adb shell` on an old device, or on Windows, turns each LF into CR LF even in binary data. */
static bool remove_returns(Import *import, Packing *packing, Error *err)
{
    Bytes rest;
    Out *spill = input_spill_begin(import->scratch, err);
    if (!spill || !input_map(import->scratch, &import->input, &rest, err))
        return false;
    rest = bytes_skip(rest, packing->offset);
    for (size_t feed; (feed = bytes_find_byte(rest, '\n')) != BYTES_NOT_FOUND;) {
        out_write(spill, rest.ptr, feed - MIN_OF(feed, packing->returns));
        out_byte(spill, '\n');
        rest = bytes_skip(rest, feed + 1);
    }
    out_bytes(spill, rest);
    packing->offset = 0;
    return input_spill_finish(import->scratch, spill, &import->input, err);
}

/* Android Studio saves one dump after another. Without their headings they are one run of zlib
 * streams. */
static bool join_dumps(Import *import, Packing *packing, Error *err)
{
    const Bytes heading = BYTES("TRACE:\n");
    Bytes rest;
    if (!input_map(import->scratch, &import->input, &rest, err))
        return false;
    rest = bytes_skip(rest, packing->offset);
    if (bytes_find(rest, heading) == BYTES_NOT_FOUND)
        return true;
    Out *spill = input_spill_begin(import->scratch, err);
    if (!spill)
        return false;
    for (size_t at; (at = bytes_find(rest, heading)) != BYTES_NOT_FOUND;) {
        Bytes after = bytes_skip(rest, at + heading.len);
        out_write(spill, rest.ptr, starts_with_zlib(after) ? at : at + heading.len);
        rest = after;
    }
    out_bytes(spill, rest);
    packing->offset = 0;
    return input_spill_finish(import->scratch, spill, &import->input, err);
}

static bool unpack(Import *import, Error *err)
{
    Packing packing = find_packing(import->input.head);
    if (packing.offset == 0)
        return true;
    if (packing.returns && !remove_returns(import, &packing, err))
        return false;
    if (!join_dumps(import, &packing, err) ||
        !input_inflate(import->scratch, &import->input, packing.offset, COMPRESSION_ZLIB,
                       import->monitor, err))
        return false;
    if (import->input.damage)
        notes_warn(import->model, "%s", import->input.damage);
    return true;
}

static bool is_telltale(Bytes line)
{
    FtraceLine event;
    return ftrace_parse_line(line, &event);
}

static bool read_systrace(Import *import, Error *err)
{
    if (!unpack(import, err))
        return false;
    Chrome no_json = chrome_new(import, trackers_new(import->scratch, import->model));
    FtraceText ftrace = ftrace_text_new(&no_json);
    LineReader lines = lines_open(import->scratch, &import->input);
    for (Bytes line; lines_next(&lines, &line, err);) {
        ftrace_text_line(&ftrace, line, lines.number);
        if (lines.number % LINES_PER_PROGRESS == 0 && !import_progress(import, lines.offset, err))
            return false;
    }
    scan_report_cut(import->model, &ftrace.skipped, &lines);
    ftrace_text_finish(&ftrace);
    return err->kind == ERROR_NONE;
}

static Match judge_text(Bytes head)
{
    Bytes start = bytes_trim(head);
    if (bytes_starts_with(start, "{") || bytes_starts_with(start, "<!") ||
        bytes_starts_with(start, "<html"))
        return MATCH_NONE;
    for (size_t count = 0; head.len && count < LINES_TO_MATCH;) {
        Bytes text = lines_cut(&head);
        FtraceLine line;
        if (bytes_contains(bytes_take(text, PREAMBLE_SIZE), "# tracer:"))
            return bytes_find_byte(head, 0) == BYTES_NOT_FOUND ? MATCH_LIKELY : MATCH_WEAK;
        if (ftrace_parse_line(text, &line))
            return MATCH_LIKELY;
        count += !bytes_starts_with(text, "#") && !bytes_starts_with(text, "CPU ");
    }
    return MATCH_NONE;
}

static Match match_systrace(Bytes head)
{
    return find_packing(head).offset ? MATCH_LIKELY : scan_match(head, judge_text);
}

const Format systrace_format = {
    .name = "systrace",
    .title = "systrace text",
    .match = match_systrace,
    .read = read_systrace,
    .mends_line_ends = true,
    .is_telltale = is_telltale,
};
