/* One run of a benchmark as it is uploaded and stored. docs/trend-server.md has its JSON. */
#pragma once

#include "analysis/compare/directions.h"
#include "base/units.h"
#include "codec/json_writer.h"
#include "trend/message.h"
#include "trend/names.h"
#include "trend/scope.h"

enum { RUN_VERSION = 1, RUN_MOST_FIGURES = 10000, RUN_MOST_NAME_BYTES = 1000 };

enum { RUN_DEFAULT_KEEP = 50 };

/* How a run names its functions, threads and slices. */
enum {
    RUN_NAMING_UPGRADED, /* As RUN_NAMING_FIRST, and it was stored under schema version 1. */
    RUN_NAMING_FIRST,    /* As Sonde 1.0 did, or as another program likes. */
    RUN_NAMING,          /* As analysis/facts/stable_names.h does. */
};

/* The kinds of the user's own figures. The others are those of analysis/compare/figures.h. */
#define RUN_KIND_VALUE "value"
#define RUN_KIND_SQL "sql"

/* What a number measures. The first five fields together tell figures apart. */
typedef struct {
    const char *kind, *name;
    const char *measure; /* What was sampled, or "". */
    Unit unit;
    const char *per; /* "run", "second" or "frame". */
    bool watched;
    Direction direction; /* As the user stated it; see trend/direction.h. */
} FigureName;

typedef struct {
    FigureName figure;
    double value;
} RunFigure;

typedef struct {
    const char *series, *labels;
    const char *commit; /* May be "". */
    int64_t time;       /* Seconds since 1970. */
    const char *key;    /* A series stores one run with each key. */
    VEC(RunFigure) figures;
    const char *stacks; /* The JSON of trend/stacks.h, or NULL. */
    Scope scope;
    int64_t keep; /* It has up to this many of each kind of detail, and those that are watched. */
    int64_t naming;
} Run;

/* Whether Sonde takes figures of this kind from a recording. */
bool run_kind_is_recorded(const char *kind);

uint64_t run_hash_figure(const FigureName *figure);
/* The same for all the figures that differ only in their unit, or in what they are divided by. */
uint64_t run_hash_figure_name(const FigureName *figure);
/* Whether `pattern` matches NAME or KIND:NAME. */
bool run_figure_matches(const FigureName *figure, const char *pattern);
/* A cleaned name. One that is too long is cut, and ends in a hash of the whole. */
const char *run_figure_name(Arena *arena, Bytes name);
/* Writes the fields of a figure into the open object. */
void run_write_figure(const FigureName *figure, Direction direction, JsonWriter *json);

/* Gives a run that lacks one a key, made of its commit and `contents`. The time counts too if
 * `is_timed`. */
void run_make_key(Arena *arena, Run *run, uint64_t contents, bool is_timed);
/* Their order does not matter. */
uint64_t run_hash_figures(const Run *run);

void run_write(Arena *arena, const Run *run, JsonWriter *json);
/* Checks every limit. Failures are ERROR_USAGE or ERROR_LIMIT. */
bool run_read(Arena *arena, const json_t *message, Run *run, Error *err);
