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
    size_t line, section_line; /* The latter is zero before the first section. */
    bool is_used;              /* See budgets_mark_used. */
} Rule;

typedef VEC(Rule) Rules;

/* Failures are ERROR_USAGE, and name the line. */
bool budgets_parse(Arena *arena, Bytes text, Rules *rules, Error *err);

/* Those that apply to a series. */
Rules budgets_for_series(Arena *arena, const Rules *rules, const Series *series);

bool budgets_rule_matches_any(const Rule *rule, const History *history);
/* Marks the rules that match one of these tracks. */
void budgets_mark_used(Rules *rules, const History *history);

/* The threshold of a figure, and infinity for one that is ignored. */
double budgets_least_change(const Rules *rules, const Track *track, double otherwise);
/* DIRECTION_HIGHER for a figure that has only lower limits, and the other way round. */
Direction budgets_direction(const Rules *rules, const Track *track);

/* Writes the sections that match none of `all` as an array, and says whether there are any. */
bool budgets_write_unmatched(Arena *arena, const Rules *rules, const SeriesList *all,
                             JsonWriter *json);
