#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/subprocess.h"
#include "support/test.h"

static const char *contents_of(Arena *arena, const char *path)
{
    Error err;
    Bytes contents;
    assert_true(file_read(arena, path, 1000, &contents, &err));
    return (const char *)contents.ptr;
}

static void an_unfinished_file_changes_nothing(void **state)
{
    Error err;
    const char *folder = test_folder(*state), *path = file_join(*state, folder, "result");
    assert_true(file_write(*state, path, BYTES("old"), &err));

    Arena *attempt = arena_new(*state);
    Out *out = out_to_file(attempt, path, &err);
    out_text(out, "half");
    out_flush(out);
    arena_free(attempt);

    StringList names = {0};
    assert_true(file_list(*state, folder, &names, &err));
    assert_int_equal(names.len, 1);
    assert_string_equal(contents_of(*state, path), "old");
}

static void links_are_written_through_but_not_removed_through(void **state)
{
    Error err;
    const char *target = test_file(*state, BYTES("old"));
    const char *folder = file_join(*state, test_folder(*state), "a/b");
    const char *link = file_join(*state, folder, "link");
    assert_true(file_make_folder(*state, folder, &err));
    assert_int_equal(symlink(target, link), 0);
    assert_true(file_write(*state, link, BYTES("new"), &err));
    assert_true(file_remove_tree(*state, folder, &err));
    assert_false(file_exists(folder));
    assert_string_equal(contents_of(*state, target), "new");
}

static void a_pipe_is_refused_without_waiting(void **state)
{
    Error err;
    Bytes contents;
    const char *path = file_join(*state, test_folder(*state), "pipe");
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_false(file_map(*state, path, &contents, &err));
    assert_error(err, ERROR_IO, "not a regular file");
}

static void large_input_and_output_flow_together(void **state)
{
    Error err;
    enum { SIZE = 3000000 };
    SubprocessSpec spec = {(const char *[]){"sh", "-c", "cat; echo note >&2; exit 3", NULL},
                           {memset(arena_alloc(*state, 1, SIZE), 'x', SIZE), SIZE}};
    Subprocess *process = subprocess_run(*state, &spec, NS_PER_MINUTE, &err);
    assert_non_null(process);
    assert_true(bytes_equal(out_contents(process->output), spec.input));
    assert_string_equal(out_cstring(process->errors), "note\n");
    assert_int_equal(process->status, 3);
}

static void a_hung_or_missing_program_is_an_error(void **state)
{
    Error err;
    SubprocessSpec hung = {(const char *[]){"sleep", "600", NULL}};
    assert_null(subprocess_run(*state, &hung, 10 * NS_PER_MS, &err));
    assert_error(err, ERROR_IO, "sleep did not finish within 10.0 ms");

    SubprocessSpec missing = {(const char *[]){"no-such-program-here", NULL}};
    /* Under QEMU a spawned child shares no memory with its parent, so it can only exit. */
    if (getenv("QEMU_LD_PREFIX")) {
        assert_int_equal(subprocess_run(*state, &missing, NS_PER_MINUTE, &err)->status, 127);
        return;
    }
    assert_null(subprocess_start(*state, &missing, &err));
    assert_error(err, ERROR_NOT_FOUND, "cannot run no-such-program-here");
}

TEST_MAIN(TEST(an_unfinished_file_changes_nothing),
          TEST(links_are_written_through_but_not_removed_through),
          TEST(a_pipe_is_refused_without_waiting), TEST(large_input_and_output_flow_together),
          TEST(a_hung_or_missing_program_is_an_error))
