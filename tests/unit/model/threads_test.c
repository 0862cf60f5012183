#include "model/threads.h"
#include "support/test.h"

typedef struct {
    Model *model;
    Threads *threads;
} Fixture;

static Fixture set_up(void **state)
{
    Model *model = model_new(*state);
    return (Fixture){model, threads_new(*state, model)};
}

static void an_ended_tid_is_reused(void **state)
{
    Fixture f = set_up(state);
    assert_int_equal(threads_get(f.threads, 0), IDLE_UTID);
    Utid first = threads_get(f.threads, 7);
    assert_int_equal(threads_get(f.threads, 7), first);
    threads_end(f.threads, 100, 7);
    assert_int_equal(threads_find(f.threads, 7), NO_ROW);
    assert_int_not_equal(threads_get(f.threads, 7), first);
    assert_int_equal(thread_end_ts(f.model, first), 100);
}

static void tids_that_share_a_table_entry_stay_apart(void **state)
{
    Fixture f = set_up(state);
    const int64_t tids[] = {5, 5 + (1 << 15), 5 + (INT64_C(1) << 32), -5};
    for (size_t round = 0; round < 2; round++)
        for (size_t i = 0; i < COUNT_OF(tids); i++)
            assert_int_equal(threads_get(f.threads, tids[i]), i + 1);
}

static void a_process_takes_its_threads_with_it(void **state)
{
    Fixture f = set_up(state);
    Utid worker = threads_get_in(f.threads, 11, 10);
    Upid upid = threads_process_of(f.threads, worker);
    assert_int_equal(threads_get(f.threads, 11), worker);
    threads_end(f.threads, 100, 10);
    assert_int_equal(process_end_ts(f.model, upid), 100);
    assert_false(threads_is_alive(f.threads, worker));
    assert_int_not_equal(threads_get(f.threads, 11), worker);
    assert_int_not_equal(threads_get_process(f.threads, 10), upid);
}

static void a_new_process_replaces_one_whose_end_was_not_seen(void **state)
{
    Fixture f = set_up(state);
    Utid worker = threads_get_in(f.threads, 11, 10);
    Upid old = threads_get_process(f.threads, 10);
    Upid fresh = threads_start_process(f.threads, 50, 10, NO_ROW);
    assert_int_not_equal(fresh, old);
    assert_int_equal(process_end_ts(f.model, old), CELL_NULL);
    assert_int_equal(thread_start_ts(f.model, threads_get(f.threads, 10)), 50);
    assert_int_not_equal(threads_get_in(f.threads, 11, 10), worker);
}

static void a_tid_in_another_process_is_another_thread(void **state)
{
    Fixture f = set_up(state);
    Utid first = threads_get_in(f.threads, 11, 10), second = threads_get_in(f.threads, 11, 20);
    assert_int_not_equal(first, second);
    assert_int_equal(threads_get_in(f.threads, 11, 10), first);
    assert_int_equal(threads_get(f.threads, 11), second);
}

static void relations_wait_for_the_creators_process(void **state)
{
    Fixture f = set_up(state);
    Utid creator = threads_get(f.threads, 11);
    Utid child = threads_start(f.threads, 1, 12, creator);
    Utid grandchild = threads_start(f.threads, 2, 13, child);
    Upid forked = threads_start_process(f.threads, 3, 30, grandchild);
    assert_int_equal(thread_upid(f.model, grandchild), NO_ROW);

    threads_get_in(f.threads, 12, 10);
    Upid upid = threads_get_process(f.threads, 10);
    assert_int_equal(thread_upid(f.model, creator), upid);
    assert_int_equal(thread_upid(f.model, grandchild), upid);
    assert_int_equal(thread_is_main_thread(f.model, creator), 0);
    assert_int_equal(process_parent_upid(f.model, forked), upid);
    threads_set_parent(f.threads, forked, threads_get_process(f.threads, 1));
    assert_int_equal(process_parent_upid(f.model, forked), upid);
}

static void a_weaker_source_does_not_rename(void **state)
{
    Fixture f = set_up(state);
    Utid utid = threads_get(f.threads, 7);
    StrId full = model_intern_cstring(f.model, "full"), cut = model_intern_cstring(f.model, "cut");
    threads_set_name(f.threads, utid, full, THREAD_NAME_PROCESS_TREE);
    threads_set_name(f.threads, utid, cut, THREAD_NAME_KERNEL_EVENT);
    assert_true(str_same(thread_name(f.model, utid), full));
    threads_set_name(f.threads, utid, cut, THREAD_NAME_PROCESS_TREE);
    assert_true(str_same(thread_name(f.model, utid), cut));
}

TEST_MAIN(TEST(an_ended_tid_is_reused), TEST(tids_that_share_a_table_entry_stay_apart),
          TEST(a_process_takes_its_threads_with_it),
          TEST(a_new_process_replaces_one_whose_end_was_not_seen),
          TEST(a_tid_in_another_process_is_another_thread),
          TEST(relations_wait_for_the_creators_process), TEST(a_weaker_source_does_not_rename))
