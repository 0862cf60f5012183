#include "trend/run.h"

#include <math.h>

#include "analysis/compare/figures.h"
#include "base/clock.h"
#include "base/intmap.h"
#include "trend/stacks.h"

#define LARGEST_VALUE 1e100 /* Its square is still finite. */

bool run_kind_is_recorded(const char *kind)
{
    for (FigureKind known = 0; known < FIGURE_KIND_COUNT; known++)
        if (strcmp(kind, figures_kind_name(known)) == 0)
            return true;
    return false;
}

uint64_t run_hash_figure(const FigureName *figure)
{
    const char *const parts[] = {figure->kind, figure->name, figure->measure, figure->per};
    uint64_t hash = figure->unit;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = hash_combine(hash, hash_bytes(bytes_of(parts[i])));
    return hash;
}

uint64_t run_hash_figure_name(const FigureName *figure)
{
    return run_hash_figure(&(FigureName){
        .kind = figure->kind, .name = figure->name, .measure = figure->measure, .per = ""});
}

bool run_figure_matches(const FigureName *figure, const char *pattern)
{
    return figures_name_matches(figure->kind, bytes_of(figure->name), pattern);
}

const char *run_figure_name(Arena *arena, Bytes name)
{
    const char *clean = names_clean(arena, name);
    if (strlen(clean) <= RUN_MOST_NAME_BYTES)
        return clean;
    int kept = RUN_MOST_NAME_BYTES - (int)sizeof "...0123456789abcdef";
    while (((uint8_t)clean[kept] & 0xc0) == 0x80)
        kept--;
    return arena_printf(arena, "%.*s...%016llx", kept, clean,
                        (unsigned long long)hash_bytes(bytes_of(clean)));
}

void run_write_figure(const FigureName *figure, Direction direction, JsonWriter *json)
{
    json_put_string(json, "kind", figure->kind);
    json_put_string(json, "name", figure->name);
    json_put_string(json, "measure", figure->measure);
    json_put_string(json, "unit", units_name(figure->unit));
    json_put_string(json, "per", figure->per);
    json_put_bool(json, "watched", figure->watched);
    json_put_bool(json, "higher_is_better", direction == DIRECTION_HIGHER);
    json_put_bool(json, "lower_is_better", direction == DIRECTION_LOWER);
}

uint64_t run_hash_figures(const Run *run)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < run->figures.len; i++) {
        const RunFigure *item = &run->figures.items[i];
        hash +=
            hash_combine(run_hash_figure(&item->figure), load_le64((const uint8_t *)&item->value));
    }
    return hash;
}

void run_make_key(Arena *arena, Run *run, uint64_t contents, bool is_timed)
{
    if (run->key && *run->key)
        return;
    uint64_t hash = hash_combine(contents, hash_bytes(bytes_of(run->commit)));
    hash = hash_combine(hash, is_timed ? (uint64_t)run->time + 1 : 0);
    run->key = arena_printf(arena, "%016llx", (unsigned long long)hash);
}

void run_write(Arena *arena, const Run *run, JsonWriter *json)
{
    json_begin_object(json, NULL);
    json_put_int(json, "version", RUN_VERSION);
    json_put_string(json, "series", run->series);
    json_begin_object(json, "labels");
    for (Bytes rest = bytes_of(run->labels); rest.len > 0;) {
        Bytes label = bytes_cut(&rest, ',');
        const char *key = arena_cstring(arena, bytes_cut(&label, '='));
        json_put_text(json, key, label);
    }
    json_end_object(json);
    json_put_string(json, "commit", run->commit);
    json_put_string(json, "time", names_format_time(arena, run->time));
    json_put_string(json, "key", run->key);
    scope_write(run->scope, json);
    json_put_int(json, "keep", run->keep);
    json_put_int(json, "naming", run->naming);
    json_begin_array(json, "figures");
    for (size_t i = 0; i < run->figures.len; i++) {
        json_begin_object(json, NULL);
        const FigureName *figure = &run->figures.items[i].figure;
        run_write_figure(figure, figure->direction, json);
        json_put_real(json, "value", run->figures.items[i].value);
        json_end_object(json);
    }
    json_end_array(json);
    if (run->stacks)
        out_printf(json->out, ",\"stacks\":%s", run->stacks);
    json_end_object(json);
}

/* A NULL `fallback` means that the field is required. */
static bool read_name(Arena *arena, const json_t *object, const char *key, const char *fallback,
                      const char **name, Error *err)
{
    if (message_has(object, key) && !json_is_string(json_object_get(object, key)))
        return error_set(err, ERROR_USAGE, "the %s must be a string", key);
    *name = names_clean(arena, bytes_of(message_text(object, key)));
    if (strlen(*name) > NAMES_MOST_BYTES)
        return error_set(err, ERROR_USAGE, "the %s may have %d bytes", key, NAMES_MOST_BYTES);
    *name = **name ? *name : fallback;
    return *name || error_set(err, ERROR_USAGE, "the %s is missing", key);
}

static bool read_figure(Arena *arena, const json_t *object, RunFigure *item, Error *err)
{
    FigureName *figure = &item->figure;
    const char *unit;
    figure->name = run_figure_name(arena, bytes_of(message_text(object, "name")));
    if (!*figure->name)
        return error_set(err, ERROR_USAGE, "the name is missing");
    if (!read_name(arena, object, "kind", RUN_KIND_VALUE, &figure->kind, err) ||
        !read_name(arena, object, "measure", "", &figure->measure, err) ||
        !read_name(arena, object, "unit", "", &unit, err) ||
        !read_name(arena, object, "per", "run", &figure->per, err))
        return false;
    figure->unit = units_from_name(bytes_of(unit));
    if (strcmp(unit, units_name(figure->unit)) != 0 || figure->unit == UNIT_TIMESTAMP)
        return error_set(err, ERROR_USAGE, "the unit must be ns, bytes, count, share or empty");
    if (strcmp(figure->per, "run") != 0 && strcmp(figure->per, "second") != 0 &&
        strcmp(figure->per, "frame") != 0)
        return error_set(err, ERROR_USAGE, "per must be run, second or frame");
    figure->watched = json_is_true(json_object_get(object, "watched"));
    bool higher = json_is_true(json_object_get(object, "higher_is_better"));
    bool lower = json_is_true(json_object_get(object, "lower_is_better"));
    if (higher && lower)
        return error_set(err, ERROR_USAGE, "higher and lower cannot both be better");
    figure->direction = higher ? DIRECTION_HIGHER : lower ? DIRECTION_LOWER : DIRECTION_UNKNOWN;
    item->value = message_number(object, "value");
    return (json_is_number(json_object_get(object, "value")) &&
            fabs(item->value) <= LARGEST_VALUE) ||
           error_set(err, ERROR_USAGE, "the value of %s must be a number within %g of zero",
                     figure->name, LARGEST_VALUE);
}

static bool read_figures(Arena *arena, const json_t *message, Run *run, Error *err)
{
    size_t count = message_count(message, "figures");
    if (count == 0)
        return error_set(err, ERROR_USAGE, "a run needs at least one figure");
    if (count > RUN_MOST_FIGURES)
        return error_set(err, ERROR_LIMIT, "a run may have %d figures, and this has %zu",
                         RUN_MOST_FIGURES, count);
    IntMap seen = {0};
    VEC_EXTEND_TO(arena, &run->figures, count);
    for (size_t i = 0; i < count; i++) {
        RunFigure *item = &run->figures.items[i];
        if (!read_figure(arena, message_item(message, "figures", i), item, err))
            return error_wrap(err, "figure %zu", i + 1);
        if ((*intmap_slot(arena, &seen, run_hash_figure_name(&item->figure), NULL))++)
            return error_set(err, ERROR_USAGE, "the figure %s is given twice", item->figure.name);
    }
    return true;
}

static bool read_labels(Arena *arena, json_t *labels, Run *run, Error *err)
{
    StringList pairs = {0};
    bool well_formed = !labels || json_is_object(labels);
    for (void *at = json_object_iter(labels); at; at = json_object_iter_next(labels, at)) {
        const char *value = json_string_value(json_object_iter_value(at));
        well_formed &= value != NULL;
        VEC_PUSH(arena, &pairs,
                 arena_printf(arena, "%s=%s", json_object_iter_key(at), value ? value : ""));
    }
    if (!well_formed)
        return error_set(err, ERROR_USAGE, "labels must be an object of strings");
    return (run->labels = names_join_labels(arena, pairs, err)) != NULL;
}

static bool read_count(const json_t *message, const char *key, int64_t least, int64_t most,
                       int64_t *count, Error *err)
{
    if (!message_has(message, key))
        return true;
    double given = message_number(message, key);
    if (!json_is_number(json_object_get(message, key)) || given < (double)least ||
        given > (double)most)
        return error_set(err, ERROR_USAGE, "%s must be a number from %lld to %lld", key,
                         (long long)least, (long long)most);
    *count = (int64_t)given;
    return true;
}

static bool read_scope(Arena *arena, const json_t *message, Run *run, Error *err)
{
    const char *kind;
    if (!read_name(arena, message, "scope", scope_kind_name(SCOPE_NONE), &kind, err))
        return false;
    Scope *scope = &run->scope;
    *scope = scope_read(message);
    if (strcmp(kind, scope_kind_name(scope->kind)) != 0)
        return error_set(err, ERROR_USAGE, "the scope must be app, system or recording");
    scope->app = run_figure_name(arena, bytes_of(scope->app));
    scope->reason = run_figure_name(arena, bytes_of(scope->reason));
    for (size_t i = 0; i < run->figures.len && scope->kind == SCOPE_NONE; i++)
        if (run_kind_is_recorded(run->figures.items[i].figure.kind))
            scope->kind = SCOPE_UNKNOWN;
    return (scope->kind == SCOPE_APP) == (*scope->app != 0) ||
           error_set(err, ERROR_USAGE, "the scope \"app\" and the app's name go together");
}

static bool read_stacks(Arena *arena, const json_t *message, Run *run, Error *err)
{
    JsonWriter json = {out_to_memory(arena)};
    json_begin_object(&json, NULL);
    bool ok = stacks_copy(arena, json_object_get(message, "stacks"), &json, err);
    json_end_object(&json);
    run->stacks = out_cstring(json.out);
    return ok;
}

/* Sonde 1.0 sends the highest poll under the name that now means the kernel's high-water mark. */
static void rename_polled_peak(Run *run)
{
    FigureName *polled = NULL;
    for (size_t i = 0; i < run->figures.len; i++) {
        FigureName *figure = &run->figures.items[i].figure;
        if (strcmp(figure->kind, "memory") != 0)
            continue;
        if (strcmp(figure->name, "highest RSS seen") == 0)
            return;
        polled = strcmp(figure->name, "peak RSS") == 0 ? figure : polled;
    }
    if (polled && run->naming < RUN_NAMING)
        polled->name = "highest RSS seen";
}

bool run_read(Arena *arena, const json_t *message, Run *run, Error *err)
{
    *run = (Run){
        .time = clock_wall() / NS_PER_SECOND, .keep = RUN_DEFAULT_KEEP, .naming = RUN_NAMING_FIRST};
    if (message_has(message, "version") && message_number(message, "version") != RUN_VERSION)
        return error_set(err, ERROR_UNSUPPORTED, "this Sonde reads runs of version %d only",
                         RUN_VERSION);
    const char *time;
    if (!read_name(arena, message, "series", NULL, &run->series, err) ||
        !read_name(arena, message, "commit", "", &run->commit, err) ||
        !read_name(arena, message, "key", "", &run->key, err) ||
        !read_name(arena, message, "time", "", &time, err) ||
        (*time && !names_parse_time(bytes_of(time), &run->time, err)) ||
        !read_labels(arena, json_object_get(message, "labels"), run, err) ||
        !read_figures(arena, message, run, err) || !read_scope(arena, message, run, err) ||
        !read_count(message, "keep", 0, RUN_MOST_FIGURES, &run->keep, err) ||
        !read_count(message, "naming", RUN_NAMING_FIRST, RUN_NAMING, &run->naming, err))
        return false;
    run_make_key(arena, run, run_hash_figures(run), *time || !*run->commit);
    rename_polled_peak(run);
    return !message_has(message, "stacks") || read_stacks(arena, message, run, err);
}
