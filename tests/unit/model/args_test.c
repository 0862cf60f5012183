#include "model/args.h"
#include "support/test.h"

enum { SET_COUNT = 3000, MOST_ARGS = 40 };

/* Keys repeat in the longer sets, and some sets are equal or empty. */
static size_t make_set(Model *model, size_t number, Arg args[MOST_ARGS])
{
    size_t count = number % MOST_ARGS;
    for (size_t i = 0; i < count; i++)
        args[i] = arg_int(model_intern(model, (Bytes){&(uint8_t){(uint8_t)(i % 20)}, 1}),
                          (int64_t)(number % 2000 + i));
    return count;
}

static void store_batch(Model *model, StrPool *blobs, ArgSetId ids[SET_COUNT])
{
    ArgBatch batch = {.arena = model->arena};
    Arg args[MOST_ARGS];
    for (size_t i = 0; i < SET_COUNT; i++) {
        arg_batch_add(&batch, args, make_set(model, i, args), &ids[i]);
        if (i == 100 || i == SET_COUNT - 1)
            arg_batch_store(&batch, blobs);
    }
}

static void a_batch_gives_the_ids_that_storing_each_gives(void **state)
{
    Model *model = model_new(*state);
    ArgSetId ids[SET_COUNT];
    store_batch(model, model->store.blobs, ids);
    Arg args[MOST_ARGS];
    for (size_t i = 0; i < SET_COUNT; i++)
        assert_int_equal(args_store(model, args, make_set(model, i, args)), ids[i]);
}

static void adopted_sets_keep_their_keys_and_values(void **state)
{
    Model *model = model_new(*state);
    Arg args[MOST_ARGS], wanted, found;
    args_store(model, args, make_set(model, 7, args));
    StrPool *blobs = strpool_new(*state);
    strpool_reserve(blobs, 1000);
    ArgSetId ids[SET_COUNT];
    store_batch(model, blobs, ids);
    ArgSetId base = args_adopt(model, blobs);
    for (size_t i = 0; i < SET_COUNT; i++) {
        ArgSetId stored = args_store(model, args, make_set(model, i, args));
        ArgReader adopted = args_read(model, ids[i] == NO_ROW ? NO_ROW : base + ids[i]);
        for (ArgReader reader = args_read(model, stored); args_next(&reader, &wanted);) {
            assert_true(args_next(&adopted, &found));
            assert_true(str_same(found.key, wanted.key) && found.integer == wanted.integer);
        }
        assert_false(args_next(&adopted, &found));
    }
}

TEST_MAIN(TEST(a_batch_gives_the_ids_that_storing_each_gives),
          TEST(adopted_sets_keep_their_keys_and_values))
