#include "base/guard.h"
#include "base/parallel.h"
#include "model/derived.h"
#include "support/test.h"

enum { ROWS = 5000, READERS = 8 };

typedef enum { ENDS_WELL, ENDS_IN_ERROR, ENDS_EXHAUSTED, ENDS_CANCELLED } Ending;

#define NUMBER_COLUMNS(X, T) X(T, n, Int, COL_PLAIN, "")
TABLE_DECLARE(number, NumberRow, NUMBER_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(number, NUMBER_COLUMNS, "")

static atomic_int build_count;
static Ending ending;

static bool count_up(DerivedBuild *build, Error *err)
{
    build_count++;
    for (int64_t n = 0; n < ROWS; n++) {
        number_append(build->result.tables[0], &(NumberRow){n + (int64_t)build->key.len});
        if (n < ROWS / 2)
            continue;
        if (ending == ENDS_IN_ERROR)
            return error_set(err, ERROR_IO, "half way");
        if (ending == ENDS_EXHAUSTED)
            arena_alloc(build->arena, SIZE_MAX, 2);
        if (ending == ENDS_CANCELLED)
            build->monitor->stop_requested = true;
        if (!monitor_continue(build->monitor, err))
            return false;
    }
    return true;
}

static const Derivation numbers = {.build = count_up, .specs = {&number_spec}};

static bool take_last(DerivedBuild *build, Error *err)
{
    (void)err;
    const Table *all = derived_of(build->model, &numbers)->tables[0];
    number_append(build->result.tables[0], &(NumberRow){number_n(all, all->row_count - 1)});
    return true;
}

static const Derivation last_number = {
    .build = take_last, .needs = {&numbers}, .specs = {&number_spec}};

static const Model *start(Arena *arena, Ending how)
{
    build_count = 0;
    ending = how;
    return model_new(arena);
}

static void a_build_that_stops_leaves_nothing(void **state)
{
    static const ErrorKind kinds[] = {[ENDS_IN_ERROR] = ERROR_IO,
                                      [ENDS_EXHAUSTED] = ERROR_LIMIT,
                                      [ENDS_CANCELLED] = ERROR_CANCELLED};
    for (Ending how = ENDS_IN_ERROR; how <= ENDS_CANCELLED; how++) {
        const Model *model = start(*state, how);
        Monitor monitor = {0};
        Error err;
        DerivedRequest request = {.derivation = &numbers, .monitor = &monitor};
        assert_null(derived_get(model, request, &err));
        assert_int_equal(err.kind, kinds[how]);

        ending = ENDS_WELL;
        assert_int_equal(derived_of(model, &numbers)->tables[0]->row_count, ROWS);
        assert_int_equal(build_count, 2);
    }
}

static void a_failed_need_fails_what_needed_it(void **state)
{
    const Model *model = start(*state, ENDS_EXHAUSTED);
    Error err;
    assert_null(derived_get(model, (DerivedRequest){.derivation = &last_number}, &err));
    assert_error(err, ERROR_LIMIT, "out of memory");
    ending = ENDS_WELL;
    assert_int_equal(number_n(derived_of(model, &last_number)->tables[0], 0), ROWS - 1);
}

static void each_key_has_its_own_result(void **state)
{
    const Model *model = start(*state, ENDS_WELL);
    for (int round = 0; round < 2; round++) {
        DerivedRequest request = {.derivation = &numbers, .key = BYTES("abc")};
        assert_int_equal(number_n(derived_need(model, request)->tables[0], 0), 3);
        assert_int_equal(number_n(derived_of(model, &numbers)->tables[0], 0), 0);
    }
    assert_int_equal(build_count, 2);
}

static bool keep_key(DerivedBuild *build, Error *err)
{
    (void)err;
    build_count++;
    build->result.value = build->key.ptr;
    return true;
}

static void thousands_of_keys_are_each_built_once(void **state)
{
    static const Derivation keys = {.build = keep_key};
    const Model *model = start(*state, ENDS_WELL);
    for (int round = 0; round < 2; round++) {
        for (int key = 0; key < ROWS; key++) {
            DerivedRequest request = {.derivation = &keys,
                                      .key = {(const uint8_t *)&key, sizeof key}};
            assert_memory_equal(derived_need(model, request)->value, &key, sizeof key);
        }
    }
    assert_int_equal(build_count, ROWS);
}

typedef struct {
    const Model *model;
    const Index *seen[READERS];
} Readers;

static bool read_index(void *context, size_t reader, Error *err)
{
    (void)err;
    Readers *readers = context;
    const Table *table = derived_of(readers->model, &numbers)->tables[0];
    readers->seen[reader] = derived_index(readers->model, table, number_column_n);
    return true;
}

static void threads_share_one_build(void **state)
{
    Readers readers = {.model = start(*state, ENDS_WELL)};
    Error err;
    assert_true(parallel_for(READERS, read_index, &readers, &err));
    assert_int_equal(build_count, 1);
    for (size_t i = 0; i < READERS; i++)
        assert_ptr_equal(readers.seen[i], readers.seen[0]);
    assert_int_equal(index_find(readers.seen[0], 77).rows[0], 77);
}

TEST_MAIN(TEST(a_build_that_stops_leaves_nothing), TEST(a_failed_need_fails_what_needed_it),
          TEST(each_key_has_its_own_result), TEST(thousands_of_keys_are_each_built_once),
          TEST(threads_share_one_build))
