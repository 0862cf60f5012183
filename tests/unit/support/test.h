/* What every unit test includes:
 *
 *     static void adds_up(void **state) { Arena *arena = *state; ... }
 *     TEST_MAIN(TEST(adds_up), ...)
 *
 * Each test gets a fresh arena as its state. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"
#include "base/error.h"

#ifdef _WIN32
#define setenv(name, value, overwrite) _putenv_s(name, value)
#define unsetenv(name) _putenv_s(name, "")
#endif

#define TEST(function) cmocka_unit_test_setup_teardown(function, test_set_up, test_tear_down)

#define TEST_MAIN(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

#define assert_bytes(bytes, expected) assert_string_equal(arena_cstring(*state, bytes), expected)

#define assert_error(err, expected_kind, part)                                                     \
    do {                                                                                           \
        if (!strstr((err).message, part))                                                          \
            fail_msg("\"%s\" lacks \"%s\"", (err).message, part);                                  \
        assert_int_equal((err).kind, expected_kind);                                               \
    } while (0)

int test_set_up(void **state);
int test_tear_down(void **state);

/* An empty folder that is removed with the arena. */
const char *test_folder(Arena *arena);
/* The path of a new file with these contents. */
const char *test_file(Arena *arena, Bytes contents);
/* The next number of a repeatable sequence. */
uint64_t test_random(uint64_t *seed);
