#include "record/android/adb.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/os/file.h"
#include "base/subprocess.h"
#include "base/units.h"
#include "codec/escape.h"
#include "record/android/sdk.h"

#define DEFAULT_TIMEOUT (30 * NS_PER_SECOND)
#define POLL_PERIOD (50 * NS_PER_MS)
/* A step that is under way at a stop may finish, so that the device is in a known state. */
#define STOP_GRACE (2 * NS_PER_SECOND)
#define END_MARK "sonde-status="
#define FREE_SPACE_HINT "Free some space on the device."

enum { MAX_ARGUMENTS = 8, SLOWEST_PUSH_BYTES_PER_SECOND = 1024 * 1024 };

static const struct {
    const char *sign, *cause;
    ErrorKind kind;
} client_failures[] = {
    {"device unauthorized", "the device has not authorised this computer", ERROR_PERMISSION},
    {"device offline", "the connection to the device was lost", ERROR_IO},
    {"' not found", "the connection to the device was lost", ERROR_NOT_FOUND},
    {"error: closed", "the connection to the device was lost", ERROR_IO},
    {"No space left", "the device ran out of storage", ERROR_LIMIT},
};

bool adb_init(Adb *adb, Arena *arena, Monitor *monitor, Error *err)
{
    *adb = (Adb){arena, monitor, sdk_find_adb(arena), .timeout = DEFAULT_TIMEOUT,
                 .is_cancellable = true};
    Bytes timeout = bytes_of(getenv("SONDE_ADB_TIMEOUT"));
    if (timeout.len && (!units_parse_duration(timeout, &adb->timeout, err) || adb->timeout <= 0 ||
                        adb->timeout > 60 * NS_PER_MINUTE))
        return error_set(err, ERROR_USAGE, "SONDE_ADB_TIMEOUT must be a time of up to 1h, as 90s");
    return adb->program || error_set(err, ERROR_NOT_FOUND,
                                     "adb was not found\nInstall Android's platform tools, and put "
                                     "adb in PATH or its path in ADB.");
}

const char *adb_quote(const Adb *adb, const char *text)
{
    Arena *scratch = arena_new(adb->arena);
    Out *out = out_to_memory(scratch);
    escape_shell(out, bytes_of(text));
    const char *quoted = arena_cstring(adb->arena, out_contents(out));
    arena_free(scratch);
    return quoted;
}

/* Old devices end lines as a terminal does, and Perfetto colours its log. */
static Bytes plain_text(Arena *arena, Bytes text)
{
    uint8_t *plain = arena_alloc(arena, text.len + 1, 1);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '\033') {
            while (i < text.len && !isalpha(text.ptr[i]))
                i++;
        } else if (text.ptr[i] != '\r') {
            plain[len++] = text.ptr[i];
        }
    }
    return bytes_trim((Bytes){plain, len});
}

static Subprocess *start(const Adb *adb, Arena *arena, const char *const *arguments, Error *err)
{
    const char *argv[MAX_ARGUMENTS] = {adb->program, "-s", adb->serial};
    size_t count = adb->serial ? 3 : 1;
    while (*arguments)
        argv[count++] = *arguments++;
    argv[count] = NULL;
    return subprocess_start(arena, &(SubprocessSpec){.argv = argv}, err);
}

static bool fail_timeout(const char *step, int64_t timeout, Error *err)
{
    return error_set(err, ERROR_IO,
                     "adb gave no answer for %s while %s\n"
                     "Reconnect the device, or allow it longer with SONDE_ADB_TIMEOUT.",
                     units_format(UNIT_NS, (double)timeout).text, step);
}

static bool fail_step(const char *step, Bytes said, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(client_failures); i++)
        if (bytes_contains(said, client_failures[i].sign))
            return error_set(err, client_failures[i].kind, "%s while %s\n%s",
                             client_failures[i].cause, step,
                             client_failures[i].kind == ERROR_LIMIT
                                 ? FREE_SPACE_HINT
                                 : "Reconnect it, and check it with `sonde devices`.");
    return error_set(err, ERROR_IO, "%s failed: %.*s", step, BYTES_ARG(said));
}

/* Returns what adb printed on both streams, in the Adb's arena. */
static bool run(Adb *adb, const char *step, const char *const *arguments, int64_t timeout,
                Bytes *output, Bytes *errors, int *status, Error *err)
{
    if (adb->is_cancellable && !monitor_continue(adb->monitor, err))
        return false;
    Arena *scratch = arena_new(adb->arena);
    Subprocess *client = start(adb, scratch, arguments, err);
    bool ok = client != NULL;
    int64_t deadline = clock_monotonic() + timeout;
    while (ok && !subprocess_poll(client, POLL_PERIOD)) {
        bool is_stopping = adb->is_cancellable && monitor_stop_requested(adb->monitor);
        if (is_stopping)
            deadline = MIN_OF(deadline, clock_monotonic() + STOP_GRACE);
        if (clock_monotonic() > deadline)
            ok = is_stopping ? monitor_continue(adb->monitor, err)
                             : fail_timeout(step, timeout, err);
    }
    if (ok) {
        *output = plain_text(adb->arena, out_contents(client->output));
        *errors = plain_text(adb->arena, out_contents(client->errors));
        *status = client->status;
    }
    arena_free(scratch);
    return ok;
}

static bool run_to_success(Adb *adb, const char *step, const char *const *arguments,
                           int64_t timeout, Bytes *output, Error *err)
{
    Bytes errors;
    int status;
    if (!run(adb, step, arguments, timeout, output, &errors, &status, err))
        return false;
    /* Transfers report their failures on standard output. */
    return status == 0 || fail_step(step, errors.len ? errors : *output, err);
}

bool adb_run(Adb *adb, const char *step, const char *const *arguments, Bytes *output, Error *err)
{
    return run_to_success(adb, step, arguments, adb->timeout, output, err);
}

bool adb_is_over_network(const Adb *adb)
{
    const char *colon = strrchr(adb->serial, ':');
    int64_t port;
    return colon && bytes_to_int(bytes_of(colon + 1), &port);
}

void adb_reconnect(const Adb *adb, const Error *failure)
{
    if (failure->kind != ERROR_NOT_FOUND || !adb_is_over_network(adb))
        return;
    Adb server = *adb;
    server.serial = NULL;
    server.is_cancellable = true;
    Bytes said;
    Error ignored;
    adb_run(&server, "reconnecting", (const char *[]){"connect", adb->serial, NULL}, &said,
            &ignored);
}

bool adb_shell(Adb *adb, const char *step, const char *script, AdbReply *reply, Error *err)
{
    /* Only the mark proves that the script ran to its end, and old devices pass no status. */
    const char *marked =
        arena_printf(adb->arena, "(%s) 2>&1; s=$?; echo; echo " END_MARK "$s", script);
    Bytes output, errors;
    int client_status;
    if (!run(adb, step, (const char *[]){"shell", marked, NULL}, adb->timeout, &output, &errors,
             &client_status, err))
        return false;
    size_t line_end = bytes_find_last_byte(output, '\n');
    size_t last_line = line_end == BYTES_NOT_FOUND ? 0 : line_end + 1;
    Bytes mark = bytes_skip(output, last_line);
    int64_t status;
    if (!bytes_eat(&mark, END_MARK) || !bytes_to_int(mark, &status))
        return fail_step(step, errors.len ? errors : BYTES("error: closed"), err);
    *reply = (AdbReply){bytes_trim(bytes_take(output, last_line)), (int)status};
    return true;
}

bool adb_shell_ok(Adb *adb, const char *step, const char *script, Error *err)
{
    AdbReply reply = {0};
    return adb_shell(adb, step, script, &reply, err) &&
           (reply.status == 0 || fail_step(step, reply.output, err));
}

bool adb_push_file(Adb *adb, const char *step, const char *path, const char *destination,
                   Error *err)
{
    Bytes contents, output;
    if (!file_map(adb->arena, path, &contents, err))
        return false;
    int64_t allowance = (int64_t)(contents.len / SLOWEST_PUSH_BYTES_PER_SECOND) * NS_PER_SECOND;
    const char *source = path[0] == '-' ? file_join(adb->arena, ".", path) : path;
    return run_to_success(adb, step, (const char *[]){"push", source, destination, NULL},
                          adb->timeout + allowance, &output, err);
}

/* Standard input would be simpler, but does not reach the device before Android 7. */
bool adb_push_bytes(Adb *adb, const char *step, Bytes data, const char *destination, Error *err)
{
    Arena *scratch = arena_new(adb->arena);
    int fd;
    const char *path = file_temporary_named(scratch, &fd, err);
    /* The copy takes this mode, and another user reads it. */
    bool ok = path &&
              ((file_write_all(fd, data) && os_make_readable_by_all(fd)) ||
               error_errno(err, "cannot write %s", path)) &&
              adb_push_file(adb, step, path, destination, err);
    arena_free(scratch);
    return ok;
}

/* Android 5 has no stat. Its `ls -l`, like later ones, puts the size before the date. */
static bool size_in_listing(Bytes listing, int64_t *size)
{
    for (Bytes previous = {0}, word; (word = bytes_cut_word(&listing)).len; previous = word)
        if (word.len == strlen("1970-01-01") && word.ptr[4] == '-' && word.ptr[7] == '-' &&
            isdigit(word.ptr[0]))
            return bytes_to_int(previous, size);
    return false;
}

bool adb_file_size(Adb *adb, const char *path, int64_t *size, Error *err)
{
    static const char step[] = "measuring the recording";
    AdbReply reply = {0};
    const char *script = arena_printf(adb->arena,
                                      "f=%s; if [ -f \"$f\" ]; then stat -L -c %%s \"$f\" "
                                      "2>/dev/null || ls -l \"$f\"; else echo -1; fi",
                                      adb_quote(adb, path));
    if (!adb_shell(adb, step, script, &reply, err))
        return false;
    return bytes_to_int(reply.output, size) || size_in_listing(reply.output, size) ||
           fail_step(step, reply.output, err);
}

static bool receive(const Adb *adb, Subprocess *client, int64_t size, Out *file, Error *err)
{
    static const char step[] = "pulling the recording";
    int64_t received = 0, heard_at = clock_monotonic();
    for (bool ended = false; !ended && !file->failure;) {
        if (adb->is_cancellable && !monitor_continue(adb->monitor, err))
            return false;
        ended = subprocess_poll(client, POLL_PERIOD);
        Bytes piece = out_contents(client->output);
        if (piece.len)
            heard_at = clock_monotonic();
        else if (clock_monotonic() - heard_at > adb->timeout)
            return fail_timeout(step, adb->timeout, err);
        out_bytes(file, piece);
        received += (int64_t)piece.len;
        client->output->len = 0;
        monitor_progress(adb->monitor, "Pulling", (uint64_t)received, (uint64_t)size);
    }
    if (received == size || file->failure)
        return out_finish(file, err);
    return error_set(err, ERROR_IO, "%s failed: %" PRId64 " of its %" PRId64 " bytes arrived", step,
                     received, size);
}

/* `adb pull` is refused in Android 9's trace folder, and shows no progress to a program. */
bool adb_pull(Adb *adb, const char *path, int64_t size, const char *destination, Error *err)
{
    const char *script = arena_printf(adb->arena, "cat %s 2>/dev/null", adb_quote(adb, path));
    Arena *scratch = arena_new(adb->arena);
    Out *file = out_to_file(scratch, destination, err);
    Subprocess *client =
        file ? start(adb, scratch, (const char *[]){"exec-out", script, NULL}, err) : NULL;
    bool ok = client && receive(adb, client, size, file, err);
    arena_free(scratch);
    return ok;
}
