/* Runs out of memory at every allocation, and cancels at every check; see sweep.h.
 *
 *     faults_test FOLDER GROUP [WILDCARD]
 *
 * FOLDER holds what recordings.py writes. GROUP is open, derived, analyses or sql. The wildcard
 * chooses jobs by name. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/compare/figures.h"
#include "analysis/derived.h"
#include "analysis/explain/explanation.h"
#include "analysis/summary/summary.h"
#include "api/recording.h"
#include "base/file.h"
#include "codec/wildcard.h"
#include "injector.h"
#include "sql/connection.h"
#include "sweep.h"

/* Far fewer than in the program, so that even small statements are interrupted. */
enum { STEPS_BETWEEN_CHECKS = 20 };

typedef struct {
    Arena *arena;
    const char *folder, *wanted;
    size_t jobs, failures;
} Suite;

static void write_table(Out *out, const Table *table, const StrPool *strings)
{
    for (RowId row = 0; row < table->row_count; row++) {
        out_text(out, table->spec->name);
        for (size_t column = 0; column < table->spec->column_count; column++) {
            Cell cell = table_get(table, column, row);
            out_byte(out, ' ');
            if (table->spec->columns[column].kind == COLUMN_TEXT)
                out_bytes(out, strpool_get(strings, cell_to_text(cell)));
            else if (cell != CELL_NULL)
                out_int(out, cell);
        }
        out_byte(out, '\n');
    }
}

static bool run_open(const Job *job, Handle *handle, Arena *scratch, Out *answer, Error *err)
{
    OpenOptions options = {.no_cache = true, .monitor = &handle->monitor};
    const Model *model = recording_open(scratch, job->subject, &options, err);
    if (!model)
        return false;
    for (size_t i = 0; i < model->store.table_count; i++)
        write_table(answer, &model->store.tables[i], model->store.strings);
    out_printf(answer, "%zu sets of args\n", strpool_id_limit(model->store.blobs));
    return true;
}

static bool run_derivation(const Job *job, Handle *handle, Arena *scratch, Out *answer, Error *err)
{
    (void)scratch;
    DerivedRequest request = {.derivation = job->subject, .monitor = &handle->monitor};
    const Derived *derived = derived_get(&handle->model, request, err);
    for (size_t i = 0; derived && i < DERIVED_MAX_TABLES && derived->tables[i]; i++)
        write_table(answer, derived->tables[i], derived->strings);
    return derived != NULL;
}

static bool run_summary(const Job *job, Handle *handle, Arena *scratch, Out *answer, Error *err)
{
    SummaryOptions options = {.app = job->subject, .rows = SUMMARY_DEFAULT_ROWS};
    const Document *summary = summary_of(scratch, &handle->model, &options, err);
    if (summary)
        document_write_json(summary, &(JsonWriter){answer}, NULL);
    return summary != NULL;
}

static bool run_explain(const Job *job, Handle *handle, Arena *scratch, Out *answer, Error *err)
{
    ExplainOptions options = {.slice = job->subject};
    const Explanation *explanation = explanation_find(scratch, &handle->model, &options, err);
    if (explanation)
        explanation_write_json(scratch, explanation, &(JsonWriter){answer});
    return explanation != NULL;
}

static bool run_figures(const Job *job, Handle *handle, Arena *scratch, Out *answer, Error *err)
{
    const Figures *figures = figures_measure(scratch, &handle->model, job->subject, err);
    for (size_t i = 0; figures && i < figures->list.len; i++)
        out_printf(answer, "%g\n", figures->list.items[i].value);
    return figures != NULL;
}

static bool open_engine(const Job *job, Handle *handle, Error *err)
{
    SqlOptions options = {
        .monitor = &handle->monitor, .packages = job->packages, .planner = PLANNER_ALWAYS};
    handle->engine = sql_open(handle->arena, &handle->model, &options, err);
    if (handle->engine)
        connection_watch_monitor(handle->engine, STEPS_BETWEEN_CHECKS);
    return handle->engine != NULL;
}

static bool run_query(const Job *job, Handle *handle, Arena *scratch, Out *answer, Error *err)
{
    return (handle->engine || open_engine(job, handle, err)) &&
           sql_write(scratch, handle->engine, (SqlScript){.text = bytes_of(job->subject)}, answer,
                     (OutputStyle){OUTPUT_CSV}, err);
}

static void add(Suite *suite, const char *recording, const char *title, Job job)
{
    job.name = arena_printf(suite->arena, "%s of %s", title, recording);
    if (!wildcard_match(bytes_of(suite->wanted), bytes_of(job.name)))
        return;
    suite->jobs++;
    suite->failures += !sweep(&job);
}

static _Noreturn void give_up(const Error *err)
{
    fprintf(stderr, "%s\n", err->message);
    exit(EXIT_FAILURE);
}

static const Model *model_of(Suite *suite, const char *recording)
{
    Error err;
    const char *path = file_join(suite->arena, suite->folder, recording);
    const Model *model = recording_open(suite->arena, path, &(OpenOptions){.no_cache = true}, &err);
    if (!model)
        give_up(&err);
    return model;
}

static void test_open(Suite *suite)
{
    Error err;
    StringList paths = {0};
    if (!file_list_tree(suite->arena, suite->folder, &paths, &err))
        give_up(&err);
    for (size_t i = 0; i < paths.len; i++)
        if (!bytes_ends_with(bytes_of(paths.items[i]), ".sql"))
            add(suite, (const char *)bytes_basename(bytes_of(paths.items[i])).ptr, "opening",
                (Job){.subject = paths.items[i], .run = run_open, .keeps_nothing = true});
}

static const char *const ANALYSED[] = {"phone.pftrace", "heaps.pftrace", "game.data", "app.hprof"};

static void test_derived(Suite *suite)
{
    for (size_t i = 0; i < COUNT_OF(ANALYSED); i++) {
        const Model *model = model_of(suite, ANALYSED[i]);
        for (const Derivation *const *derivation = all_derivations; *derivation; derivation++)
            add(suite, ANALYSED[i], (*derivation)->specs[0]->name,
                (Job){.model = model, .subject = *derivation, .run = run_derivation});
    }
}

static void test_analyses(Suite *suite)
{
    for (size_t i = 0; i < COUNT_OF(ANALYSED); i++) {
        const Model *model = model_of(suite, ANALYSED[i]);
        add(suite, ANALYSED[i], "summary", (Job){.model = model, .run = run_summary});
        add(suite, ANALYSED[i], "figures", (Job){.model = model, .run = run_figures});
    }
    const Model *phone = model_of(suite, ANALYSED[0]);
    add(suite, ANALYSED[0], "summary --app",
        (Job){.model = phone, .subject = "com.example.app", .run = run_summary});
    add(suite, ANALYSED[0], "explain", (Job){.model = phone, .run = run_explain});
    add(suite, ANALYSED[0], "explain --slice",
        (Job){.model = phone, .subject = "Choreographer*", .run = run_explain});
}

/* Each can be run again, however much of it was done before. */
static const struct {
    const char *title, *sql;
} QUERIES[] = {
    {"ftrace_event", "SELECT name, extract_arg(arg_set_id, 'next_pid') FROM ftrace_event"},
    {"args", "SELECT key, display_value FROM args WHERE key GLOB '*a*' ORDER BY key, 2"},
    {"a module's table", "SELECT * FROM cpu_frequency_counters"},
    {"a derived table", "SELECT * FROM sonde_call_tree"},
    {"a table", "CREATE OR REPLACE PERFETTO TABLE t AS SELECT 1 a, 'x' b UNION ALL SELECT 'y', 2.5;"
                "SELECT * FROM t ORDER BY a"},
    {"a macro", "CREATE OR REPLACE PERFETTO MACRO twice(x Expr) RETURNS Expr AS 2 * $x;"
                "SELECT twice!(1)"},
    {"a function", "CREATE OR REPLACE PERFETTO FUNCTION f(a LONG, b STRING) RETURNS STRING AS "
                   "SELECT $b || $a; SELECT f(1, 'x')"},
    {"a memoized function", "CREATE OR REPLACE PERFETTO FUNCTION m(n LONG) RETURNS LONG AS SELECT "
                            "iif($n, m($n - 1) + 1, 0);"
                            "SELECT experimental_memoize('m'); SELECT m(3)"},
    {"computed tables",
     "SELECT name, size FROM _flamegraph('perf', NULL, '>0', NULL, '1,2', 'a') UNION ALL "
     "SELECT * FROM _slice_layout('0,1,2,3') UNION ALL SELECT ts, dur FROM _flat_slices(0, 1e18)"},
    {"kernel text and a layout", "SELECT to_ftrace(id), internal_layout(ts, 5000000) OVER (ORDER "
                                 "BY ts ROWS UNBOUNDED PRECEDING)"
                                 " FROM ftrace_event WHERE id < 6"},
    {"a table function", "CREATE OR REPLACE PERFETTO FUNCTION g(a STRING) RETURNS TABLE(b STRING) "
                         "AS SELECT upper($a) b; SELECT * FROM g('x')"},
    {"a span join", "CREATE OR REPLACE PERFETTO VIEW a AS SELECT 1 ts, 5 dur, 'x' name;"
                    "CREATE VIEW IF NOT EXISTS b AS SELECT 2 ts, 9 dur;"
                    "CREATE VIRTUAL TABLE IF NOT EXISTS j USING span_join(a, b); SELECT * FROM j"},
    {"a graph scan", "SELECT * FROM _graph_aggregating_scan!((SELECT 1 source_node_id, "
                     "2 dest_node_id), (SELECT 1 id, 'a' t), (t), (SELECT * FROM $table))"},
    {"an intersection", "SELECT ts, dur FROM _interval_intersect!(((SELECT 1 id, 1 ts, 5 dur), "
                        "(SELECT 2 id, 2 ts, 9 dur)), ())"},
    {"indexes", "SELECT a.id, (SELECT count(*) FROM slice b WHERE b.track_id = a.track_id AND "
                "b.ts < a.ts + a.dur AND b.ts + b.dur > a.ts), "
                "(SELECT max(id) FROM slice c WHERE c.name = a.name) FROM slice a, sched"},
    {"planned groups",
     "SELECT upper(s.name) n, count(DISTINCT k.utid), sum(dur / 1e3), median(dur), "
     "group_concat(depth) FROM slice s JOIN thread_track k ON k.id = s.track_id "
     "WHERE dur > (SELECT min(dur) FROM slice) AND s.name NOT LIKE 'x%' GROUP BY 1 "
     "ORDER BY 2, 1 LIMIT 5"},
    {"a planned window",
     "CREATE OR REPLACE PERFETTO TABLE w AS SELECT name || '!' n, lead(ts) OVER (ORDER BY dur) t, "
     "(SELECT ts FROM sched WHERE ts <= s.ts ORDER BY ts DESC LIMIT 1) u FROM slices s; "
     "SELECT * FROM w"},
    {"planned parts", "WITH n(i) AS (VALUES (0), (1)), t AS (SELECT depth, count(*) FROM slice "
                      "GROUP BY 1) SELECT * FROM t JOIN n ON i = depth WHERE (i, 1) > (0, 0)"},
    {"a part for SQLite", "SELECT count(*) FROM slice WHERE depth IN (VALUES (0), (1))"},

    {"a walk", "SELECT name FROM descendant_slice(0)"},
    {"functions", "SELECT median(dur), string_agg(name, ','), value_at_max_ts(ts, name), "
                  "demangle('_Z1fv'), regexp_extract(max(name), 't(.)') FROM slice"},
    {"a table's columns", "SELECT name FROM pragma_table_info('sched')"},
};

static void test_sql(Suite *suite)
{
    const char *recording = "small.pftrace";
    const Model *model = model_of(suite, recording);
    add(suite, recording, "a new engine",
        (Job){.model = model, .subject = "SELECT 1", .run = run_query});
    Job module = {
        .model = model, .subject = "SELECT * FROM second", .set_up = open_engine, .run = run_query};
    VEC_PUSH(suite->arena, &module.packages, file_join(suite->arena, suite->folder, "package"));
    add(suite, recording, "a user's module", module);
    for (size_t i = 0; i < COUNT_OF(QUERIES); i++)
        add(suite, recording, QUERIES[i].title,
            (Job){.model = model,
                  .subject = QUERIES[i].sql,
                  .set_up = open_engine,
                  .run = run_query});
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*test)(Suite *suite);
    } GROUPS[] = {
        {"open", test_open},
        {"derived", test_derived},
        {"analyses", test_analyses},
        {"sql", test_sql},
    };
    setvbuf(stdout, NULL, _IOLBF, 0);
    injector_install();
    Suite suite = {
        .arena = arena_new(NULL), .folder = argv[argc > 1], .wanted = argc > 3 ? argv[3] : "*"};
    for (size_t i = 0; argc > 2 && i < COUNT_OF(GROUPS); i++)
        if (strcmp(argv[2], GROUPS[i].name) == 0)
            GROUPS[i].test(&suite);
    arena_free(suite.arena);
    printf("%zu jobs, of which %zu failed\n", suite.jobs, suite.failures);
    return suite.jobs > 0 && suite.failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
