#include "support/test.h"

#include <stdlib.h>

#include "sonde.h"

static SondeRecording *open_profile(Arena *arena, unsigned flags)
{
    const char *path = test_file(arena, BYTES("main;parse 1\nmain;draw;text 4\nmain;draw 2\n"));
    SondeRecording *recording = sonde_open(path, NULL, flags | SONDE_OPEN_NO_CACHE, NULL);
    assert_non_null(recording);
    return recording;
}

static void steps_through_values_of_every_type(void **state)
{
    SondeRecording *recording = open_profile(*state, 0);
    SondeQuery *query = sonde_query(
        recording, "SELECT 0; SELECT 7 AS n, 2.5, 'a', x'0001', NULL; CREATE TABLE later(n)", NULL);
    assert_int_equal(sonde_column_count(query), 5);
    assert_string_equal(sonde_column_name(query, 0), "n");
    assert_null(sonde_column_name(query, 5));
    assert_int_equal(sonde_column_type(query, 0), SONDE_NULL);

    assert_int_equal(sonde_step(query, NULL), 1);
    const SondeType types[] = {SONDE_INT,  SONDE_REAL, SONDE_TEXT,
                               SONDE_BLOB, SONDE_NULL, SONDE_NULL};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        assert_int_equal(sonde_column_type(query, i), types[i]);
    assert_true(sonde_column_real(query, 0) == 7 && sonde_column_int(query, 1) == 2);
    assert_string_equal(sonde_column_text(query, 2), "a");
    assert_null(sonde_column_text(query, 0));
    size_t length;
    assert_memory_equal(sonde_column_bytes(query, 3, &length), "\0\1", 2);
    assert_int_equal(length, 2);

    assert_int_equal(sonde_step(query, NULL), 0);
    assert_int_equal(sonde_step(query, NULL), 0);
    assert_non_null(sonde_query(recording, "SELECT * FROM later", NULL));
    sonde_query_free(query);
    sonde_close(recording);
}

static void queries_nest(void **state)
{
    SondeRecording *recording = open_profile(*state, 0);
    SondeQuery *outer = sonde_query(recording, "SELECT sonde_weight FROM perf_sample", NULL);
    int64_t total = 0;
    while (sonde_step(outer, NULL) > 0) {
        SondeQuery *inner =
            sonde_query(recording, "SELECT count(*) FROM stack_profile_frame", NULL);
        assert_int_equal(sonde_step(inner, NULL), 1);
        total += sonde_column_int(outer, 0) * sonde_column_int(inner, 0);
        sonde_query_free(inner);
    }
    assert_int_equal(total, 7 * 4);
    sonde_close(recording);
}

static void failures_say_why(void **state)
{
    SondeError error;
    assert_null(sonde_open(test_file(*state, BYTES("")), NULL, SONDE_OPEN_NO_CACHE, &error));
    assert_int_equal(error.status, SONDE_ERROR_INVALID);
    assert_null(sonde_query(NULL, "SELECT 1", &error));
    assert_int_equal(error.status, SONDE_ERROR_USAGE);

    SondeRecording *recording = open_profile(*state, SONDE_OPEN_SANDBOX);
    assert_null(sonde_query(recording, "SELECT * FROM slise", &error));
    assert_int_equal(error.status, SONDE_ERROR_NOT_FOUND);
    assert_non_null(strstr(error.message, "Did you mean slice?"));
    assert_null(sonde_query(recording, "ATTACH ':memory:' AS other", &error));
    assert_int_equal(error.status, SONDE_ERROR_PERMISSION);
    assert_null(sonde_call_tree(recording, "no-such-event", &error));
    assert_int_equal(error.status, SONDE_ERROR_NOT_FOUND);

    sonde_cancel(recording);
    assert_null(sonde_query(recording, "SELECT 1", &error));
    assert_int_equal(error.status, SONDE_ERROR_CANCELLED);
    assert_non_null(sonde_query(recording, "SELECT 1", &error));
    assert_int_equal(error.status, SONDE_OK);
    sonde_close(recording);
}

static void gives_a_call_tree_and_a_summary(void **state)
{
    SondeRecording *recording = open_profile(*state, 0);
    SondeCallTree *tree = sonde_call_tree(recording, NULL, NULL);
    const SondeCallNode expected[] = {{"main", .parent = SONDE_NO_PARENT, .total_weight = 7},
                                      {"draw", .parent = 0, .self_weight = 2, .total_weight = 6},
                                      {"text", .parent = 1, .self_weight = 4, .total_weight = 4},
                                      {"parse", .parent = 0, .self_weight = 1, .total_weight = 1}};
    assert_int_equal(tree->node_count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(tree->nodes[i].function, expected[i].function);
        assert_int_equal(tree->nodes[i].parent, expected[i].parent);
        assert_int_equal(tree->nodes[i].self_weight, expected[i].self_weight);
        assert_int_equal(tree->nodes[i].total_weight, expected[i].total_weight);
    }
    sonde_call_tree_free(tree);

    assert_null(sonde_summary(recording, NULL, (SondeFormat)(SONDE_FORMAT_JSON + 1), NULL));
    char *rows = sonde_summary(recording, NULL, SONDE_FORMAT_CSV, NULL);
    assert_non_null(strstr(rows, "section,item,row,column,value"));
    free(rows);
    char *summary = sonde_summary(recording, NULL, SONDE_FORMAT_JSON, NULL);
    assert_true(summary[0] == '{' && strstr(summary, "\"text\""));
    free(summary);
    assert_null(sonde_warning(recording, 0));
    sonde_close(recording);
}

TEST_MAIN(TEST(steps_through_values_of_every_type), TEST(queries_nest), TEST(failures_say_why),
          TEST(gives_a_call_tree_and_a_summary))
