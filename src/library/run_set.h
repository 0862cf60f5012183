/* The runs of `sonde bench`, kept as one library entry. Its folder holds their recordings, and
 * runs.json, which lists them. The entry's own file is a typical run's recording, so a command that
 * knows nothing of sets opens that. docs/bench.md has the format. */
#pragma once

#include "library/library.h"

#define RUN_SET_KIND "bench"
#define RUN_SET_FILE "runs.json"

enum { RUN_SET_VERSION = 1, RUN_SET_MOST_SIDES = 2 };

typedef struct {
    int64_t wall_ns, cpu_ns; /* Of a command. */
    bool left_processes;     /* The command did, and their time is not counted. */
    const char *trace;       /* The path of an app's trace, which has its times. */
    const char *profile;     /* The path of a profile of the same work done again, or NULL. */
    const char *failure;     /* Of a run that the user let count all the same. */
} SetRun;

typedef struct {
    const char *label; /* The command, the APK's name or the app. */
    VEC(SetRun) runs;
    size_t typical;      /* The run nearest the median, of those that have a recording. */
    size_t failed_count; /* Runs that crashed, failed or hung, dropped or not. */
} SetSide;

typedef struct {
    const char *id, *folder;
    const char *app; /* NULL for commands. */
    SetSide sides[RUN_SET_MOST_SIDES];
    size_t side_count;
    double false_alarm_rate; /* That of one look at the two sides. */
    bool is_finished;        /* Not if it was interrupted, or ran out of time too early. */
    StringList notes;
} RunSet;

/* What a name means: "ID", "ID#before" or "ID#after", where ID is as for library_find. */
typedef struct {
    const RunSet *set;   /* NULL if the name is not that of a set. */
    const SetSide *side; /* The one that is named, or else the last. */
    bool is_whole;       /* No side is named. */
} SetChoice;

/* Fails only for a set that cannot be read, or lacks the side. */
bool run_set_choose(Arena *arena, const char *name, SetChoice *choice, Error *err);
/* Replaces runs.json whole. */
bool run_set_write(Arena *arena, const RunSet *set, Error *err);

/* "before" or "after", and "run" for the only side. */
const char *run_set_side_name(const RunSet *set, const SetSide *side);
/* Its trace, or else its profile. May be NULL. */
const char *run_set_recording(const SetRun *run);
/* That of the chosen side's typical run. NULL on failure, as when the runs were only timed. */
const char *run_set_typical(SetChoice choice, Error *err);
