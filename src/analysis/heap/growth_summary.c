/* What native heaps hold, and which memory grows. */
#include <math.h>

#include "analysis/facts/identity.h"
#include "analysis/heap/dumps.h"
#include "analysis/heap/growth.h"
#include "analysis/summary/summary.h"

typedef struct {
    const GrowthPool *pool;
    const GrowthCulprit *culprit;
    double amount;
    size_t position;
} Listed;

typedef VEC(Listed) Listing;
typedef enum { LIST_GROWING, LIST_CHURNING, LIST_LARGEST } ListKind;

static int compare_listed(const void *left, const void *right)
{
    const Listed *a = left, *b = right;
    int order = COMPARE(b->amount, a->amount);
    return order ? order : COMPARE(a->position, b->position);
}

/* One ranking of all the pools of a kind, merged. */
static Listing list_culprits(const Summary *summary, const Growth *growth, PoolKind kind,
                             ListKind which)
{
    Listing listing = {0};
    for (size_t i = 0; i < growth->pools.len; i++) {
        const GrowthPool *pool = &growth->pools.items[i];
        const GrowthCulprits lists[] = {pool->growing, pool->churning, pool->largest};
        for (size_t at = 0; pool->kind == kind && at < lists[which].len; at++) {
            const GrowthCulprit *culprit = &lists[which].items[at];
            const double amounts[] = {culprit->fit.bytes_per_minute,
                                      (double)culprit->allocated_bytes,
                                      (double)culprit->fit.last_bytes};
            Listed listed = {pool, culprit, amounts[which], listing.len};
            VEC_PUSH(summary->scratch, &listing, listed);
        }
    }
    VEC_SORT(&listing, compare_listed);
    listing.len = MIN_OF(listing.len, summary->rows);
    return listing;
}

static Value rounded(double bytes)
{
    return isfinite(bytes) && fabs(bytes) < 1e18 ? value_int(llround(bytes)) : value_null();
}

static Value rate_of(const GrowthFit *fit)
{
    return fit->kind == GROWTH_UNKNOWN ? value_null() : rounded(fit->bytes_per_minute);
}

/* Every ranking has the same keys; a table shows the columns that it is about. */
static void add_culprits(const Summary *summary, Section *section, const char *key,
                         const char *title, Listing listing, ListKind which)
{
    if (listing.len == 0)
        return;
    bool is_native = listing.items[0].pool->kind == POOL_NATIVE_HEAP, is_mixed = false;
    for (size_t i = 0; i < listing.len; i++)
        is_mixed |= listing.items[i].pool != listing.items[0].pool;
    const RowColumn columns[] = {
        {"bytes_per_minute", which == LIST_GROWING ? "A minute" : "", UNIT_BYTES},
        {"shape", which == LIST_GROWING ? "Shape" : ""},
        {"allocated_bytes", is_native && which != LIST_GROWING ? "Allocated" : "", UNIT_BYTES},
        {"last_bytes", is_native ? "Unreleased" : "At the end", UNIT_BYTES},
        {"sampling_error_bytes", is_native && which != LIST_CHURNING ? "+/-" : "", UNIT_BYTES},
        {"pid", is_mixed ? "Pid" : ""},
        {"pool", is_mixed && is_native ? "Heap" : ""},
        {"name", is_native ? "Allocated by" : "Class"},
        {"callers", is_native ? "Called from" : ""},
        {"stack", ""},
    };
    Sheet *sheet = document_table(section, key, title, columns, COUNT_OF(columns));
    for (size_t i = 0; i < listing.len; i++) {
        const GrowthPool *pool = listing.items[i].pool;
        const GrowthCulprit *each = listing.items[i].culprit;
        document_row(sheet,
                     (Value[]){rate_of(&each->fit), value_string(growth_kind_name(each->fit.kind)),
                               is_native ? value_int(each->allocated_bytes) : value_null(),
                               pool->reports_frees ? value_int(each->fit.last_bytes) : value_null(),
                               value_int(each->sampling_error),
                               identity_pid(summary->model, pool->upid), value_string(pool->name),
                               value_text(each->name), value_text(each->callers),
                               value_text(each->stack)});
    }
}

static void add_native_heaps(const Summary *summary, const Growth *growth)
{
    static const RowColumn columns[] = {{"unreleased_bytes", "Unreleased", UNIT_BYTES},
                                        {"allocated_bytes", "Allocated", UNIT_BYTES},
                                        {"rss_bytes", "RSS", UNIT_BYTES},
                                        {"dumps", "Dumps"},
                                        {"pool", "Heap"},
                                        {"pid", "Pid"},
                                        {"process", "Process"},
                                        {"broken_stack_bytes", ""}};
    const Model *model = summary->model;
    Section *section = document_section(summary->document, "native_heap", "Native heap");
    Sheet *sheet = document_table(section, "heaps", NULL, columns, COUNT_OF(columns));
    size_t shown = 0;
    bool started_late = false;
    StringList gaps = {0};
    for (size_t i = 0; i < growth->pools.len; i++) {
        const GrowthPool *pool = &growth->pools.items[i];
        if (pool->kind != POOL_NATIVE_HEAP || shown++ >= summary->rows)
            continue;
        document_row(
            sheet,
            (Value[]){pool->reports_frees ? value_int(pool->final_bytes) : value_null(),
                      value_int(pool->allocated_bytes), value_optional(pool->last_rss_bytes),
                      value_int((int64_t)pool->measurements), value_string(pool->name),
                      identity_pid(model, pool->upid), identity_process_name(model, pool->upid),
                      value_int(pool->broken_bytes)});
        if (pool->broken_bytes > 0)
            VEC_PUSH(summary->scratch, &gaps,
                     arena_printf(summary->scratch,
                                  "%s of the %s allocated from %s has broken stacks: the profiler "
                                  "could not unwind them to their end.",
                                  units_format(UNIT_BYTES, (double)pool->broken_bytes).text,
                                  units_format(UNIT_BYTES, (double)pool->allocated_bytes).text,
                                  pool->name));
        started_late |= !pool->from_startup;
        const char *gap = growth_describe_rss(summary->scratch, pool);
        if (gap)
            VEC_PUSH(summary->scratch, &gaps, gap);
    }
    add_culprits(summary, section, "stacks", "Most unreleased",
                 list_culprits(summary, growth, POOL_NATIVE_HEAP, LIST_LARGEST), LIST_LARGEST);
    for (size_t i = 0; i < gaps.len; i++)
        document_note(section, "%s", gaps.items[i]);
    if (shown > 0)
        document_note(section, "Sizes are bytes requested, estimated from samples. Unreleased does "
                               "not mean leaked.");
    if (started_late)
        document_note(section, HEAP_LATE_START_NOTE);
}

/* Of the counters of every process, only those that grow are of interest. */
static bool is_shown(const Summary *summary, const GrowthPool *pool)
{
    return pool->fit.kind != GROWTH_UNKNOWN &&
           (pool->kind < POOL_ANONYMOUS || summary->in_app || growth_kind_grows(pool->fit.kind));
}

static void add_pools(const Summary *summary, Section *section, const Growth *growth)
{
    static const RowColumn columns[] = {{"bytes_per_minute", "A minute", UNIT_BYTES},
                                        {"margin_bytes_per_minute", "+/-", UNIT_BYTES},
                                        {"shape", "Shape"},
                                        {"first_bytes", "From", UNIT_BYTES},
                                        {"last_bytes", "To", UNIT_BYTES},
                                        {"peak_bytes", ""},
                                        {"start_ts", ""},
                                        {"end_ts", ""},
                                        {"pool", "Pool"},
                                        {"pid", "Pid"},
                                        {"process", "Process"}};
    Sheet *sheet = document_table(section, "pools", "Pools", columns, COUNT_OF(columns));
    for (size_t i = 0, shown = 0; i < growth->pools.len && shown < summary->rows; i++) {
        const GrowthPool *pool = &growth->pools.items[i];
        const GrowthFit *fit = &pool->fit;
        if (!is_shown(summary, pool))
            continue;
        shown++;
        document_row(sheet, (Value[]){rate_of(fit), rounded(fit->rate_margin),
                                      value_string(growth_kind_name(fit->kind)),
                                      value_int(fit->first_bytes), value_int(fit->last_bytes),
                                      value_int(fit->peak_bytes), value_int(fit->start_ts),
                                      value_int(fit->end_ts), value_string(pool->name),
                                      identity_pid(summary->model, pool->upid),
                                      identity_process_name(summary->model, pool->upid)});
    }
}

static void add_growth(const Summary *summary, const Growth *growth)
{
    const GrowthPool *first = NULL;
    for (size_t i = growth->pools.len; i-- > 0;)
        first = growth->pools.items[i].fit.kind == GROWTH_UNKNOWN ? first : &growth->pools.items[i];
    if (!first)
        return;
    Section *section = document_section(summary->document, "growth", "Growth");
    document_note(section, "%s",
                  growth_kind_grows(first->fit.kind) || first->kind < POOL_ANONYMOUS
                      ? growth_describe(summary->scratch, summary->model, first)
                      : "No process's memory grows.");
    add_pools(summary, section, growth);
    add_culprits(summary, section, "stacks", "Call stacks that grow",
                 list_culprits(summary, growth, POOL_NATIVE_HEAP, LIST_GROWING), LIST_GROWING);
    add_culprits(summary, section, "classes", "Classes that grow",
                 list_culprits(summary, growth, POOL_JAVA_HEAP, LIST_GROWING), LIST_GROWING);
    add_culprits(summary, section, "churn", "Churn: allocated, but not kept",
                 list_culprits(summary, growth, POOL_NATIVE_HEAP, LIST_CHURNING), LIST_CHURNING);
}

static bool add(const Summary *summary, Error *err)
{
    (void)err;
    Growth growth =
        growth_measure(summary->scratch, summary->model, summary->in_app, summary->rows);
    add_growth(summary, &growth);
    add_native_heaps(summary, &growth);
    return true;
}

const SummaryPart growth_summary = {60, add};
