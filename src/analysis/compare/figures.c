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

typedef struct FigureSlot {
    uint32_t hash;
    uint32_t number; /* One more than its position, or zero if the slot is free. */
} FigureSlot;

static uint32_t hash_of(const Figure *figure)
{
    return (uint32_t)hash_combine(figures_family_of(figure), hash_bytes(figure->name));
}

static bool are_alike(const Figure *a, const Figure *b)
{
    return a->kind == b->kind && bytes_equal(a->name, b->name) &&
           bytes_equal(a->measure, b->measure);
}

/* The figure's slot, or the free one where it belongs. Without `like`, always the latter. */
static FigureSlot *probe(const Figures *figures, const Figure *like, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        FigureSlot *slot = &figures->slots[at & (figures->slot_count - 1)];
        if (slot->number == 0 ||
            (like && slot->hash == hash && are_alike(&figures->list.items[slot->number - 1], like)))
            return slot;
    }
}

static void add_slots(Figures *figures)
{
    enum { FIRST_SLOT_COUNT = 16 };
    FigureSlot *old = figures->slots;
    size_t old_count = figures->slot_count, count = MAX_OF(old_count * 2, (size_t)FIRST_SLOT_COUNT);
    figures->slots = ARENA_ARRAY(figures->arena, FigureSlot, count);
    figures->slot_count = count;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].number)
            *probe(figures, NULL, old[i].hash) = old[i];
    arena_release(figures->arena, old, old_count * sizeof *old);
}

/* Neighbours mostly share their measure, and a self time and a total their name. */
static Bytes keep_text(Arena *arena, Bytes text, Bytes neighbours)
{
    return neighbours.ptr && bytes_equal(text, neighbours) ? neighbours : arena_copy(arena, text);
}

void figures_add(Figures *figures, Figure figure)
{
    if (figures->list.len * 8 >= figures->slot_count * 5)
        add_slots(figures);
    uint32_t hash = hash_of(&figure);
    FigureSlot *slot = probe(figures, &figure, hash);
    if (slot->number) {
        Figure *known = &figures->list.items[slot->number - 1];
        known->value += figure.value;
        known->samples += figure.samples;
        known->variance += figure.variance;
        return;
    }
    Figure last = figures->list.len ? VEC_LAST(&figures->list) : (Figure){0};
    figure.name = keep_text(figures->arena, figure.name, last.name);
    figure.measure = keep_text(figures->arena, figure.measure, last.measure);
    VEC_PUSH(figures->arena, &figures->list, figure);
    *slot = (FigureSlot){.hash = hash, .number = (uint32_t)figures->list.len};
    figures->has_kind[figure.kind] = true;
    figures_note_family(figures, &figure);
}

const Figure *figures_find(const Figures *figures, const Figure *like)
{
    uint32_t number = figures->slots ? probe(figures, like, hash_of(like))->number : 0;
    return number ? &figures->list.items[number - 1] : NULL;
}

double figures_value_if_absent(const Figures *figures, const Figure *like)
{
    return figures_absent_is_zero(like->kind) &&
                   intmap_find(&figures->families, figures_family_of(like))
               ? 0
               : NAN;
}

double figures_value(const Figures *figures, const Figure *like)
{
    const Figure *figure = figures_find(figures, like);
    return figure ? figure->value : figures_value_if_absent(figures, like);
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

double figures_open_time(const Figures *figures, const Figure *slice)
{
    Figure like = {.kind = FIGURE_SLICE_TOTAL, .name = slice->name};
    const Figure *open = figures->open_slices ? figures_find(figures->open_slices, &like) : NULL;
    return open ? open->value : 0;
}
