/* What the readers of line-based formats share. */
#pragma once

#include "base/out.h"
#include "codec/lines.h"
#include "import/format.h"

static inline bool scan_is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool scan_is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

/* Takes the last run of non-blank bytes off `rest`. */
Bytes scan_cut_last_word(Bytes *rest);
/* A decimal such as "12.000345", times ten to the power of `shift`, rounded. */
bool scan_decimal(Bytes text, int shift, int64_t *value);

/* `line` with the spaces that pasting brings made plain ones. It may point into `scratch`. */
Bytes scan_plain_spaces(Out *scratch, Bytes line);

/* Has `judge` look at an input's head with such spaces made plain. */
Match scan_match(Bytes head, Match (*judge)(Bytes head));

/* Lines that made no sense. All zeros is none. */
typedef struct {
    uint64_t count, first, last;
} SkippedLines;

void scan_skip_line(SkippedLines *skipped, uint64_t number);
/* Once `lines` has ended: a last line that was skipped and has no ending shows a cut instead. */
void scan_report_cut(Model *model, SkippedLines *skipped, const LineReader *lines);
/* Warns of them, if there are any. `expected` completes "it is not ...". */
void scan_report_skipped(Model *model, SkippedLines skipped, const char *expected);
