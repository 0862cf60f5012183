/* Prints the answer to a check. */
#pragma once

#include "cli/print/trend_text.h"

typedef struct {
    Arena *arena;
    Out *out;
    OutputStyle style;
    bool all; /* Every change, and not only those that stand and the newest few. */
} TrendReport;

void trend_report_text(const TrendReport *report, const json_t *answer);
/* For a pull request. */
void trend_report_markdown(const TrendReport *report, const json_t *answer);
/* A row for each figure of each change, each cause and each budget. */
void trend_report_rows(const TrendReport *report, const json_t *answer);
