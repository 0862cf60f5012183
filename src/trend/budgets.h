/* A budgets file: limits on figures, and how large a change of each matters.
 *
 *     version 1                    # Optional.
 *     frame time p90 <= 16.7ms
 *     [nightly device=pixel8]      # What follows is only for the series that match.
 *     fps >= 55
 *     function_*:* threshold 10%
 *     thread:* ignore */
#pragma once

#include "trend/history.h"

enum { BUDGETS_VERSION = 1, BUDGETS_MOST_BYTES = 1 << 20, BUDGETS_MOST_RULES = 1000 };

typedef enum { RULE_AT_MOST, RULE_AT_LEAST, RULE_THRESHOLD, RULE_IGNORE } RuleKind;

typedef struct {
    RuleKind kind;
    const char *series, *labels, *figure; /* Patterns. */
    double amount;
    Unit unit;
    size_t line;
} Rule;

typedef VEC(Rule) Rules;

/* Failures are ERROR_USAGE, and name the line. */
bool budgets_parse(Arena *arena, Bytes text, Rules *rules, Error *err);

/* Those that apply to a series. */
Rules budgets_for_series(Arena *arena, const Rules *rules, const Series *series);
