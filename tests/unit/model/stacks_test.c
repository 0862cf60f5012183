#include "model/stacks.h"

#include "support/test.h"

static void a_path_is_the_same_whole_or_frame_by_frame(void **state)
{
    enum { FRAMES = 3, DEPTH = 6, ALL_PATHS = 3 + 9 + 27 + 81 + 243 + 729 };
    Model *model = model_new(*state);
    Stacks *stacks = stacks_new(*state, model);
    stacks_expect(stacks, ALL_PATHS / 4);
    uint64_t seed = 1;
    for (size_t count = 0; count < 100000; count++) {
        RowId frames[DEPTH];
        size_t depth = 1 + test_random(&seed) % DEPTH;
        for (size_t at = 0; at < depth; at++)
            frames[at] = (RowId)(test_random(&seed) % FRAMES);
        RowId whole = stacks_path(stacks, frames, depth);
        RowId callsite = NO_ROW;
        for (size_t at = depth; at-- > 0;) {
            RowId parent = callsite;
            callsite = stacks_callsite(stacks, parent, frames[at]);
            CallsiteRow row = stack_profile_callsite_row(model, callsite);
            assert_true(row.parent_id == parent && row.frame_id == frames[at]);
            assert_int_equal(row.depth, depth - 1 - at);
        }
        assert_int_equal(callsite, whole);
    }
    assert_int_equal(stack_profile_callsite_row_count(model), ALL_PATHS);
    assert_int_equal(stacks_path(stacks, NULL, 0), NO_ROW);
}

static void stacks_that_share_a_hash_stay_apart(void **state)
{
    Model *model = model_new(*state);
    Stacks *stacks = stacks_new(*state, model);
    uint32_t first = stacks_extend_hash(0, 1), second = stacks_extend_hash(0, 2);
    RowId twin = 7 + (first << 16 | first >> 16) - (second << 16 | second >> 16);
    assert_int_equal(stacks_extend_hash(first, 7), stacks_extend_hash(second, twin));
    for (int turn = 0; turn < 2; turn++) {
        assert_int_equal(stacks_path(stacks, (RowId[]){7, 1}, 2), 1);
        assert_int_equal(stacks_path(stacks, (RowId[]){twin, 2}, 2), 3);
    }
}

static void frames_differ_by_mapping_address_and_name(void **state)
{
    Model *model = model_new(*state);
    Stacks *stacks = stacks_new(*state, model);
    RowId first = stacks_named_mapping(stacks, BYTES("a.so"), MAPPING_NATIVE);
    RowId second = stacks_named_mapping(stacks, BYTES("b.so"), MAPPING_NATIVE);
    assert_int_equal(stacks_named_mapping(stacks, BYTES("a.so"), MAPPING_NATIVE), first);
    assert_int_equal(stacks_frame(stacks, first, 8, NO_STR), 0);
    assert_int_equal(stacks_frame(stacks, second, 8, NO_STR), 1);
    assert_int_equal(stacks_frame(stacks, first, 9, NO_STR), 2);
    assert_int_equal(stacks_frame(stacks, first, 8, model_intern(model, BYTES("f"))), 3);
    assert_int_equal(stacks_frame(stacks, first, 8, NO_STR), 0);
}

TEST_MAIN(TEST(a_path_is_the_same_whole_or_frame_by_frame),
          TEST(stacks_that_share_a_hash_stay_apart),
          TEST(frames_differ_by_mapping_address_and_name))
