#include "analysis/compare/figures.h"

#include "base/clock.h"
#include "base/hash.h"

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

static uint64_t key_of(const Figure *figure)
{
    return hash_combine(hash_combine(figure->kind, hash_bytes(figure->measure)),
                        hash_bytes(figure->name));
}

void figures_add(Figures *figures, Figure figure)
{
    bool added;
    uint64_t *position = intmap_slot(figures->arena, &figures->positions, key_of(&figure), &added);
    if (!added) {
        figures->list.items[*position].value += figure.value;
        figures->list.items[*position].samples += figure.samples;
        return;
    }
    *position = figures->list.len;
    figure.name = arena_copy(figures->arena, figure.name);
    figure.measure = arena_copy(figures->arena, figure.measure);
    VEC_PUSH(figures->arena, &figures->list, figure);
    figures->has_kind[figure.kind] = true;
}

const Figure *figures_find(const Figures *figures, const Figure *like)
{
    const uint64_t *position = intmap_find(&figures->positions, key_of(like));
    return position ? &figures->list.items[*position] : NULL;
}

bool figures_rebase(Figures *figures, FigureBasis basis, Error *err)
{
    if (basis == PER_RUN)
        return true;
    double divisor = basis == PER_SECOND ? (double)figures->duration / NS_PER_SECOND
                                         : (double)figures->frame_count;
    if (divisor <= 0)
        return error_set(err, ERROR_UNSUPPORTED, "it has no %s to divide by\nUse --per run.",
                         basis == PER_SECOND ? "duration" : "frames");
    for (size_t i = 0; i < figures->list.len; i++)
        if (figures->list.items[i].is_sum)
            figures->list.items[i].value /= divisor;
    return true;
}
