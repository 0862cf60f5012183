#include "analysis/explain/describe.h"

#include <inttypes.h>

#include "analysis/android/contention.h"
#include "analysis/explain/advice.h"
#include "analysis/facts/cores.h"
#include "analysis/facts/identity.h"
#include "analysis/math/ranking.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"
#include "symbols/demangle.h"

enum {
    MOST_CULPRITS = 4,
    MOST_FUNCTIONS = 5,
    CULPRIT_FROM_PERCENT = 5,   /* Of the largest cause. A cause's first culprit is always named. */
    FOLLOWED_FROM_PERCENT = 10, /* Of a wait, for what the other thread did to be told. */
};

typedef struct {
    const Explainer *explainer;
    const Budget *budget;
    uint32_t *largest_child; /* By item; zero for none, since item 0 is nobody's child. */
    Out *text;
} Writer;

static bool is_at_least(int64_t part, int percent, int64_t whole)
{
    return (double)part * 100 >= (double)whole * percent;
}

static const char *thread_label(const Writer *writer, Utid utid)
{
    return identity_describe_thread(writer->budget->arena, writer->explainer->model, utid,
                                    writer->explainer->upid);
}

/* "AIDL::java::IActivityManager::getTasks::server" is "IActivityManager::getTasks". */
static Bytes short_method(Bytes name)
{
    name = bytes_take(name, name.len - strlen("::server"));
    if (bytes_eat(&name, "AIDL::"))
        name = bytes_skip(name, bytes_find(name, BYTES("::")) + strlen("::"));
    bytes_eat(&name, "HIDL::");
    return name;
}

static void write_binder(const Writer *writer, const Charge *charge)
{
    const Model *model = writer->explainer->model;
    out_text(writer->text, "calling ");
    if (charge->detail.index)
        out_printf(writer->text, "%.*s of ",
                   BYTES_ARG(short_method(model_text(model, charge->detail))));
    out_text(writer->text, identity_describe_process(writer->budget->arena, model, charge->peer));
}

static void write_lock(const Writer *writer, const Charge *charge)
{
    Out *text = writer->text;
    Contention lock;
    if (!contention_parse(model_text(writer->explainer->model, charge->lock), &lock)) {
        out_printf(text, "waiting for %s", thread_label(writer, charge->other));
        return;
    }
    if (lock.is_monitor)
        out_printf(text, "waiting at %.*s for a monitor", BYTES_ARG(lock.blocked_method.name));
    else
        out_printf(text, "waiting for %.*s", BYTES_ARG(lock.lock));
    if (charge->other != NO_ROW)
        out_printf(text, " held by %s%s", thread_label(writer, charge->other),
                   charge->has_others ? " and others" : "");
    if (lock.owner_method.name.len &&
        !bytes_equal(lock.owner_method.name, lock.blocked_method.name))
        out_printf(text, " at %.*s", BYTES_ARG(lock.owner_method.name));
}

static void write_cpu_wait(const Writer *writer, const Charge *charge)
{
    if (charge->other == NO_ROW)
        out_text(writer->text, "waiting for a CPU");
    else if (thread_is_idle(writer->explainer->model, charge->other))
        out_text(writer->text, "waiting for an idle CPU to wake");
    else
        out_printf(writer->text, "waiting for a CPU behind %s%s, priority %" PRId64,
                   thread_label(writer, charge->other),
                   charge->has_others ? " and others like it" : "", charge->number);
}

static void write_slow_core(const Writer *writer, const Charge *charge)
{
    static const char *const phrases[SLOWNESS_COUNT] = {
        [SLOW_LITTLE_CORE] = "smaller than the thread usually gets, at",
        [SLOW_RAMP] = "not yet up to speed at",
        [SLOW_THERMAL] = "throttled for heat to",
        [SLOW_CAPPED] = "capped at",
    };
    const Cores *cores = cores_of(writer->explainer->model);
    const char *class = cores_class_name(cores->items[charge->peer].class);
    out_printf(writer->text, "on %s%sCPU %u, %s %.2f GHz", class ? class : "", class ? " " : "",
               charge->peer, phrases[charge->slowness], (double)charge->number / 1e6);
}

static const char *plain_activity(Cause cause)
{
    static const char *const activities[CAUSE_COUNT] = {
        [CAUSE_SHADERS] = "compiling shaders",
        [CAUSE_CLASS_LOADING] = "loading classes",
        [CAUSE_GC] = "held up by the garbage collector",
        [CAUSE_IO] = "waiting for I/O",
        [CAUSE_MEMORY] = "reclaiming memory",
        [CAUSE_KERNEL] = "blocked in the kernel",
        [CAUSE_SLEEP] = "sleeping",
        [CAUSE_GPU] = "waiting for the GPU",
        [CAUSE_BACK_PRESSURE] = "waiting for a free buffer",
        [CAUSE_VSYNC] = "idle until the vsync signal came",
        [CAUSE_COMPOSITOR] = "finished, and waiting to be shown",
        [CAUSE_EXPIRED_VSYNC] = "counted as late only because its vsync id was too old",
        [CAUSE_BEFORE_PROCESS] = "waiting for the system to start the process",
        [CAUSE_INPUT_DISPATCH] = "idle until the event arrived",
        [CAUSE_WAKELOCK] = "keeping the device awake",
        [CAUSE_UNEXPLAINED] = "in nothing that the trace shows",
    };
    return activities[cause] ? activities[cause] : "running";
}

/* A phrase that can follow "it was". */
static void write_activity(const Writer *writer, const Charge *charge, RowList *examples)
{
    Out *text = writer->text;
    if (charge->cause == CAUSE_BINDER)
        write_binder(writer, charge);
    else if (charge->cause == CAUSE_LOCK || charge->cause == CAUSE_OTHER_PROCESS)
        write_lock(writer, charge);
    else if (charge->cause == CAUSE_CPU_WAIT)
        write_cpu_wait(writer, charge);
    else if (charge->cause == CAUSE_SLOW_CORE)
        write_slow_core(writer, charge);
    else
        out_text(text, plain_activity(charge->cause));

    if (charge->detail.index && charge->cause != CAUSE_BINDER)
        out_printf(text, " at %s", model_cstring(writer->explainer->model, charge->detail));
    if (!charge->slice.index)
        return;
    out_printf(text, "%s in %.*s",
               charge->other == NO_ROW || charge->cause == CAUSE_KERNEL ? "" : ",",
               BYTES_ARG(accountant_slice_name(writer->explainer->accountant, charge->slice)));
    VEC_PUSH(writer->explainer->arena, examples, charge->example);
    if (!charge->inner.index)
        return;
    out_printf(text, " (%.*s)",
               BYTES_ARG(accountant_slice_name(writer->explainer->accountant, charge->inner)));
    VEC_PUSH(writer->explainer->arena, examples, charge->inner_example);
}

static Culprit describe_item(const Writer *writer, uint32_t id)
{
    const BudgetItem *items = writer->budget->items.items, *item = &items[id];
    writer->text->len = 0;
    RowList examples = {0};
    write_activity(writer, &item->charge, &examples);
    /* A chain of waits is told by its two ends. */
    uint32_t last = 0, length = 1;
    for (uint32_t child = writer->largest_child[id];
         child && is_at_least(items[child].dur, FOLLOWED_FROM_PERCENT, item->dur);
         child = writer->largest_child[child], length++)
        last = child;
    if (last) {
        out_text(writer->text, "; ");
        if (length > 2)
            out_printf(writer->text, "at the end of a chain of %u threads, ", length);
        const char *who = thread_label(writer, items[last].charge.thread);
        if (length == 2 && item->charge.cause != CAUSE_KERNEL)
            who = item->charge.cause == CAUSE_BINDER ? "the server"
                  : item->charge.has_others          ? "they"
                                                     : "that thread";
        out_printf(writer->text, "%s spent %s ", who,
                   units_format(UNIT_NS, (double)items[last].dur).text);
        write_activity(writer, &items[last].charge, &examples);
    }
    return (Culprit){.dur = item->dur,
                     .ts = item->longest.start,
                     .utid = item->charge.thread,
                     .slice =
                         accountant_slice_name(writer->explainer->accountant, item->charge.slice),
                     .text = arena_cstring(writer->explainer->arena, out_contents(writer->text)),
                     .examples = examples};
}

/* A wait outlasts the owner that its slice names, which may then queue for the same lock. */
static bool is_worth_following(const Charge *wait, const Charge *activity)
{
    bool queues_too =
        wait->lock.index && activity->lock.index && str_same(wait->slice, activity->slice);
    return !queues_too && activity->cause != CAUSE_UNEXPLAINED;
}

/* Returns the top items, longest first. */
static Ranking arrange_items(const Writer *writer)
{
    const BudgetItem *items = writer->budget->items.items;
    Ranking top_items = {0};
    for (uint32_t id = 0; id < writer->budget->items.len; id++) {
        uint32_t parent = items[id].parent;
        if (parent == BUDGET_TOP)
            VEC_PUSH(writer->budget->arena, &top_items, (Ranked){id, items[id].dur});
        else if (is_worth_following(&items[parent].charge, &items[id].charge) &&
                 (!writer->largest_child[parent] ||
                  items[id].dur > items[writer->largest_child[parent]].dur))
            writer->largest_child[parent] = id;
    }
    ranking_sort(&top_items);
    return top_items;
}

BudgetLines describe_budget(const Explainer *explainer, const Budget *budget,
                            const int64_t usual[CAUSE_COUNT], int64_t count)
{
    const BudgetItem *items = budget->items.items;
    Writer writer = {explainer, budget, ARENA_ARRAY(budget->arena, uint32_t, budget->items.len),
                     out_to_memory(budget->arena)};
    Ranking top_items = arrange_items(&writer);

    BudgetLines lines = {0};
    Ranking causes = ranking_top(budget->arena, budget->by_cause, CAUSE_COUNT, CAUSE_COUNT);
    for (size_t i = 0; i < causes.len; i++) {
        BudgetLine line = {(Cause)causes.items[i].id, causes.items[i].amount, CELL_NULL};
        if (usual)
            line.excess =
                wrapping_sub(line.dur, (int64_t)((uint64_t)usual[line.cause] * (uint64_t)count));
        for (size_t k = 0; k < top_items.len && line.culprits.len < MOST_CULPRITS; k++) {
            Ranked item = top_items.items[k];
            if (line.culprits.len &&
                !is_at_least(item.amount, CULPRIT_FROM_PERCENT, causes.items[0].amount))
                break;
            if (items[item.id].charge.cause == line.cause)
                VEC_PUSH(explainer->arena, &line.culprits, describe_item(&writer, item.id));
        }
        VEC_PUSH(explainer->arena, &lines, line);
    }
    return lines;
}

static Portions describe_functions(const Explainer *explainer, const Budget *budget)
{
    const Model *model = explainer->model;
    Arena *scratch = budget->arena;
    IntMap by_name = {0};
    IntMapEntry entry;
    for (size_t at = 0; intmap_next(&budget->samples_by_frame, &at, &entry);) {
        FrameRow frame = stack_profile_frame_row(model, (RowId)entry.key);
        StrId name = frame.deobfuscated_name.index ? frame.deobfuscated_name
                     : model_text(model, frame.name).len
                         ? frame.name
                         : stack_profile_mapping_name(model, frame.mapping);
        *intmap_slot(scratch, &by_name, name.index, NULL) += entry.value;
    }
    Ranking names = {0};
    for (size_t at = 0; intmap_next(&by_name, &at, &entry);)
        VEC_PUSH(scratch, &names, (Ranked){(uint32_t)entry.key, (int64_t)entry.value});
    ranking_sort(&names);

    Portions functions = {0};
    Demangler *demangler = demangler_new(scratch);
    for (size_t i = 0; i < MIN_OF(names.len, (size_t)MOST_FUNCTIONS); i++) {
        Bytes name = demangle(demangler, model_text(model, (StrId){names.items[i].id}));
        VEC_PUSH(
            explainer->arena, &functions,
            (Portion){arena_cstring(explainer->arena, name), names.items[i].amount, CAUSE_WORK});
    }
    return functions;
}

Finding describe_finding(const Explainer *explainer, FindingKind kind, Cause cause,
                         const Budget *budget)
{
    return (Finding){.kind = kind,
                     .cause = cause,
                     .count = 1,
                     .total = budget->total,
                     .is_inferred = budget->inferred > budget->total / 2,
                     .budget = describe_budget(explainer, budget, NULL, 1),
                     .functions = describe_functions(explainer, budget),
                     .next_step = advice_for(budget, cause)};
}

const char *describe_examples(const Explainer *explainer, const Finding *finding,
                              const char *select)
{
    Out *ids = out_to_memory(explainer->arena);
    IntMap listed = {0};
    for (size_t i = 0; i < finding->budget.len; i++) {
        const BudgetLine *line = &finding->budget.items[i];
        for (size_t k = 0; k < line->culprits.len; k++) {
            RowList examples = line->culprits.items[k].examples;
            for (size_t e = 0; e < examples.len; e++) {
                bool is_new;
                intmap_slot(explainer->arena, &listed, examples.items[e], &is_new);
                if (is_new)
                    out_printf(ids, "%s%u", ids->len ? ", " : "", examples.items[e]);
            }
        }
    }
    return ids->len ? arena_printf(explainer->arena, " UNION %s WHERE id IN (%s)", select,
                                   out_cstring(ids))
                    : "";
}

const char *describe_thread_evidence(const Explainer *explainer, const Finding *finding)
{
    const char *slices = "SELECT ts, dur, name, utid FROM thread_slice";
    const char *range = arena_printf(
        explainer->arena, "utid = %u AND ts < %" PRId64 " AND (ts + dur > %" PRId64 " OR dur < 0)",
        finding->utid, finding->span.end, finding->span.start);
    const char *states =
        lookup_states(explainer->lookup, finding->utid).len
            ? arena_printf(
                  explainer->arena,
                  " UNION ALL SELECT ts, dur, state, utid FROM sonde_thread_state WHERE %s", range)
            : "";
    return arena_printf(
        explainer->arena,
        "SELECT * FROM (%s WHERE %s%s ORDER BY dur DESC LIMIT 20)%s ORDER BY dur DESC", slices,
        range, states, describe_examples(explainer, finding, slices));
}
