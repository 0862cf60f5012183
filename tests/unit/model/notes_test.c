#include "model/args.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"
#include "model/stats.h"
#include "support/test.h"

static void equal_arg_sets_share_an_id_and_later_values_win(void **state)
{
    Model *model = model_new(*state);
    StrId a = model_intern(model, BYTES("a")), b = model_intern(model, BYTES("b"));
    Arg args[] = {arg_int(a, INT64_MIN), arg_real(b, -2.5)}, found;
    ArgSetId set = args_store(model, args, 2);
    assert_int_equal(args_store(model, args, 2), set);
    assert_true(args_find(model, set, a, &found) && found.integer == INT64_MIN);

    ArgSetId extended = args_extend(model, set, (Arg[]){arg_text(a, b)}, 1);
    assert_true(args_find(model, extended, a, &found));
    assert_bytes(args_value(model, &found).bytes, "b");
    assert_true(args_find(model, extended, b, &found) && found.real == -2.5);
    assert_false(args_find(model, NO_ROW, a, &found));
}

static void a_repeated_key_is_dropped_every_time(void **state)
{
    Model *model = model_new(*state);
    StrId a = model_intern(model, BYTES("a")), b = model_intern(model, BYTES("b"));
    Arg args[] = {arg_int(a, 1), arg_int(b, 2), arg_text(a, b)};
    ArgSetId first = args_store(model, args, 3);
    assert_int_equal(args_store(model, args + 1, 2), first);
    assert_int_equal(args_store(model, args, 3), first);
}

static void a_large_arg_set_drops_repeated_keys(void **state)
{
    Model *model = model_new(*state);
    Arg args[200], arg;
    for (int i = 0; i < 200; i++)
        args[i] = arg_int(model_intern_cstring(model, arena_printf(*state, "%d", i % 100)), i);
    int expected = 100;
    for (ArgReader reader = args_read(model, args_store(model, args, 200));
         args_next(&reader, &arg);)
        assert_int_equal(arg.integer, expected++);
    assert_int_equal(expected, 200);
}

static void bounds_reach_the_latest_end(void **state)
{
    Model *model = model_new(*state);
    for (int64_t i = 0; i < 3 * BLOCK_ROWS; i++)
        slice_append(model, &(SliceRow){.ts = 100 + i, .dur = i == BLOCK_ROWS + 1 ? 50000 : -1});
    counter_append(model, &(CounterRow){.ts = 40});
    store_seal(&model->store);
    notes_cover_tables(model);
    assert_int_equal(notes_bounds(model).start, 40);
    assert_int_equal(notes_bounds(model).end, 100 + BLOCK_ROWS + 1 + 50000);
}

static void stats_and_warnings_do_not_repeat(void **state)
{
    static const Stat lost = {"lost", SEVERITY_DATA_LOSS, "events"};
    Model *model = model_new(*state);
    for (int i = 0; i < 6; i++) {
        stats_add_at(model, &lost, i % 2, 10);
        notes_warn(model, "CPU %d lost events", i % 2);
    }
    assert_int_equal(stats_row_count(model), 2);
    assert_int_equal(stats_total(model, "lost"), 60);
    assert_int_equal(warning_row_count(model), 2);
}

TEST_MAIN(TEST(equal_arg_sets_share_an_id_and_later_values_win),
          TEST(a_repeated_key_is_dropped_every_time), TEST(a_large_arg_set_drops_repeated_keys),
          TEST(bounds_reach_the_latest_end), TEST(stats_and_warnings_do_not_repeat))
