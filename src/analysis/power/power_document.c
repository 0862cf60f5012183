#include "analysis/power/power_document.h"

#include <math.h>

#include "analysis/facts/app.h"
#include "analysis/facts/identity.h"
#include "analysis/math/ranking.h"
#include "analysis/power/energy.h"
#include "analysis/power/suspends.h"
#include "analysis/power/wakelocks.h"

static Value known(double value)
{
    return isnan(value) ? value_null() : value_real(value);
}

static void add_rails(Arena *scratch, const Energy *energy, size_t rows, Section *section)
{
    static const RowColumn columns[] = {{"energy_j", "Energy", UNIT_JOULES},
                                        {"power_w", "Power", UNIT_WATTS},
                                        {"share", "Share", UNIT_SHARE},
                                        {"rail", ""},
                                        {"part_of", ""},
                                        {"label", "Rail"}};
    if (energy->rails.len == 0)
        return;
    document_fact(section, (RowColumn){"rails", "Rails", UNIT_COUNT},
                  value_int((int64_t)energy->rails.len));
    document_fact(section, (RowColumn){"energy_j", "Their energy", UNIT_JOULES},
                  value_real(energy->joules));
    document_fact(section, (RowColumn){"power_w", "Their mean power", UNIT_WATTS},
                  value_real(energy->watts));
    Sheet *sheet = document_table(section, "by_rail", "By rail", columns, COUNT_OF(columns));
    int64_t gaps = 0;
    for (size_t i = 0; i < energy->rails.len; i++) {
        const Rail *rail = &energy->rails.items[i];
        gaps = MAX_OF(gaps, rail->gaps);
        if (i >= rows)
            continue;
        Bytes label = rail->part_of.ptr
                          ? bytes_of(arena_printf(scratch, "%.*s (counted in %.*s)",
                                                  BYTES_ARG(rail->name), BYTES_ARG(rail->part_of)))
                          : rail->name;
        document_row(sheet,
                     (Value[]){value_real(rail->joules), value_real(rail->watts),
                               value_share(rail->joules, energy->joules), value_text(rail->name),
                               value_text(rail->part_of), value_text(label)});
    }
    if (gaps)
        document_note(section, "A rail's counter was reset. Up to %s counts at its mean power.",
                      units_format(UNIT_NS, (double)gaps).text);
}

static void add_batteries(const Energy *energy, Section *section)
{
    const RowColumn columns[] = {{"state", "State"},
                                 {"first_level", "From", UNIT_SHARE},
                                 {"last_level", "To", UNIT_SHARE},
                                 {"drain_ah", "Drain", UNIT_AMPERE_HOURS},
                                 {"step_ah", "Counter's step", UNIT_AMPERE_HOURS},
                                 {"energy_j", "Energy", UNIT_JOULES},
                                 {"power_w", "Power", UNIT_WATTS},
                                 {"name", energy->batteries.len > 1 ? "Name" : ""}};
    Sheet *sheet = document_table(section, "batteries", "Battery", columns, COUNT_OF(columns));
    bool was_charging = false, has_drain = false;
    for (size_t i = 0; i < energy->batteries.len; i++) {
        const Battery *battery = &energy->batteries.items[i];
        was_charging |= battery->state == BATTERY_CHARGING;
        has_drain |= !isnan(battery->drain_ah);
        document_row(sheet, (Value[]){value_string(energy_battery_state_name(battery->state)),
                                      known(battery->first_level), known(battery->last_level),
                                      known(battery->drain_ah), known(battery->step_ah),
                                      known(battery->joules), known(battery->watts),
                                      value_text(battery->name)});
    }
    if (was_charging)
        document_note(section, "The device was on a charger, so the battery shows no drain.%s",
                      energy->rails.len ? " The rails are not affected." : " Record it unplugged.");
    else if (energy->batteries.len && !has_drain)
        document_note(section, "The battery's count of its charge did not fall steadily, so the "
                               "drain is unknown. Record for longer, and unplugged.");
}

static void add_suspends(Arena *scratch, const Model *model, size_t rows, Section *section)
{
    static const RowColumn columns[] = {{"count", "Count", UNIT_COUNT}, {"reason", "Reason"}};
    const Suspends *suspends = suspends_of(model);
    if (suspends->all.len == 0)
        return;
    document_fact(section, (RowColumn){"suspended_ns", "Suspended", UNIT_NS},
                  value_int(suspends->asleep));
    document_fact(section, (RowColumn){"suspended_share", "  of the recording", UNIT_SHARE},
                  value_share((double)suspends->asleep, (double)span_length(notes_bounds(model))));
    document_fact(section, (RowColumn){"wakeups", "Wake-ups", UNIT_COUNT},
                  value_int((int64_t)suspends->all.len));

    size_t limit = strpool_id_limit(suspends->strings);
    int64_t *counts = ARENA_ARRAY(scratch, int64_t, limit + 1);
    for (size_t i = 0; i < suspends->all.len; i++)
        counts[suspends->all.items[i].reason.index] += suspends->all.items[i].reason.index != 0;
    Ranking top = ranking_top(scratch, counts, limit, rows);
    Sheet *sheet =
        document_table(section, "by_wakeup_reason", "Wake-ups", columns, COUNT_OF(columns));
    for (size_t i = 0; i < top.len; i++)
        document_row(
            sheet, (Value[]){value_int(top.items[i].amount),
                             value_text(strpool_get(suspends->strings, (StrId){top.items[i].id}))});
}

static Value holder_of(Arena *scratch, const Model *model, const Wakelock *hold)
{
    if (hold->upid != NO_ROW)
        return value_string(identity_describe_process(scratch, model, hold->upid));
    if (hold->uid != CELL_NULL)
        return value_string(arena_printf(scratch, "uid %lld", (long long)hold->uid));
    return value_string(hold->source == WAKELOCK_KERNEL ? "the kernel" : NULL);
}

static void add_wakelocks(Arena *scratch, const Model *model, const bool *in_app, size_t rows,
                          Section *section)
{
    static const RowColumn columns[] = {{"held_ns", "Held", UNIT_NS},
                                        {"count", "Count", UNIT_COUNT},
                                        {"longest_ns", "Longest", UNIT_NS},
                                        {"is_open", "Still held"},
                                        {"name", "Name"},
                                        {"holder", "Holder"}};
    const WakelockUses *uses = wakelocks_of(model);
    Sheet *sheet = document_table(section, "wakelocks", "Wakelocks", columns, COUNT_OF(columns));
    for (size_t i = 0, shown = 0; i < uses->len && shown < rows; i++) {
        const WakelockUse *use = &uses->items[i];
        if (!app_has_process(in_app, use->longest->upid))
            continue;
        shown++;
        document_row(sheet, (Value[]){value_int(use->time), value_int(use->count),
                                      value_int(span_length(use->longest->span)),
                                      value_bool(use->is_open), value_text(use->longest->name),
                                      holder_of(scratch, model, use->longest)});
    }
}

void power_document_add(Arena *scratch, const Model *model, const bool *in_app, size_t rows,
                        Document *document)
{
    const Energy *energy = energy_of(model);
    Section *section = document_section(document, "power", "Power");
    add_rails(scratch, energy, rows, section);
    add_batteries(energy, section);
    if (in_app && (energy->rails.len || energy->batteries.len))
        document_note(section, "The meters measure the whole device, and not only the app.");
    add_suspends(scratch, model, rows, section);
    add_wakelocks(scratch, model, in_app, rows, section);
}
