#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "support/test.h"

enum { SMALL = 256 * 1024, LARGE = 5 * 1024 * 1024 };

static const char *file_of_ones(Arena *arena, size_t size)
{
    return test_file(arena, (Bytes){memset(arena_alloc(arena, 1, size), 1, size), size});
}

static size_t sum_of(Bytes bytes)
{
    size_t sum = 0;
    for (size_t i = 0; i < bytes.len; i++)
        sum += bytes.ptr[i];
    return sum;
}

static void unasked_it_takes_a_copy_and_leaves_signals_alone(void **state)
{
    Error err;
    struct sigaction before, after;
    sigaction(SIGBUS, NULL, &before);
    for (size_t size = SMALL; size <= LARGE; size += LARGE - SMALL) {
        const char *path = file_of_ones(*state, size);
        Bytes plain, trusted;
        assert_true(file_map(*state, path, &plain, &err));
        assert_true(file_map_trusted(*state, path, &trusted, &err));
        assert_int_equal(truncate(path, 0), 0);
        file_forget_pages(plain);
        file_forget_pages(trusted);
        assert_int_equal(sum_of(plain), size);
        assert_int_equal(sum_of(trusted), size);
    }
    assert_true(file_check_mapped(*state, &err));
    sigaction(SIGBUS, NULL, &after);
    assert_true(before.sa_handler == after.sa_handler);
}

static volatile sig_atomic_t foreign_signals;

static void count_signal(int signal_number)
{
    (void)signal_number;
    foreign_signals++;
}

static void *read_all(void *contents)
{
    return sum_of(*(const Bytes *)contents) == 0 ? contents : NULL;
}

static void once_asked_a_loss_on_any_thread_fails_only_its_own_arenas(void **state)
{
    Error err;
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = count_signal}, NULL);
    file_catch_shrinking(NULL);
    const char *path = file_of_ones(*state, LARGE);
    Arena *job = arena_new(*state), *other_job = arena_new(*state), *scratch = arena_new(job);
    Bytes contents;
    assert_true(file_map(scratch, path, &contents, &err));
    assert_int_equal(truncate(path, 0), 0);
    pthread_t reader;
    void *zeros;
    assert_int_equal(pthread_create(&reader, NULL, read_all, &contents), 0);
    pthread_join(reader, &zeros);
    assert_non_null(zeros);
    arena_free(scratch);

    assert_true(file_check_mapped(other_job, &err));
    assert_false(file_check_mapped(job, &err));
    assert_error(err, ERROR_IO, path);
    assert_int_equal(foreign_signals, 0);
    raise(SIGBUS);
    assert_int_equal(foreign_signals, 1);
}

TEST_MAIN(TEST(unasked_it_takes_a_copy_and_leaves_signals_alone),
          TEST(once_asked_a_loss_on_any_thread_fails_only_its_own_arenas))
