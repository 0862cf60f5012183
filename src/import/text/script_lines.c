#include "import/text/script_lines.h"

#include "import/text/scan.h"

enum { NS_DIGITS = 9, LONGEST_FLAGS = 4 };

static bool ends_in_colon(Bytes word)
{
    return word.len > 1 && word.ptr[word.len - 1] == ':';
}

static bool parse_time(Bytes word, int64_t *ts)
{
    return ends_in_colon(word) && scan_is_digit(word.ptr[0]) &&
           bytes_find_byte(word, '.') != BYTES_NOT_FOUND &&
           scan_decimal(bytes_take(word, word.len - 1), NS_DIGITS, ts);
}

static bool parse_cpu(Bytes word, int64_t *cpu)
{
    return word.len > 2 && word.ptr[0] == '[' && word.ptr[word.len - 1] == ']' &&
           bytes_to_int(bytes_slice(word, 1, word.len - 2), cpu);
}

static bool parse_ids(Bytes word, ScriptHeader *header)
{
    int64_t pid, tid;
    if (bytes_to_int(word, &tid))
        pid = CELL_NULL;
    else if (!bytes_to_int(bytes_cut(&word, '/'), &pid) || !bytes_to_int(word, &tid))
        return false;
    header->pid = pid;
    header->tid = tid;
    return true;
}

/* Reads "COMM PID/TID [CPU] FLAGS" from the right, since a name may hold spaces and numbers. */
static void parse_task(Bytes text, ScriptHeader *header)
{
    int64_t cpu;
    Bytes rest = text;
    Bytes word = scan_cut_last_word(&rest);
    Bytes before_flags = rest;
    if (word.len <= LONGEST_FLAGS && parse_cpu(scan_cut_last_word(&before_flags), &cpu)) {
        header->cpu = cpu;
        text = before_flags;
    } else if (parse_cpu(word, &cpu)) {
        header->cpu = cpu;
        text = rest;
    }
    rest = text;
    header->comm = bytes_trim(parse_ids(scan_cut_last_word(&rest), header) ? rest : text);
}

static void parse_after_time(Bytes rest, ScriptHeader *header)
{
    header->rest = rest;
    Bytes word = bytes_cut_word(&rest);
    int64_t period;
    if (bytes_to_int(word, &period)) {
        Bytes after_period = rest;
        word = bytes_cut_word(&rest);
        /* A number alone before a symbol is an address. */
        uint64_t address;
        if (word.len && !ends_in_colon(word) && !bytes_to_hex(word, &address))
            return;
        header->period = period;
        header->rest = after_period;
    }
    if (ends_in_colon(word)) {
        header->event = bytes_take(word, word.len - 1);
        header->rest = rest;
    }
}

/* Without a time, two numbers before the event are the thread and the period. */
static void parse_before_event(Bytes text, ScriptHeader *header)
{
    Bytes rest = text;
    int64_t period;
    if (bytes_to_int(scan_cut_last_word(&rest), &period)) {
        ScriptHeader shorter = *header;
        parse_task(rest, &shorter);
        if (shorter.tid != CELL_NULL && (shorter.comm.len || shorter.pid != CELL_NULL)) {
            *header = shorter;
            header->period = period;
            return;
        }
    }
    parse_task(text, header);
}

static Bytes text_before(Bytes line, Bytes word)
{
    return bytes_take(line, (size_t)(word.ptr - line.ptr));
}

bool script_parse_header(Bytes line, ScriptHeader *header)
{
    *header = (ScriptHeader){
        .pid = CELL_NULL, .tid = CELL_NULL, .cpu = CELL_NULL, .ts = CELL_NULL, .period = CELL_NULL};
    Bytes event = {0};
    Bytes rest = line;
    for (Bytes word; (word = bytes_cut_word(&rest)).len;) {
        int64_t ts;
        if (parse_time(word, &ts)) {
            header->ts = ts;
            parse_task(text_before(line, word), header);
            parse_after_time(rest, header);
            return true;
        }
        if (!event.len && ends_in_colon(word))
            event = word;
    }
    if (event.len) {
        parse_before_event(text_before(line, event), header);
        header->event = bytes_take(event, event.len - 1);
        header->rest = bytes_skip(line, text_before(line, event).len + event.len);
    } else if (bytes_contains(line, "/")) {
        parse_before_event(line, header);
    } else {
        parse_task(line, header);
    }
    return header->tid != CELL_NULL;
}

/* A C++ symbol ends in parentheses too, and a path may hold some: "(/lib/a.so (deleted))". */
static Bytes cut_library(Bytes *rest)
{
    size_t depth = 0;
    size_t at = rest->len;
    if (!bytes_ends_with(*rest, ")"))
        return (Bytes){0};
    do {
        at--;
        depth += rest->ptr[at] == ')';
        depth -= rest->ptr[at] == '(';
    } while (at > 0 && depth > 0);
    if (depth > 0 || (at > 0 && !scan_is_blank(rest->ptr[at - 1])))
        return (Bytes){0};
    Bytes library = bytes_slice(*rest, at + 1, rest->len - at - 2);
    *rest = bytes_trim(bytes_take(*rest, at));
    return library;
}

/* Drops "+0x1c". */
static Bytes without_offset(Bytes text)
{
    size_t plus = bytes_find_last_byte(text, '+');
    uint64_t offset;
    Bytes tail = bytes_skip(text, plus);
    return bytes_eat(&tail, "+0x") && bytes_to_hex(tail, &offset) ? bytes_take(text, plus) : text;
}

bool script_is_stack_line(Bytes line)
{
    enum { ADDRESS_WIDTH = 16 };
    uint64_t address;
    return line.len > ADDRESS_WIDTH && line.ptr[0] == '\t' &&
           !scan_is_blank(line.ptr[ADDRESS_WIDTH]) &&
           bytes_to_hex(bytes_trim(bytes_slice(line, 1, ADDRESS_WIDTH)), &address);
}

bool script_parse_frame(Bytes line, ScriptFrame *frame)
{
    if (!bytes_to_hex(bytes_cut_word(&line), &frame->address))
        return false;
    line = bytes_trim(line);
    frame->library = without_offset(cut_library(&line));
    frame->symbol = without_offset(line);
    /* Simpleperf's version of the format lists a tracepoint's fields as "fd : 3". */
    return !bytes_starts_with(line, ": ");
}
