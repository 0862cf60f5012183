#include "analysis/compare/power_figures.h"

#include "analysis/facts/app.h"
#include "analysis/facts/stable_names.h"
#include "analysis/power/energy.h"
#include "analysis/power/suspends.h"
#include "analysis/power/wakelocks.h"
#include "analysis/trace/evidence.h"
#include "analysis/trace/recorder_setup.h"

/* A drain of fewer steps of the battery's counter is mostly rounding. */
#define FEWEST_STEPS 4.5

static Figure sum_of(FigureKind kind, Bytes name, Unit unit, double value)
{
    return (Figure){.kind = kind, .name = name, .unit = unit, .value = value, .is_sum = true};
}

static void add_rails(Figures *figures, const Energy *energy)
{
    if (energy->rails.len)
        figures_add(figures, sum_of(FIGURE_ENERGY, BYTES("energy of all rails"), UNIT_JOULES,
                                    energy->joules));
    for (size_t i = 0; i < energy->rails.len; i++)
        figures_add(figures, sum_of(FIGURE_RAIL, energy->rails.items[i].name, UNIT_JOULES,
                                    energy->rails.items[i].joules));
}

static void add_drain(Figures *figures, const Energy *energy)
{
    for (size_t i = 0; i < energy->batteries.len; i++) {
        const Battery *battery = &energy->batteries.items[i];
        double steps = battery->drain_ah / battery->step_ah;
        if (!(steps >= FEWEST_STEPS))
            continue;
        Figure drain =
            sum_of(FIGURE_ENERGY, BYTES("battery drain"), UNIT_AMPERE_HOURS, battery->drain_ah);
        drain.variance = 1 / (6 * steps * steps); /* Of two readings, each rounded to a step. */
        figures_add(figures, drain);
    }
}

static void add_wakelocks(Figures *figures, Arena *scratch, const Model *model, const bool *in_app)
{
    const WakelockUses *uses = wakelocks_of(model);
    Out *buffer = out_to_memory(scratch);
    for (size_t i = 0; i < uses->len; i++) {
        const WakelockUse *use = &uses->items[i];
        Bytes name = stable_slice_name(use->longest->name, buffer);
        if (app_has_process(in_app, use->longest->upid))
            figures_add(figures, sum_of(FIGURE_WAKELOCK, name.len ? name : BYTES("[unnamed]"),
                                        UNIT_NS, (double)use->time));
    }
    /* Where they were recorded, none is a zero. Elsewhere it would pass a check by accident. */
    Evidence evidence = evidence_find(model);
    if (!in_app || !evidence.was_asked[EVIDENCE_WAKELOCKS] || !evidence.has[EVIDENCE_SCHEDULING])
        return;
    figures_note_family(figures, &(Figure){.kind = FIGURE_WAKELOCK});
    figures_add(figures,
                sum_of(FIGURE_ENERGY, BYTES("wakelocks held"), UNIT_NS,
                       (double)span_set_length(wakelocks_held_by(scratch, model, in_app))));
}

static void add_sleep(Figures *figures, const Model *model)
{
    const Suspends *suspends = suspends_of(model);
    if (suspends->all.len == 0 && !recorder_setup_has_word(model, BYTES("power/suspend_resume")))
        return;
    /* Most configs ask for those events, but few traces are about power. */
    if (suspends->all.len == 0 && !figures->has_kind[FIGURE_ENERGY])
        return;
    figures_add(figures, sum_of(FIGURE_SLEEP, BYTES("time awake"), UNIT_NS,
                                (double)figures->duration - (double)suspends->asleep));
    Figure wakeups = sum_of(FIGURE_SLEEP, BYTES("wake-ups"), UNIT_COUNT, (double)suspends->all.len);
    wakeups.samples = wakeups.value;
    figures_add(figures, wakeups);
}

void power_figures_add(Figures *figures, Arena *scratch, const Model *model, const bool *in_app)
{
    const Energy *energy = energy_of(model);
    add_rails(figures, energy);
    add_drain(figures, energy);
    add_wakelocks(figures, scratch, model, in_app);
    add_sleep(figures, model);
}
