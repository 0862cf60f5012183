#include "fuzz.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/guard.h"

/* Of CPU time: libFuzzer's own limit is on the wall clock, which a busy machine trips. */
enum { LONGEST_CASE_SECONDS = 10 };

typedef struct {
    Arena *arena;
    Bytes data;
} Case;

bool fuzz_choose(const FuzzPart *parts, size_t count, Arena *arena, Bytes data, Error *err)
{
    return data.len && parts[(uint8_t)(data.ptr[0] - 'a') % count](arena, bytes_skip(data, 1), err);
}

bool fuzz_input(Arena *arena, Bytes data, Input *input, Error *err)
{
    int fd = file_temporary(arena, err);
    *input = (Input){"input", fd, data.len, bytes_take(data, INPUT_HEAD_SIZE)};
    return fd >= 0 && file_write_all(fd, data);
}

const char *fuzz_path(Arena *arena, Bytes data, Error *err)
{
    Input input;
    return fuzz_input(arena, data, &input, err)
               ? arena_printf(arena, FUZZ_PATH_PREFIX "%d", input.fd)
               : NULL;
}

static void remove_folder(void *path)
{
    Error err;
    Arena *arena = arena_new(NULL);
    file_remove_tree(arena, path, &err);
    arena_free(arena);
}

const char *fuzz_folder(Arena *arena, Error *err)
{
    const char *parent = getenv("TMPDIR");
    char *path = file_join(arena, parent ? parent : "/tmp", FUZZ_FOLDER_NAME "XXXXXX");
    if (!mkdtemp(path)) {
        error_errno(err, "cannot make %s", path);
        return NULL;
    }
    arena_on_free(arena, remove_folder, path);
    return path;
}

Bytes fuzz_cut(Arena *arena, Bytes *rest, uint8_t separator)
{
    Bytes part = bytes_cut(rest, separator);
    uint8_t *copy = arena_alloc(arena, 1, part.len);
    if (part.len)
        memcpy(copy, part.ptr, part.len);
    return (Bytes){copy, part.len};
}

static bool run_case(void *context, Error *err)
{
    const Case *one = context;
    return fuzz_one(one->arena, one->data, err);
}

static void report_hang(int signal_number)
{
    (void)signal_number;
    static const char message[] = "ERROR: one input takes too long\n";
    if (write(STDERR_FILENO, message, sizeof message - 1) >= 0)
        abort();
}

static void limit_time(int seconds)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

bool fuzz_run(Bytes data, Error *err)
{
    signal(SIGPROF, report_hang);
    limit_time(LONGEST_CASE_SECONDS);
    *err = (Error){0};
    Case one = {arena_new(NULL), data};
    bool ok = guard_run(run_case, &one, err);
    arena_free(one.arena);
    limit_time(0);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error err;
    fuzz_run((Bytes){data, size}, &err);
    return 0;
}
