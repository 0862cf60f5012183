/* The quick walk must find exactly what libgcc finds, or give up. */
#include "support/test.h"

#if defined(__linux__) && defined(__x86_64__)

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* The sampler is no part of the library that tests link. */
#include "preload/backtrace.c"  /* NOLINT(bugprone-suspicious-include) */
#include "preload/frame_rule.c" /* NOLINT(bugprone-suspicious-include) */

static RuleCache rules;
static Backtrace quick, thorough;
static volatile bool finished;

__attribute__((noinline)) static void walk_both_ways(void)
{
    quick.first = thorough.first = (uintptr_t)__builtin_return_address(0);
    finished = backtrace_quickly(&quick, &rules);
    backtrace_thoroughly(&thorough);
    __asm__ volatile(""); /* No tail call. */
}

static void assert_same_frames(size_t at_least)
{
    assert_true(finished);
    assert_in_range(thorough.count, at_least, CHANNEL_MAX_FRAMES);
    assert_int_equal(quick.count, thorough.count);
    assert_memory_equal(quick.frames, thorough.frames, quick.count * sizeof *quick.frames);
}

static int compare_and_walk(const void *a, const void *b)
{
    walk_both_ways();
    return memcmp(a, b, 1);
}

/* The C library's frames have no frame pointer, and use rbp for other things. */
__attribute__((noinline)) static void descend(size_t depth) /* NOLINT(misc-no-recursion) */
{
    char *room = memset(alloca(depth * 24 + 8), 0, 8);
    if (depth)
        descend(depth - 1);
    else
        qsort(room, 8, 1, compare_and_walk);
    __asm__ volatile("" : : "r"(room) : "memory");
}

static void agrees_through_variable_frames_and_the_c_library(void **state)
{
    (void)state;
    for (size_t depth = 0; depth < 20; depth++) {
        descend(depth);
        assert_same_frames(depth + 5);
        if (depth == 10)
            backtrace_forget(&rules);
    }
}

static void keeps_the_innermost_frames_of_a_deep_stack(void **state)
{
    (void)state;
    descend(CHANNEL_MAX_FRAMES + 10);
    assert_same_frames(CHANNEL_MAX_FRAMES);
}

static void *walk_in_thread(void *unused)
{
    descend(1);
    return unused;
}

static void stops_at_the_start_of_a_thread(void **state)
{
    (void)state;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, walk_in_thread, NULL), 0);
    pthread_join(thread, NULL);
    assert_same_frames(5);
}

static void walk_in_handler(int signal_number)
{
    (void)signal_number;
    descend(0);
}

static void leaves_a_signal_frame_to_libgcc(void **state)
{
    (void)state;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = walk_in_handler}, NULL);
    raise(SIGUSR1);
    assert_false(finished);
    assert_true(thorough.count > quick.count);
}

TEST_MAIN(TEST(agrees_through_variable_frames_and_the_c_library),
          TEST(keeps_the_innermost_frames_of_a_deep_stack), TEST(stops_at_the_start_of_a_thread),
          TEST(leaves_a_signal_frame_to_libgcc))

#else

static void needs_linux_on_x86_64(void **state)
{
    (void)state;
    skip();
}

TEST_MAIN(TEST(needs_linux_on_x86_64))

#endif
