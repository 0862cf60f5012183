/* The platform layer on Windows. This program is also the child that it runs. */
#include "base/os/windows/win32.h"

#include <winsock2.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/file_lock.h"
#include "base/guard.h"
#include "base/os/file.h"
#include "base/os/socket.h"
#include "base/os/windows/command_line.h"
#include "base/path.h"
#include "base/shell_words.h"
#include "base/subprocess.h"
#include "support/test.h"

static const char *self;

static const char *contents_of(Arena *arena, const char *path)
{
    Error err;
    Bytes contents;
    assert_true(file_read(arena, path, 1000, &contents, &err));
    return (const char *)contents.ptr;
}

static size_t count_names(Arena *arena, const char *folder)
{
    Error err;
    StringList names = {0};
    assert_true(file_list(arena, folder, &names, &err));
    return names.len;
}

static void paths_have_drives_shares_and_either_separator(void **state)
{
    assert_int_equal(os_root_length("C:\\a"), 3);
    assert_int_equal(os_root_length("C:a"), 2);
    assert_int_equal(os_root_length("\\\\server\\share\\a"), 15);
    assert_int_equal(os_root_length("\\\\?\\C:\\a"), 7);
    assert_int_equal(os_root_length("\\\\?\\UNC\\server\\share\\a"), 21);
    assert_int_equal(os_root_length("a\\b"), 0);
    assert_bytes(path_last_name("C:\\a/b\\c.txt"), "c.txt");
    assert_bytes(path_last_name("C:c.txt"), "c.txt");
    assert_string_equal(file_parent(*state, "C:\\a\\b"), "C:\\a\\");
    assert_false(path_is_one_name("..\\other") || path_is_one_name("C:other"));
    assert_true(os_is_remote("//server/share/lib.so") && os_is_remote("\\??\\UNC\\server\\a.c"));
    assert_false(os_is_remote("/system/lib.so") || os_is_remote("C:\\a.c"));
}

static void a_long_path_of_any_script_works(void **state)
{
    Error err;
    const char *folder = test_folder(*state);
    while (strlen(folder) < 1000)
        folder = file_join(*state, folder, "a folder named with Größe, 中文 and 🙂");
    const char *path = file_join(*state, folder, "résumé");
    assert_true(file_make_folder(*state, folder, &err));
    assert_true(file_write(*state, path, BYTES("a\r\nb\n\x1a."), &err));
    assert_string_equal(contents_of(*state, path), "a\r\nb\n\x1a.");
    StringList names = {0};
    assert_true(file_list(*state, folder, &names, &err));
    assert_int_equal(names.len, 1);
    assert_string_equal(names.items[0], "résumé");
    assert_true(file_is_same(path, os_resolve(*state, path)));
}

static void a_file_is_replaced_while_it_is_open_and_mapped(void **state)
{
    Error err;
    Bytes mapped;
    const char *path = test_file(*state, BYTES("old"));
    Arena *reader = arena_new(*state);
    file_catch_shrinking(NULL);
    assert_true(file_open(reader, path, &err) >= 0 && file_map(reader, path, &mapped, &err));
    assert_true(file_write(*state, path, BYTES("new"), &err));
    assert_string_equal(contents_of(*state, path), "new");
    assert_bytes(mapped, "old");
    arena_free(reader);
    file_sweep(*state, file_parent(*state, path));
    assert_int_equal(count_names(*state, file_parent(*state, path)), 1);
}

static void an_unfinished_file_changes_nothing(void **state)
{
    Error err;
    const char *path = test_file(*state, BYTES("old"));
    Arena *attempt = arena_new(*state);
    Out *out = out_to_file(attempt, path, &err);
    out_text(out, "half");
    out_flush(out);
    assert_int_equal(file_sweep(*state, file_parent(*state, path)), 0);
    arena_free(attempt);
    assert_int_equal(count_names(*state, file_parent(*state, path)), 1);
    assert_string_equal(contents_of(*state, path), "old");
}

static void reading_at_an_offset_past_4_gib_leaves_the_position(void **state)
{
    Error err;
    char byte;
    int fd = file_temporary(*state, &err);
    assert_true(file_write_all(fd, BYTES("abc")));
    assert_int_equal(file_read_at(fd, (UINT64_C(1) << 32) + 1, &byte, 1), 0);
    assert_int_equal(file_read_at(fd, 1, &byte, 1), 1);
    assert_int_equal(byte, 'b');
    assert_int_equal(os_position(fd), 3);
    assert_string_equal(contents_of(*state, os_path_of_open(*state, fd)), "abc");
}

static void a_copy_of_a_private_file_is_private(void **state)
{
    Error err;
    const char *folder = test_folder(*state);
    const char *source = file_join(*state, folder, "source"),
               *copy = file_join(*state, folder, "copy");
    assert_true(file_write(*state, copy, BYTES("public"), &err));
    assert_int_equal(os_excluded_from(copy), 0);
    assert_true(os_close(os_open(source, OS_CREATE_PRIVATE)));
    assert_int_equal(os_excluded_from(source), OS_EXCLUDE_ALL);
    file_note_source_at(*state, source);
    assert_true(file_write(*state, copy, BYTES("secret"), &err));
    assert_int_equal(os_excluded_from(copy), OS_EXCLUDE_ALL);
}

static void a_lock_on_a_folder_goes_with_its_arena(void **state)
{
    const char *folder = test_folder(*state);
    Arena *owner = arena_new(*state);
    file_lock(owner, folder);
    assert_true(file_is_locked(folder));
    assert_false(file_is_locked(test_folder(*state)));
    arena_free(owner);
    assert_false(file_is_locked(folder));
}

static const char *output_of(Arena *arena, const char *const *argv)
{
    Error err;
    Subprocess *process =
        subprocess_run(arena, &(SubprocessSpec){.argv = argv}, NS_PER_MINUTE, &err);
    if (!process)
        fail_msg("%s", err.message);
    return out_cstring(process->output);
}

static void arguments_arrive_as_they_were(void **state)
{
    const char *argv[] = {self,         "echo",        "",  "a b",    "\"",     "\\",
                          "a b\\",      "\\\\\"x\\\"", "*", "%PATH%", "a&b|c^", "two\nlines",
                          "中文🙂", NULL};
    assert_string_equal(
        output_of(*state, argv),
        "[][a b][\"][\\][a b\\][\\\\\"x\\\"][*][%PATH%][a&b|c^][two\nlines][中文🙂]");

    Error err;
    char *line = command_line_join(FOR_PROGRAM, argv[0], argv + 1);
    const char *const *words = shell_words(*state, line, &err);
    free(line);
    for (size_t i = 0; argv[i]; i++)
        assert_string_equal(words[i], argv[i]);
    assert_null(shell_words(*state, "a.exe > out", &err));
    assert_error(err, ERROR_USAGE, "only a shell understands");
}

static void a_batch_file_gets_text_or_is_not_run(void **state)
{
    Error err;
    const char *program = file_join(*state, test_folder(*state), "my tool");
    const char *script = arena_printf(*state, "@\"%s\" echo %%*\r\n", self);
    assert_true(
        file_write(*state, arena_printf(*state, "%s.cmd", program), bytes_of(script), &err));
    const char *argv[] = {program, "a&echo hit", "b>c", "d e\\", NULL};
    assert_string_equal(output_of(*state, argv), "[a&echo hit][b>c][d e\\]");

    const char *const unsafe[] = {"\"&echo hit", "%PATH%", "a\necho hit"};
    for (size_t i = 0; i < COUNT_OF(unsafe); i++) {
        argv[1] = unsafe[i];
        assert_null(subprocess_start(*state, &(SubprocessSpec){.argv = argv}, &err));
        assert_error(err, ERROR_IO, "A .bat or .cmd file cannot be given");
    }
}

static void large_input_and_output_flow_together(void **state)
{
    Error err;
    enum { SIZE = 3000000 };
    SubprocessSpec spec = {.argv = (const char *[]){self, "copy", NULL},
                           .input = {memset(arena_alloc(*state, 1, SIZE), '\n', SIZE), SIZE}};
    Subprocess *process = subprocess_run(*state, &spec, NS_PER_MINUTE, &err);
    assert_non_null(process);
    assert_true(bytes_equal(out_contents(process->output), spec.input));
    assert_int_equal(process->status, 3);
}

static void a_hung_or_missing_program_is_an_error(void **state)
{
    Error err;
    SubprocessSpec hung = {.argv = (const char *[]){self, "hang", NULL}};
    assert_null(subprocess_run(*state, &hung, 10 * NS_PER_MS, &err));
    assert_error(err, ERROR_IO, "did not finish within 10.0 ms");

    SubprocessSpec missing = {.argv = (const char *[]){"no-such-program-here", NULL}};
    assert_null(subprocess_start(*state, &missing, &err));
    assert_error(err, ERROR_NOT_FOUND, "cannot run no-such-program-here");
}

static void a_peer_is_known_until_it_leaves(void **state)
{
    (void)state;
    Error err;
    uint16_t port = 0;
    OsSocket listener, second;
    assert_true(os_listen("127.0.0.1", &port, &listener, &err));
    assert_false(os_listen("127.0.0.1", &port, &second, &err));
    assert_error(err, ERROR_IO, "Choose another with --port");

    SOCKET client = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    assert_int_equal(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    SOCKET connection = accept(listener, NULL, NULL);
    assert_int_equal(send(client, "x", 1, 0), 1);
    assert_int_equal(recv(connection, &(char){0}, 1, 0), 1);
    assert_int_equal(os_peer_user(connection), PEER_SAME_USER);
    assert_false(os_peer_has_left(connection));
    closesocket(client);
    assert_int_equal(recv(connection, &(char){0}, 1, 0), 0);
    assert_true(os_peer_has_left(connection));
    assert_int_equal(os_peer_user(connection), PEER_OTHER_USER);
    os_close_socket(connection);
    os_close_socket(listener);
}

static bool exhaust(void *arena, Error *err)
{
    (void)err;
    return arena_alloc(arena, 1, (size_t)1 << 50);
}

static int compare_first_bytes(const void *a, const void *b)
{
    return COMPARE(*(const char *)a, *(const char *)b);
}

static void exhaustion_unwinds_and_ties_keep_their_order(void **state)
{
    Error err;
    assert_false(guard_run(exhaust, *state, &err));
    assert_error(err, ERROR_LIMIT, "asking for 1125899906842624 more bytes");
    char pairs[] = "b1a1c1b2a2c2b3a3c3b4a4";
    qsort(pairs, strlen(pairs) / 2, 2, compare_first_bytes);
    assert_string_equal(pairs, "a1a2a3a4b1b2b3b4c1c2c3");
}

static int be_child(char **words)
{
    if (strcmp(words[0], "hang") == 0)
        Sleep(INFINITE);
    char text[4096];
    for (char **word = words + 1; *word; word++)
        file_write_all(OS_STDOUT, (Bytes){(uint8_t *)text,
                                          (size_t)snprintf(text, sizeof text, "[%s]", *word)});
    for (int64_t count;
         strcmp(words[0], "copy") == 0 && (count = os_read(OS_STDIN, text, sizeof text)) > 0;)
        file_write_all(OS_STDOUT, (Bytes){(uint8_t *)text, (size_t)count});
    return 3;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return be_child(argv + 1);
    char path[4096];
    GetModuleFileNameA(NULL, path, sizeof path);
    self = path;
    const struct CMUnitTest tests[] = {
        TEST(paths_have_drives_shares_and_either_separator),
        TEST(a_long_path_of_any_script_works),
        TEST(a_file_is_replaced_while_it_is_open_and_mapped),
        TEST(an_unfinished_file_changes_nothing),
        TEST(reading_at_an_offset_past_4_gib_leaves_the_position),
        TEST(a_copy_of_a_private_file_is_private),
        TEST(a_lock_on_a_folder_goes_with_its_arena),
        TEST(arguments_arrive_as_they_were),
        TEST(a_batch_file_gets_text_or_is_not_run),
        TEST(large_input_and_output_flow_together),
        TEST(a_hung_or_missing_program_is_an_error),
        TEST(a_peer_is_known_until_it_leaves),
        TEST(exhaustion_unwinds_and_ties_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
