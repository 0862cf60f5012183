/* The log lines of a stretch of time. */
#pragma once

#include "analysis/timeline/timeline.h"

enum { LOGS_MOST_LINES = 1000 };

/* Each text may be anywhere, in any letter case. An empty one lets every line pass. */
typedef struct {
    int64_t start, end;
    int64_t least_priority;
    const char *process, *thread; /* In their labels, which end in the pid or tid. */
    const char *text;             /* In the tag or the message. */
    int64_t offset;               /* How many lines that pass are left out first. */
} LogFilter;

typedef struct {
    RowId row; /* Of android_logs. */
    int64_t start;
} LogLine;

typedef struct {
    int64_t count;      /* Of all that pass. */
    VEC(LogLine) lines; /* At most LOGS_MOST_LINES, in order of time. */
} LogLines;

LogLines timeline_logs(Arena *arena, const Timeline *timeline, const LogFilter *filter);
