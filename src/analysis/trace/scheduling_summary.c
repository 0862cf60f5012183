/* How busy the CPUs were, and with whom. */
#include "analysis/facts/identity.h"
#include "analysis/math/ranking.h"
#include "analysis/summary/summary.h"
#include "analysis/trace/cpu_time.h"
#include "model/schema_core.h"

static void add_cpus(const Summary *summary, Section *section, const CpuTime *time,
                     const int64_t *observed)
{
    static const RowColumn columns[] = {
        {"cpu", "CPU"}, {"cpu_time_ns", "CPU time", UNIT_NS}, {"busy_share", "Busy", UNIT_SHARE}};
    Sheet *sheet = document_table(section, "by_cpu", "By CPU", columns, COUNT_OF(columns));
    Ranking busiest = ranking_top(summary->scratch, time->by_cpu, time->cpu_count, summary->rows);
    /* A phone's cores read best in their own order. */
    bool shows_all = time->cpu_count <= summary->rows;
    for (size_t i = 0; i < (shows_all ? time->cpu_count : busiest.len); i++) {
        uint32_t cpu = shows_all ? (uint32_t)i : busiest.items[i].id;
        document_row(sheet,
                     (Value[]){value_int(cpu), value_int(time->by_cpu[cpu]),
                               value_share((double)time->by_cpu[cpu], (double)observed[cpu])});
    }
}

static void add_processes(const Summary *summary, Section *section, const CpuTime *time)
{
    static const RowColumn columns[] = {{"cpu_time_ns", "CPU time", UNIT_NS},
                                        {"share", "Share", UNIT_SHARE},
                                        {"pid", "Pid"},
                                        {"process", "Process"}};
    const Model *model = summary->model;
    Sheet *sheet = document_table(section, "by_process", "By process", columns, COUNT_OF(columns));
    Ranking top =
        ranking_top(summary->scratch, time->by_process, process_row_count(model), summary->rows);
    for (size_t i = 0; i < top.len; i++) {
        Ranked process = top.items[i];
        document_row(sheet, (Value[]){value_int(process.amount),
                                      value_share((double)process.amount, (double)time->total),
                                      identity_pid(model, process.id),
                                      identity_process_name(model, process.id)});
    }
}

static void add_threads(const Summary *summary, Section *section, const CpuTime *time)
{
    static const RowColumn columns[] = {{"cpu_time_ns", "CPU time", UNIT_NS},
                                        {"share", "Share", UNIT_SHARE},
                                        {"tid", "Tid"},
                                        {"thread", "Thread"},
                                        {"pid", ""},
                                        {"process", "Process"}};
    const Model *model = summary->model;
    Sheet *sheet = document_table(section, "by_thread", "By thread", columns, COUNT_OF(columns));
    Ranking top =
        ranking_top(summary->scratch, time->by_thread, thread_row_count(model), summary->rows);
    for (size_t i = 0; i < top.len; i++) {
        ThreadRow thread = thread_row(model, top.items[i].id);
        int64_t amount = top.items[i].amount;
        document_row(sheet,
                     (Value[]){value_int(amount), value_share((double)amount, (double)time->total),
                               value_int(thread.tid), value_text(model_text(model, thread.name)),
                               identity_pid(model, thread.upid),
                               identity_process_name(model, thread.upid)});
    }
}

static bool add_scheduling(const Summary *summary, Error *err)
{
    (void)err;
    CpuTime time = cpu_time_measure(summary->scratch, summary->model, summary->in_app);
    if (time.cpu_count == 0)
        return true;
    const int64_t *observed = cpu_time_observed(summary->scratch, summary->model, time.cpu_count);
    double capacity = 0;
    for (size_t cpu = 0; cpu < time.cpu_count; cpu++)
        capacity += (double)observed[cpu];

    Section *section = document_section(summary->document, "cpu", "CPU");
    document_fact(section, (RowColumn){"cpus", "CPUs"}, value_int((int64_t)time.cpu_count));
    document_fact(section, (RowColumn){"cpu_time_ns", "CPU time", UNIT_NS}, value_int(time.total));
    document_fact(section, (RowColumn){"busy_share", "Busy", UNIT_SHARE},
                  value_share((double)time.total, capacity));
    add_cpus(summary, section, &time, observed);
    add_processes(summary, section, &time);
    add_threads(summary, section, &time);
    return true;
}

const SummaryPart scheduling_summary = {10, add_scheduling};
