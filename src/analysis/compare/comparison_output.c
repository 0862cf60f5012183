/* A comparison for people and for programs. */
#include <math.h>

#include "analysis/compare/comparison_parts.h"
#include "analysis/compare/headlines.h"

#define TELLING_SHARE 0.2

enum { MOST_EXPLAINING = 5 };

const char *comparison_verdict_name(Verdict verdict)
{
    static const char *const NAMES[VERDICT_COUNT] = {
        [VERDICT_WORSE] = "worse",          [VERDICT_BETTER] = "better",
        [VERDICT_UNCHANGED] = "unchanged",  [VERDICT_UNSURE] = "too little data",
        [VERDICT_MOVED] = "moved",          [VERDICT_CHANGED] = "changed",
        [VERDICT_INCOMPLETE] = "incomplete"};
    return NAMES[verdict];
}

static const char *per_suffix(const Comparison *comparison, const Figure *figure)
{
    static const char *const SUFFIXES[] = {
        [PER_RUN] = "", [PER_SECOND] = " a second", [PER_FRAME] = " a frame"};
    return SUFFIXES[figure->is_sum ? comparison->basis : PER_RUN];
}

static const char *signed_amount(Arena *arena, Unit unit, double value)
{
    return arena_printf(arena, "%s%s", value > 0 ? "+" : "", units_format(unit, value).text);
}

/* NULL if it is zero on both sides. */
static const char *relative_text(Arena *arena, const Change *change)
{
    double difference = change_difference(change);
    if (change->before <= 0)
        return difference > 0 ? "new" : NULL;
    double percent = round(difference / change->before * 100);
    return percent == 0 ? "0%" : arena_printf(arena, "%+.0f%%", percent);
}

static const char *describe(Arena *arena, const Comparison *comparison, const Change *change)
{
    Unit unit = change->figure->unit;
    return arena_printf(arena, "%s %s from %s to %s%s (%s)", figures_label(arena, change->figure),
                        change_difference(change) > 0 ? "rose" : "fell",
                        units_format(unit, change->before).text,
                        units_format(unit, change->after).text,
                        per_suffix(comparison, change->figure), relative_text(arena, change));
}

/* The first gated figure with this verdict, or NULL. Of the unsure, the one that looks worst. */
static const Change *leading(const Comparison *comparison, Verdict verdict)
{
    const Change *best = NULL;
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        if (!change->is_gated || change->verdict != verdict)
            continue;
        if (verdict != VERDICT_UNSURE)
            return change;
        if (change_harm(change) > fmax(change->floor, change->before * comparison->threshold) &&
            (!best || change_harm(change) * best->before > change_harm(best) * change->before))
            best = change;
    }
    return best;
}

const char *comparison_summary(Arena *arena, const Comparison *comparison)
{
    const Change *first = leading(comparison, comparison->verdict);
    switch (comparison->verdict) {
    case VERDICT_WORSE:
        return arena_printf(arena, "Worse: %s", describe(arena, comparison, first));
    case VERDICT_BETTER:
        return arena_printf(arena, "Better: %s", describe(arena, comparison, first));
    case VERDICT_INCOMPLETE:
        return "Incomplete: not everything that matters could be compared";
    case VERDICT_UNSURE:
        return first ? arena_printf(arena, "Too little data: %s, which may be noise",
                                    describe(arena, comparison, first))
                     : "Too little data: no gated figure is shown to be worse or better";
    default:
        return comparison->before.len + comparison->after.len == 2 ? "Unchanged in these two runs"
                                                                   : "Unchanged";
    }
}

static Value known(double value)
{
    return isfinite(value) ? value_real(value) : value_null();
}

static Value mean_frames(Runs runs)
{
    double count = runs_means(runs, PER_RUN).frame_count;
    return count > 0 ? value_real(count) : value_null();
}

static void add_totals(const Comparison *comparison, Section *section)
{
    static const char *const bases[] = {"run", "second", "frame"};
    static const char *const counts[] = {
        [VERDICT_WORSE] = "worse",         [VERDICT_BETTER] = "better",
        [VERDICT_UNCHANGED] = "unchanged", [VERDICT_UNSURE] = "too_little_data",
        [VERDICT_MOVED] = "moved",         [VERDICT_CHANGED] = "changed"};
    document_fact(section, (RowColumn){"runs_before", "Runs before"},
                  value_int((int64_t)comparison->before.len));
    document_fact(section, (RowColumn){"runs_after", "Runs after"},
                  value_int((int64_t)comparison->after.len));
    document_fact(section, (RowColumn){"app", "App"}, value_string(comparison->app));
    app_add_facts(&comparison->choice, section);
    document_fact(section, (RowColumn){"frames_before", "Frames a run before", UNIT_COUNT},
                  mean_frames(comparison->before));
    document_fact(section, (RowColumn){"frames_after", "Frames a run after", UNIT_COUNT},
                  mean_frames(comparison->after));
    document_fact(section, (RowColumn){"per", "Sums are per"},
                  value_string(bases[comparison->basis]));
    document_fact(section, (RowColumn){"threshold", "", UNIT_SHARE},
                  value_real(comparison->threshold));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        document_fact(section, (RowColumn){counts[i], "", UNIT_COUNT},
                      value_int((int64_t)comparison->verdict_counts[i]));
    for (size_t i = 0; i < comparison->notes.len; i++)
        document_note(section, "%s", comparison->notes.items[i]);
}

/* With UNIT_NONE, its rows may differ in unit. */
static Sheet *begin_table(Section *section, const char *key, const char *title, Unit unit)
{
    const RowColumn columns[] = {{"before", "Before", unit},
                                 {"after", "After", unit},
                                 {"change", "Change"},
                                 {"relative", "%"},
                                 {"interval", "95% interval"},
                                 {"verdict", "Verdict"},
                                 {"name", "Name"}};
    return document_table(section, key, title, columns, COUNT_OF(columns));
}

static void add_shown_row(Arena *arena, Sheet *sheet, const Change *change, bool is_mixed)
{
    Unit unit = change->figure->unit;
    UnitText before = units_format(unit, change->before), after = units_format(unit, change->after);
    const char *interval =
        isnan(change->low)
            ? NULL
            : arena_printf(arena, "%s to %s", signed_amount(arena, unit, change->low),
                           signed_amount(arena, unit, change->high));
    document_row(sheet,
                 (Value[]){is_mixed ? value_string(before.text) : value_real(change->before),
                           is_mixed ? value_string(after.text) : value_real(change->after),
                           value_string(signed_amount(arena, unit, change_difference(change))),
                           value_string(relative_text(arena, change)), value_string(interval),
                           value_string(comparison_verdict_name(change->verdict)),
                           is_mixed ? value_string(figures_label(arena, change->figure))
                                    : value_text(change->figure->name)});
}

/* Once the whole has changed, a part that makes up much of that is worth naming without proof. */
static bool explains(const Change *whole, const Change *part)
{
    return headline_is_explained_by(whole->figure, part->figure) &&
           (part->verdict == whole->verdict ||
            (part->verdict == VERDICT_UNSURE && part->figure->is_sum == whole->figure->is_sum &&
             change_difference(part) / change_difference(whole) >= TELLING_SHARE));
}

/* The parts that changed most in the direction of the figure that the verdict names. */
static void add_explaining(Arena *arena, const Comparison *comparison, Section *section)
{
    const Change *whole = leading(comparison, comparison->verdict);
    if (!whole || (comparison->verdict != VERDICT_WORSE && comparison->verdict != VERDICT_BETTER))
        return;
    Sheet *sheet = NULL;
    size_t count = 0;
    const Figure *first = NULL;
    for (size_t i = 0; i < comparison->changes.len && count < MOST_EXPLAINING; i++) {
        const Change *part = &comparison->changes.items[i];
        if (!explains(whole, part) || (first && first->kind != part->figure->kind))
            continue;
        first = first ? first : part->figure;
        sheet = sheet
                    ? sheet
                    : begin_table(section, "explaining",
                                  arena_printf(arena, "Largest %s (%s)",
                                               whole->verdict == VERDICT_WORSE ? "rises" : "falls",
                                               figures_kind_title(first->kind)),
                                  first->unit);
        add_shown_row(arena, sheet, part, false);
        count++;
    }
}

static void add_verdict(Arena *arena, const Comparison *comparison, Document *document, size_t most)
{
    Section *section = document_section(document, "verdict", comparison_summary(arena, comparison));
    document_fact(section, (RowColumn){"verdict", ""},
                  value_string(comparison_verdict_name(comparison->verdict)));
    for (size_t i = 0; i < comparison->problems.len; i++)
        document_note(section, "%s", comparison->problems.items[i]);
    const Change *unsure = leading(comparison, VERDICT_UNSURE);
    if (unsure && comparison->verdict == VERDICT_BETTER)
        document_note(section, "But %s, which may be noise.", describe(arena, comparison, unsure));

    Sheet *sheet = begin_table(section, "gated", NULL, UNIT_NONE);
    size_t watched = 0, left_out = 0;
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        if (!change->is_gated)
            continue;
        if (headline_is(change->figure) || change->verdict == VERDICT_WORSE || watched++ < most)
            add_shown_row(arena, sheet, change, true);
        else
            left_out++;
    }
    if (left_out)
        document_note(section, "%zu more watched figures are not worse; --top shows more.",
                      left_out);
    add_explaining(arena, comparison, section);
}

static void add_moves(Arena *arena, const Comparison *comparison, Document *document, size_t most)
{
    static const RowColumn columns[] = {{"amount", "Amount"}, {"name", "What"}, {"to", "Went"}};
    Section *section = document_section(document, "moves", "Moved or renamed");
    Sheet *sheet = document_table(section, "moves", NULL, columns, COUNT_OF(columns));
    const Move *moves = comparison->moves.items;
    for (size_t i = 0, of_kind = 0; i < comparison->moves.len; i++) {
        of_kind = i > 0 && moves[i].from->kind == moves[i - 1].from->kind ? of_kind + 1 : 0;
        if (of_kind >= most)
            continue;
        const char *now =
            moves[i].to ? arena_printf(arena, "probably to %.*s", BYTES_ARG(moves[i].to->name))
                        : moves[i].where;
        document_row(
            sheet, (Value[]){value_string(units_format(moves[i].from->unit, moves[i].amount).text),
                             value_string(figures_label(arena, moves[i].from)), value_string(now)});
    }
}

static bool has_moved_much(const Change *change)
{
    return change->verdict != VERDICT_UNCHANGED && change->verdict != VERDICT_UNSURE;
}

/* Rows with a verdict of change come before larger ones without, so that none is crowded out. */
static void add_table(Arena *arena, Document *document, const Change *changes, size_t count,
                      size_t most)
{
    const Figure *first = changes[0].figure;
    Section *section =
        document_section(document, figures_kind_name(first->kind), figures_kind_title(first->kind));
    document_fold(section);
    const char *measure = first->measure.len ? (const char *)first->measure.ptr : NULL;
    Sheet *sheet =
        begin_table(section, measure ? measure : units_name(first->unit), measure, first->unit);

    size_t changed = 0;
    for (size_t i = 0; i < count; i++)
        changed += has_moved_much(&changes[i]);
    size_t room_for_changed = most, room_for_others = most - MIN_OF(changed, most);
    for (size_t i = 0; i < count; i++) {
        size_t *room = has_moved_much(&changes[i]) ? &room_for_changed : &room_for_others;
        if (*room == 0 || (changes[i].is_gated && headline_is(changes[i].figure)))
            continue;
        --*room;
        add_shown_row(arena, sheet, &changes[i], false);
    }
}

static bool share_a_table(const Figure *a, const Figure *b)
{
    return a->kind == b->kind && a->unit == b->unit && bytes_equal(a->measure, b->measure);
}

Document *comparison_document(Arena *arena, const Comparison *comparison, size_t most)
{
    Document *document = document_new(arena);
    add_verdict(arena, comparison, document, most);
    add_moves(arena, comparison, document, most);
    add_totals(comparison, document_section(document, "comparison", "Comparison"));
    const Change *changes = comparison->changes.items;
    for (size_t first = 0, end = 0; first < comparison->changes.len; first = end) {
        while (end < comparison->changes.len &&
               share_a_table(changes[first].figure, changes[end].figure))
            end++;
        add_table(arena, document, changes + first, end - first, most);
    }
    return document;
}

static Value measure_of(const Figure *figure)
{
    return figure->measure.len ? value_text(figure->measure) : value_null();
}

static void add_for_programs(Arena *arena, const Comparison *comparison, Section *section)
{
    static const RowColumn columns[] = {{"kind"}, {"measure"}, {"name"},  {"unit"},
                                        {"to"},   {"where"},   {"amount"}};
    document_fact(section, (RowColumn){"verdict"},
                  value_string(comparison_verdict_name(comparison->verdict)));
    document_fact(section, (RowColumn){"summary"},
                  value_string(comparison_summary(arena, comparison)));
    add_totals(comparison, section);
    Sheet *sheet = document_table(section, "problems", NULL, &(RowColumn){"text"}, 1);
    for (size_t i = 0; i < comparison->problems.len; i++)
        document_row(sheet, (Value[]){value_string(comparison->problems.items[i])});
    sheet = document_table(section, "moves", NULL, columns, COUNT_OF(columns));
    for (size_t i = 0; i < comparison->moves.len; i++) {
        const Move *move = &comparison->moves.items[i];
        document_row(sheet, (Value[]){value_string(figures_kind_name(move->from->kind)),
                                      measure_of(move->from), value_text(move->from->name),
                                      value_string(units_name(move->from->unit)),
                                      move->to ? value_text(move->to->name) : value_null(),
                                      value_string(move->where), value_real(move->amount)});
    }
}

void comparison_write_rows(Arena *arena, const Comparison *comparison, Out *out, OutputStyle style)
{
    static const RowColumn columns[] = {
        {"kind"},     {"measure"}, {"name"}, {"unit"},    {"before"},  {"after"}, {"change"},
        {"relative"}, {"low"},     {"high"}, {"q_value"}, {"verdict"}, {"gated"}, {"floor"}};
    Document *document = document_new(arena);
    Section *section = document_section(document, "comparison", "Comparison");
    add_for_programs(arena, comparison, section);
    Sheet *sheet = document_table(section, "changes", NULL, columns, COUNT_OF(columns));
    RowWriter *rows = style.format == OUTPUT_CSV
                          ? rows_begin(arena, out, style, columns, COUNT_OF(columns))
                          : NULL;

    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        const Figure *figure = change->figure;
        double difference = change_difference(change);
        const Value values[] = {value_string(figures_kind_name(figure->kind)),
                                measure_of(figure),
                                value_text(figure->name),
                                value_string(units_name(figure->unit)),
                                known(change->before),
                                known(change->after),
                                known(difference),
                                value_share(difference, change->before),
                                known(change->low),
                                known(change->high),
                                known(change->q_value),
                                value_string(comparison_verdict_name(change->verdict)),
                                value_bool(change->is_gated),
                                change->is_gated ? known(change->floor) : value_null()};
        if (rows)
            rows_add(rows, values);
        else
            document_row(sheet, values);
    }
    if (rows)
        rows_end(rows);
    else
        document_write(document, out, style);
}
