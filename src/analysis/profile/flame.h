/* A profile as a flame graph, in each form that Sonde writes. */
#pragma once

#include "analysis/profile/profile.h"
#include "base/out.h"
#include "codec/json_writer.h"

typedef enum { FLAME_HTML, FLAME_SVG, FLAME_FOLDED } FlameFormat;

typedef struct {
    const Profile *profile;
    const ProfileMeasure *measure; /* NULL means the main one. A page has them all. */
    const char *title;
    StringList notes;                      /* Warnings for a page to show. */
    const struct Annotations *annotations; /* Source and code for a page to hold, or NULL. */

    bool count_samples; /* Folded: lines end in a count of samples instead of a weight. */
    bool by_thread;     /* Folded: lines start with the thread's name. */

    /* Makes a page differential: the earlier side, matched by the names of measures, functions
     * and threads. Its weights are multiplied by `baseline_scale`, unless that is zero. */
    const Profile *baseline;
    double baseline_scale;
} Flame;

/* By the ending of a file's name. False if it is none of .html, .svg, .folded and .txt. */
bool flame_format_of(const char *path, FlameFormat *format);

/* The profile must have a main measure. */
void flame_write(Arena *arena, const Flame *flame, FlameFormat format, Out *out);
bool flame_write_file(Arena *arena, const Flame *flame, FlameFormat format, const char *path,
                      Error *err);

/* "main;work;leaf 250000", a line for each stack, as flamegraph.pl and speedscope read. */
void flame_write_folded(Arena *arena, const Flame *flame, Out *out);
void flame_write_svg(Arena *arena, const Flame *flame, Out *out);
/* One page that needs no network. Read its profile with ProfileOptions.for_page. */
void flame_write_html(Arena *arena, const Flame *flame, Out *out);
/* What that page draws; docs/profiles.md describes it. */
void flame_write_json(Arena *arena, const Flame *flame, JsonWriter *json, const char *key);

static inline const ProfileMeasure *flame_measure(const Flame *flame)
{
    return flame->measure ? flame->measure : profile_main_measure(flame->profile);
}
