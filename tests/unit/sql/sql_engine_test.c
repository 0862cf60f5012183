#include "support/test.h"

#include "base/file.h"
#include "base/os/thread.h"
#include "base/parallel.h"
#include "model/args.h"
#include "model/schema_trace.h"
#include "sql/engine.h"

enum { SLICE_COUNT = 10000, TRACK_COUNT = 10, ENGINE_COUNT = 4 };

#define ENDLESS                                                                                    \
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"

static atomic_int raw_readings;

/* Writes strings and args too, as reading a trace again does. */
static bool read_raw_events(const void *source, Model *model, Monitor *monitor, Error *err)
{
    (void)source, (void)monitor, (void)err;
    raw_readings++;
    for (int i = 0; i < SLICE_COUNT; i++) {
        FtraceEventRow row = ftrace_event_blank();
        row.name = model_intern_cstring(model, arena_printf(model->arena, "event %d", i));
        Arg arg = arg_int(model_intern_cstring(model, "n"), i);
        row.arg_set_id = args_store(model, &arg, 1);
        ftrace_event_append(model, &row);
    }
    store_seal(&model->store);
    return true;
}

static Model *new_model(Arena *arena)
{
    Model *model = model_new(arena_new(arena));
    for (int i = 0; i < SLICE_COUNT; i++) {
        SliceRow row = slice_blank();
        row.ts = i;
        row.dur = 2;
        row.track_id = i % TRACK_COUNT;
        row.name = model_intern_cstring(model, i % 2 ? "odd" : "even");
        slice_append(model, &row);
    }
    store_seal(&model->store);
    model->read_raw_events = read_raw_events;
    raw_readings = 0;
    return model;
}

/* The first value of the last result, or -1 with `err` set. */
static int64_t number_from(Arena *arena, SqlEngine *engine, const char *sql, Error *err)
{
    Arena *scratch = arena_new(arena);
    SqlQuery *query = sql_start(scratch, engine, (SqlScript){.text = bytes_of(sql)});
    int64_t number = 0;
    while (sql_next_result(query, err))
        if (sql_next_row(query, err))
            number = query->row[0].integer;
    arena_free(scratch);
    return err->kind == ERROR_NONE ? number : -1;
}

static void a_sandbox_reaches_no_file(void **state)
{
    Arena *arena = *state;
    Error err;
    const char *path = file_join(arena, test_folder(arena), "made.db");
    const char *attempts[] = {
        arena_printf(arena, "ATTACH '%s' AS other; CREATE TABLE other.t(n)", path),
        arena_printf(arena, "VACUUM INTO '%s'", path),
        "PRAGMA temp_store = FILE",
        "PRAGMA writable_schema = ON",
        "CREATE VIRTUAL TABLE words USING fts5(word)",
        "SELECT load_extension('none')",
    };
    SqlEngine *engine = sql_open(arena, new_model(arena), &(SqlOptions){.sandboxed = true}, &err);
    for (size_t i = 0; i < COUNT_OF(attempts); i++)
        assert_int_equal(number_from(arena, engine, attempts[i], &err), -1);
    assert_false(file_exists(path));
    assert_int_equal(number_from(arena, engine,
                                 "CREATE PERFETTO TABLE t AS SELECT * FROM slice; "
                                 "SELECT count(*) FROM pragma_table_info('t') WHERE name = 'ts'",
                                 &err),
                     1);

    SqlEngine *trusted = sql_open(arena, new_model(arena), &(SqlOptions){0}, &err);
    assert_int_equal(number_from(arena, trusted, attempts[0], &err), 0);
    assert_true(file_exists(path));
}

static void *request_stop(void *monitor)
{
    ((Monitor *)monitor)->stop_requested = true;
    return NULL;
}

static void another_thread_cancels_and_the_engine_goes_on(void **state)
{
    Arena *arena = *state;
    Error err;
    Monitor monitor = {0};
    SqlEngine *engine = sql_open(arena, new_model(arena), &(SqlOptions){&monitor}, &err);
    SqlQuery *query = sql_start(
        arena, engine, (SqlScript){.text = BYTES("SELECT 1 UNION ALL SELECT (" ENDLESS ")")});
    assert_true(sql_next_result(query, &err) && sql_next_row(query, &err));
    OsThread thread;
    assert_true(os_thread_start(&thread, 0, request_stop, &monitor));
    assert_false(sql_next_row(query, &err));
    assert_error(err, ERROR_CANCELLED, "cancelled");
    os_thread_join(thread);

    monitor.stop_requested = false;
    assert_int_equal(number_from(arena, engine, "SELECT count(*) FROM slice", &err), SLICE_COUNT);
}

typedef struct {
    Model *model;
    Arena *arenas[ENGINE_COUNT];
    int64_t answers[ENGINE_COUNT];
} Shared;

static bool read_shared_model(void *context, size_t index, Error *err)
{
    Shared *shared = context;
    Arena *arena = shared->arenas[index];
    SqlEngine *engine = sql_open(arena, shared->model, &(SqlOptions){0}, err);
    shared->answers[index] =
        number_from(arena, engine,
                    "CREATE PERFETTO TABLE mine AS SELECT id FROM slice WHERE name = 'odd'; "
                    "SELECT count(*) FROM mine JOIN ftrace_event e "
                    "ON extract_arg(e.arg_set_id, 'n') = mine.id",
                    err);
    return err->kind == ERROR_NONE;
}

static void engines_share_one_reading_of_the_raw_events(void **state)
{
    Error err;
    Shared shared = {.model = new_model(*state)};
    for (size_t i = 0; i < ENGINE_COUNT; i++)
        shared.arenas[i] = arena_new(*state);
    assert_true(parallel_for(ENGINE_COUNT, read_shared_model, &shared, &err));
    for (size_t i = 0; i < ENGINE_COUNT; i++)
        assert_int_equal(shared.answers[i], SLICE_COUNT / 2);
    assert_int_equal(raw_readings, 1);
}

static void a_small_query_sets_up_only_what_it_names(void **state)
{
    Arena *arena = *state;
    Error err;
    Model *model = new_model(arena);
    SqlEngine *engine = sql_open(arena, model, &(SqlOptions){0}, &err);
    /* As a string, the name does not ask for the full list. */
    assert_int_equal(number_from(arena, engine,
                                 "INCLUDE PERFETTO MODULE *; SELECT 1 FROM slice; "
                                 "SELECT count(*) FROM 'sqlite_master'",
                                 &err),
                     1);
    engine = sql_open(arena, model, &(SqlOptions){0}, &err);
    assert_true(number_from(arena, engine, "SELECT count(*) FROM sqlite_master", &err) >
                TABLE_COUNT);
    assert_int_equal(raw_readings, 0);
}

static void knows_when_a_statement_is_whole(void **state)
{
    assert_true(sql_is_complete(*state, BYTES("SELECT 1; -- done")));
    assert_false(sql_is_complete(*state, BYTES("SELECT 1; SELECT ';")));
    assert_false(sql_is_complete(*state, BYTES("SELECT 1 /* ; */")));
    assert_false(
        sql_is_complete(*state, BYTES("CREATE TRIGGER t BEFORE INSERT ON a BEGIN SELECT 1;")));
}

static void damaged_scripts_fail_cleanly(void **state)
{
    static const char script[] =
        "INCLUDE PERFETTO MODULE slices.*; CREATE PERFETTO MACRO m(t TableOrSubquery, c Expr) "
        "RETURNS Expr AS (SELECT ts, dur, $c FROM $t); CREATE OR REPLACE PERFETTO TABLE a(ts LONG, "
        "dur DURATION, id ID(slice.id)) AS SELECT * FROM m!(slice, id) LIMIT 9; CREATE PERFETTO "
        "FUNCTION f(x LONG) RETURNS TABLE(n LONG) AS SELECT $x AS n; CREATE PERFETTO VIEW \"b\" AS "
        "SELECT ts, dur, n FROM a JOIN f(a.id); CREATE PERFETTO INDEX i ON a(ts); CREATE VIRTUAL "
        "TABLE j USING span_join(a PARTITIONED id, b); SELECT s.name, count(*) n, max(s.dur) FROM "
        "slice s, (SELECT 1 FROM j LIMIT 1) WHERE s.ts + s.dur > 5 AND s.ts BETWEEN 1 AND 99 "
        "GROUP BY 1 ORDER BY n";
    static const char damage[] = "()!$;,.'\" *";
    Model *model = new_model(*state);
    uint64_t seed = 1;
    for (size_t round = 0; round <= 2 * strlen(script); round++) {
        Arena *arena = arena_new(*state);
        char *text = arena_cstring(arena, bytes_take(bytes_of(script), round));
        if (round > strlen(script))
            text[test_random(&seed) % (sizeof script - 1)] =
                damage[test_random(&seed) % (sizeof damage - 1)];
        Error err;
        SqlEngine *engine = sql_open(arena, model, &(SqlOptions){0}, &err);
        if (number_from(arena, engine, text, &err) < 0) {
            assert_int_not_equal(round, strlen(script));
            assert_true(strlen(err.message) > 0);
        }
        arena_free(arena);
    }
}

TEST_MAIN(TEST(a_sandbox_reaches_no_file), TEST(another_thread_cancels_and_the_engine_goes_on),
          TEST(engines_share_one_reading_of_the_raw_events),
          TEST(a_small_query_sets_up_only_what_it_names), TEST(knows_when_a_statement_is_whole),
          TEST(damaged_scripts_fail_cleanly))
