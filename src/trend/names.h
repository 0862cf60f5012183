/* The text that trends are filed under: names, patterns, labels and times. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum { NAMES_MOST_BYTES = 200, NAMES_MOST_LABEL_BYTES = 1000 };

/* Valid UTF-8 on one line, trimmed, with each run of pasted or control spaces made one space. */
const char *names_clean(Arena *arena, Bytes text);

/* Turns KEY=VALUE pairs into their one stored form: sorted and joined by commas. */
const char *names_join_labels(Arena *arena, StringList pairs, Error *err);
/* Whether each of the comma-separated patterns in `wanted` matches one of `labels`. */
bool names_have_labels(const char *labels, const char *wanted);

/* Seconds since 1970, or ISO 8601: a date, then perhaps a time and a zone. UTC by default. */
bool names_parse_time(Bytes text, int64_t *seconds, Error *err);
/* 2026-01-31T02:00:00Z */
const char *names_format_time(Arena *arena, int64_t seconds);
