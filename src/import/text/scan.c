#include "import/text/scan.h"

#include <ctype.h>

#include "base/guard.h"
#include "codec/utf8.h"
#include "model/notes.h"
#include "model/stats.h"

static const Stat stat_skipped = {"text_lines_skipped", SEVERITY_ERROR,
                                  "lines that could not be read", false};

Bytes scan_cut_last_word(Bytes *rest)
{
    size_t end = rest->len;
    while (end > 0 && scan_is_blank(rest->ptr[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && !scan_is_blank(rest->ptr[start - 1]))
        start--;
    Bytes word = bytes_slice(*rest, start, end - start);
    rest->len = start;
    return word;
}

static bool append_digit(int64_t *value, int digit)
{
    return !__builtin_mul_overflow(*value, 10, value) &&
           !__builtin_add_overflow(*value, digit, value);
}

bool scan_decimal(Bytes text, int shift, int64_t *value)
{
    bool is_negative = text.len && text.ptr[0] == '-';
    size_t at = is_negative;
    int64_t result = 0;
    if (at == text.len || !scan_is_digit(text.ptr[at]))
        return false;
    for (; at < text.len && scan_is_digit(text.ptr[at]); at++)
        if (!append_digit(&result, text.ptr[at] - '0'))
            return false;
    at += at < text.len && text.ptr[at] == '.';
    for (; shift > 0; shift--) {
        bool has_digit = at < text.len && scan_is_digit(text.ptr[at]);
        if (!append_digit(&result, has_digit ? text.ptr[at++] - '0' : 0))
            return false;
    }
    result += at < text.len && text.ptr[at] >= '5' && result < INT64_MAX;
    while (at < text.len && scan_is_digit(text.ptr[at]))
        at++;
    *value = is_negative ? -result : result;
    return at == text.len;
}

Bytes scan_plain_spaces(Out *scratch, Bytes line)
{
    uint8_t seen = 0;
    for (size_t at = 0; at < line.len; at++)
        seen |= line.ptr[at];
    if (seen < 0x80)
        return line;
    scratch->len = 0;
    while (line.len) {
        size_t space = line.ptr[0] < 0x80 ? 0 : utf8_space_length(line);
        out_byte(scratch, space ? ' ' : line.ptr[0]);
        line = bytes_skip(line, space ? space : 1);
    }
    return out_contents(scratch);
}

/* A NUL or many control characters soon after the start are no text; later ones may be damage. */
static bool opens_like_text(Bytes head)
{
    enum { OPENING_SIZE = 32, MOST_CONTROLS = 5 };
    Bytes opening = bytes_take(head, OPENING_SIZE);
    size_t controls = 0;
    for (size_t at = 0; at < opening.len; at++)
        controls += opening.ptr[at] < ' ' && !isspace(opening.ptr[at]);
    return controls <= MOST_CONTROLS && bytes_find_byte(opening, 0) == BYTES_NOT_FOUND;
}

typedef struct {
    Arena *arena;
    Bytes head;
} Cleaning;

static bool make_spaces_plain(void *context, Error *err)
{
    (void)err;
    Cleaning *cleaning = context;
    cleaning->head = scan_plain_spaces(out_to_memory(cleaning->arena), cleaning->head);
    return true;
}

Match scan_match(Bytes head, Match (*judge)(Bytes head))
{
    if (!opens_like_text(head))
        return MATCH_NONE;
    Cleaning cleaning = {.arena = arena_new(NULL), .head = head};
    Error err;
    bool ok = cleaning.arena && guard_run(make_spaces_plain, &cleaning, &err);
    Match match = ok ? judge(cleaning.head) : MATCH_NONE;
    arena_free(cleaning.arena);
    if (!ok)
        guard_escape("out of memory");
    return match;
}

void scan_skip_line(SkippedLines *skipped, uint64_t number)
{
    if (skipped->count++ == 0)
        skipped->first = number;
    skipped->last = number;
}

void scan_report_cut(Model *model, SkippedLines *skipped, const LineReader *lines)
{
    if (!lines->unfinished || skipped->last != lines->number)
        return;
    skipped->count--;
    notes_warn_cut_short(model, "the text is truncated in line %llu, which is left out",
                         (unsigned long long)lines->number);
}

void scan_report_skipped(Model *model, SkippedLines skipped, const char *expected)
{
    if (skipped.count == 0)
        return;
    stats_add(model, &stat_skipped, (int64_t)skipped.count);
    if (skipped.count == 1)
        notes_warn(model, "line %llu was skipped: it is not %s", (unsigned long long)skipped.first,
                   expected);
    else
        notes_warn(model, "%llu lines were skipped: the first, line %llu, is not %s",
                   (unsigned long long)skipped.count, (unsigned long long)skipped.first, expected);
}
