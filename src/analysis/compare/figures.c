#include "analysis/compare/figures.h"

#include <math.h>

#include "base/clock.h"
#include "base/hash.h"
#include "codec/wildcard.h"

#define KIND_FACTS(constant, name, title, absent_is_zero) {name, title, absent_is_zero},

static const struct {
    const char *name, *title;
    bool absent_is_zero;
} kinds[] = {FIGURE_KINDS(KIND_FACTS)};

const char *figures_kind_name(FigureKind kind)
{
    return kinds[kind].name;
}

const char *figures_kind_title(FigureKind kind)
{
    return kinds[kind].title;
}

bool figures_absent_is_zero(FigureKind kind)
{
    return kinds[kind].absent_is_zero;
}

Figures *figures_new(Arena *arena)
{
    Figures *figures = ARENA_NEW(arena, Figures);
    figures->arena = arena;
    return figures;
}

uint64_t figures_family_of(const Figure *figure)
{
    return hash_combine(figure->kind, hash_bytes(figure->measure));
}

void figures_note_family(Figures *figures, const Figure *like)
{
    intmap_put(figures->arena, &figures->families, figures_family_of(like), 1);
}

static uint64_t key_of(const Figure *figure)
{
    return hash_combine(figures_family_of(figure), hash_bytes(figure->name));
}

void figures_add(Figures *figures, Figure figure)
{
    bool added;
    uint64_t *position = intmap_slot(figures->arena, &figures->positions, key_of(&figure), &added);
    if (!added) {
        figures->list.items[*position].value += figure.value;
        figures->list.items[*position].samples += figure.samples;
        figures->list.items[*position].variance += figure.variance;
        return;
    }
    *position = figures->list.len;
    figure.name = arena_copy(figures->arena, figure.name);
    figure.measure = arena_copy(figures->arena, figure.measure);
    VEC_PUSH(figures->arena, &figures->list, figure);
    figures->has_kind[figure.kind] = true;
    figures_note_family(figures, &figure);
}

const Figure *figures_find(const Figures *figures, const Figure *like)
{
    const uint64_t *position = intmap_find(&figures->positions, key_of(like));
    return position ? &figures->list.items[*position] : NULL;
}

double figures_value(const Figures *figures, const Figure *like)
{
    const Figure *figure = figures_find(figures, like);
    if (figure)
        return figure->value;
    return figures_absent_is_zero(like->kind) &&
                   intmap_find(&figures->families, figures_family_of(like))
               ? 0
               : NAN;
}

bool figures_name_matches(const char *kind, Bytes name, const char *pattern)
{
    Bytes whole = bytes_of(pattern), of_name = whole;
    Bytes of_kind = bytes_cut(&of_name, ':');
    /* Two colons belong to a C++ name. */
    bool has_kind = of_name.len > 0 && of_name.ptr[0] != ':';
    return wildcard_match(whole, name) ||
           (has_kind && wildcard_match(of_kind, bytes_of(kind)) && wildcard_match(of_name, name));
}

const char *figures_label(Arena *arena, const Figure *figure)
{
    if (!figures_absent_is_zero(figure->kind))
        return arena_cstring(arena, figure->kind == FIGURE_CPU && figure->measure.len
                                        ? figure->measure
                                        : figure->name);
    return arena_printf(arena, "%.*s (%s%s%.*s)", BYTES_ARG(figure->name),
                        figures_kind_name(figure->kind), figure->measure.len ? ", " : "",
                        BYTES_ARG(figure->measure));
}

double figures_divisor(const Figures *figures, FigureBasis basis)
{
    return basis == PER_RUN      ? 1
           : basis == PER_SECOND ? (double)figures->duration / NS_PER_SECOND
                                 : (double)figures->frame_count;
}

bool figures_rebase(Figures *figures, FigureBasis basis, Error *err)
{
    if (basis == PER_RUN)
        return true;
    double divisor = figures_divisor(figures, basis);
    if (divisor <= 0)
        return error_set(err, ERROR_UNSUPPORTED, "it has no %s to divide by\nUse --per run.",
                         basis == PER_SECOND ? "duration" : "frames");
    for (size_t i = 0; i < figures->list.len; i++)
        if (figures->list.items[i].is_sum)
            figures->list.items[i].value /= divisor;
    return true;
}
