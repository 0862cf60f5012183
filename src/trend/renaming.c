#include "trend/renaming.h"

#include "analysis/facts/stable_names.h"
#include "base/intmap.h"
#include "trend/measure.h"

static bool is_slice(const char *kind)
{
    return strstr(kind, "slice") != NULL;
}

Bytes renaming_apply(const char *kind, Bytes name, Out *buffer)
{
    if (!measure_is_detail(kind))
        return name;
    if (strcmp(kind, figures_kind_name(FIGURE_THREAD)) == 0)
        return stable_thread_name(name, buffer);
    return is_slice(kind) ? stable_slice_name(name, buffer) : stable_function_name(name, buffer);
}

/* Sonde 1.0 already put # for the numbers in slices. But it measured those that are padded with
 * spaces apart, and stored only the largest. */
static bool may_cover_more(const FigureName *figure)
{
    return measure_is_detail(figure->kind) &&
           (strstr(figure->name, "/data/app/") ||
            strstr(figure->name, is_slice(figure->kind) ? " #" : "#"));
}

static bool has_both_namings(const History *history)
{
    size_t current = 0;
    for (size_t i = 0; i < history->runs.len; i++)
        current += history->runs.items[i].naming == RUN_NAMING;
    return current > 0 && current < history->runs.len;
}

void renaming_join_tracks(Arena *arena, History *history)
{
    if (!has_both_namings(history))
        return;
    IntMap positions = {0};
    Out *buffer = out_to_memory(arena);
    size_t count = 0;
    for (size_t i = 0; i < history->tracks.len; i++) {
        Track stored = history->tracks.items[i];
        FigureName figure = stored.figure;
        Bytes name = renaming_apply(figure.kind, bytes_of(figure.name), buffer);
        bool is_renamed = !bytes_is(name, figure.name);
        if (is_renamed)
            figure.name = arena_cstring(arena, name);

        size_t position = intmap_get(&positions, run_hash_figure(&figure), count);
        Track *track = &history->tracks.items[position];
        if (position == count) {
            intmap_put(arena, &positions, run_hash_figure(&figure), count++);
            *track = (Track){.id = stored.id, .figure = figure};
        } else {
            /* The newest run says how a figure is judged, and has the stable name. */
            VEC_PUSH(arena, &track->former_ids, is_renamed ? stored.id : track->id);
            if (!is_renamed) {
                track->id = stored.id;
                track->figure = figure;
            }
        }
        if (is_renamed)
            VEC_PUSH(arena, &track->former_names, stored.figure.name);
        track->may_have_parts |= is_renamed || may_cover_more(&figure);
    }
    history->tracks.len = count;
}
