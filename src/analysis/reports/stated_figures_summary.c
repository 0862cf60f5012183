/* What a benchmark's results, dumpsys and smaps state. */
#include <assert.h>

#include "analysis/facts/app.h"
#include "analysis/facts/frames.h"
#include "analysis/facts/identity.h"
#include "analysis/math/quantile.h"
#include "analysis/reports/stated.h"
#include "analysis/summary/summary.h"

/* The values of one figure over the iterations or frames. */
typedef struct {
    StatedFigureRow first;
    Numbers values;
    RowId median; /* As the benchmark gave it, or NO_ROW. */
} Group;

typedef VEC(Group) Groups;

static Groups group(const Summary *summary, Topic topic)
{
    Groups groups = {0};
    IntMap positions = {0};
    for (RowId id = 0; id < stated_figure_row_count(summary->model); id++) {
        StatedFigureRow row = stated_figure_row(summary->model, id);
        if (row.topic != topic || !app_has_process(summary->in_app, row.upid))
            continue;
        bool added;
        uint64_t key = hash_combine(row.upid, intmap_pair(row.benchmark.index, row.name.index));
        uint64_t *at = intmap_slot(summary->scratch, &positions, key, &added);
        if (added) {
            *at = groups.len;
            VEC_PUSH(summary->scratch, &groups, (Group){.first = row, .median = NO_ROW});
        }
        assert(*at < groups.len);
        if (row.iteration == STATED_MEDIAN && !added)
            groups.items[*at].median = id;
        else
            VEC_PUSH(summary->scratch, &groups.items[*at].values, row.value);
    }
    for (size_t at = 0; at < groups.len; at++)
        quantile_sort(&groups.items[at].values);
    return groups;
}

static Value name_of(const Summary *summary, const Group *group)
{
    return value_text(model_text(summary->model, group->first.name));
}

static Value spell(const Summary *summary, Unit unit, double value)
{
    return value_string(arena_printf(summary->scratch, "%s", units_format(unit, value).text));
}

/* Metrics differ in unit, so people get text and programs numbers. */
static void add_benchmarks(const Summary *summary)
{
    static const RowColumn columns[] = {{"benchmark", "Benchmark"},
                                        {"metric", "Metric"},
                                        {"runs", "Runs", UNIT_COUNT},
                                        {"unit", ""},
                                        {"median", ""},
                                        {"minimum", ""},
                                        {"maximum", ""},
                                        {"median_text", "Median"},
                                        {"minimum_text", "Least"},
                                        {"maximum_text", "Most"}};
    Groups groups = group(summary, TOPIC_BENCHMARK);
    Sheet *sheet = document_table(document_section(summary->document, "benchmarks", "Benchmarks"),
                                  "metrics", NULL, columns, COUNT_OF(columns));
    for (size_t at = 0; at < groups.len; at++) {
        const Group *metric = &groups.items[at];
        Bytes unit_name = model_text(summary->model, metric->first.unit);
        Unit unit = units_from_name(unit_name);
        double median = metric->median == NO_ROW
                            ? quantile_of_sorted(&metric->values, 0.5)
                            : stated_figure_value(summary->model, metric->median);
        double least = metric->values.items[0], most = VEC_LAST(&metric->values);
        document_row(sheet,
                     (Value[]){value_text(model_text(summary->model, metric->first.benchmark)),
                               name_of(summary, metric), value_int((int64_t)metric->values.len),
                               value_text(unit_name), value_real(median), value_real(least),
                               value_real(most), spell(summary, unit, median),
                               spell(summary, unit, least), spell(summary, unit, most)});
    }
}

static void add_stages(const Summary *summary, Section *section, Upid upid)
{
    static const RowColumn columns[] = {{"p50_ns", "Median", UNIT_NS},
                                        {"p90_ns", "p90", UNIT_NS},
                                        {"max_ns", "Longest", UNIT_NS},
                                        {"frames", "Frames", UNIT_COUNT},
                                        {"stage", "Stage"}};
    Groups groups = group(summary, TOPIC_FRAME_STAGE);
    Sheet *sheet = document_table(section, "by_stage", "The latest frames, by stage", columns,
                                  COUNT_OF(columns));
    for (size_t at = 0; at < groups.len; at++) {
        const Numbers *values = &groups.items[at].values;
        if (upid == NO_ROW || groups.items[at].first.upid == upid)
            document_row(sheet,
                         (Value[]){value_real(quantile_of_sorted(values, 0.5)),
                                   value_real(quantile_of_sorted(values, 0.9)),
                                   value_real(VEC_LAST(values)), value_int((int64_t)values->len),
                                   name_of(summary, &groups.items[at])});
    }
}

/* Where framestats lists the latest frames, those have the section "frames". */
static void add_frames(const Summary *summary)
{
    static const RowColumn columns[] = {{"frames", "Frames", UNIT_COUNT}, {"reason", "Reason"}};
    const Model *model = summary->model;
    Upid upid = stated_frames_process(model, summary->in_app);
    Section *section = frames_of(model)->len
                           ? document_section(summary->document, "frame_totals",
                                              "Frames since the counters were reset")
                           : document_section(summary->document, "frames", "Frames");
    if (upid != NO_ROW) {
        document_fact(section, (RowColumn){"method", "Found from"},
                      value_string(STATED_FRAME_METHOD));
        document_fact(section, (RowColumn){"process", "Process"},
                      identity_process_name(model, upid));
    }
    Groups groups = group(summary, TOPIC_FRAMES);
    VEC(const Group *) reasons = {0};
    for (const Group *total = groups.items; total && total < groups.items + groups.len; total++) {
        Bytes name = model_text(model, total->first.name);
        Value value = value_int((int64_t)MIN_OF(total->first.value, 1e18));
        bool is_gpu = bytes_eat(&name, "GPU time p");
        if (total->first.upid != upid)
            continue;
        if (bytes_is(name, STATED_FRAMES))
            document_fact(section, (RowColumn){"count", "App frames", UNIT_COUNT}, value);
        else if (bytes_is(name, STATED_LATE_FRAMES))
            document_fact(section, (RowColumn){"late", "Late frames", UNIT_COUNT}, value);
        else if (is_gpu || bytes_eat(&name, STATED_FRAME_TIME))
            document_fact(section,
                          (RowColumn){arena_printf(summary->arena, "%sp%.*s_ns",
                                                   is_gpu ? "gpu_" : "", BYTES_ARG(name)),
                                      arena_printf(summary->arena, "%s time p%.*s",
                                                   is_gpu ? "GPU" : "Frame", BYTES_ARG(name)),
                                      UNIT_NS},
                          value);
        else
            VEC_PUSH(summary->scratch, &reasons, total);
    }
    Sheet *sheet = document_table(section, "by_reason", "Android's reasons, which overlap", columns,
                                  COUNT_OF(columns));
    for (size_t at = 0; at < reasons.len; at++)
        document_row(sheet, (Value[]){value_real(reasons.items[at]->first.value),
                                      name_of(summary, reasons.items[at])});
    add_stages(summary, section, upid);
}

static int compare_sizes(const void *left, const void *right)
{
    const StatedFigureRow *a = &((const Group *)left)->first, *b = &((const Group *)right)->first;
    if (a->value != b->value)
        return COMPARE(b->value, a->value);
    return a->upid != b->upid ? COMPARE(a->upid, b->upid) : COMPARE(a->name.index, b->name.index);
}

static void add_ranking(const Summary *summary, Topic topic, const char *key, const char *title,
                        size_t most)
{
    Groups groups = group(summary, topic);
    bool has_several = false;
    for (size_t at = 1; at < groups.len; at++)
        has_several |= groups.items[at].first.upid != groups.items[0].first.upid;
    const RowColumn columns[] = {topic == TOPIC_OBJECTS ? (RowColumn){"count", "Count", UNIT_COUNT}
                                                        : (RowColumn){"bytes", "Size", UNIT_BYTES},
                                 {"process", has_several ? "Process" : ""},
                                 {"name", "Name"}};
    Sheet *sheet =
        document_table(document_section(summary->document, "memory_report", "Memory in use"), key,
                       title, columns, COUNT_OF(columns));
    VEC_SORT(&groups, compare_sizes);
    for (size_t at = 0; at < MIN_OF(groups.len, most); at++) {
        StatedFigureRow row = groups.items[at].first;
        document_row(sheet,
                     (Value[]){value_int((int64_t)MIN_OF(row.value, 1e18)),
                               row.upid == NO_ROW ? value_null()
                                                  : identity_process_name(summary->model, row.upid),
                               name_of(summary, &groups.items[at])});
    }
}

static bool add_stated(const Summary *summary, Error *err)
{
    enum { KINDS_OF_A_PROCESS = 12 };
    (void)err;
    if (stated_figure_row_count(summary->model) == 0)
        return true;
    size_t most = MAX_OF(summary->rows, (size_t)KINDS_OF_A_PROCESS);
    add_benchmarks(summary);
    add_frames(summary);
    add_ranking(summary, TOPIC_MEMORY, "by_kind", "By kind", most);
    add_ranking(summary, TOPIC_MAPPING, "by_mapping", "By mapping", summary->rows);
    add_ranking(summary, TOPIC_OBJECTS, "objects", "Live objects", most);
    return true;
}

const SummaryPart stated_figures_summary = {34, add_stated};
