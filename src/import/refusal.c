#include "import/refusal.h"

#include <ctype.h>

#include "codec/lines.h"
#include "codec/wildcard.h"
#include "import/format.h"

#define FETCH_AGAIN                                                                                \
    "Fetch it again with `adb pull`, or `sonde import --device SERIAL PATH`. Where a pipe is "     \
    "needed, use `adb exec-out` in cmd or a Unix shell."
#define SAVE_LOG "Save it with `adb logcat -d -v threadtime`."

static const struct {
    const char *magic, *advice;
} familiar[] = {
    {"\177ELF", "it is a program or library, not a recording\nPass it with --symdir."},
    {"\3757zXZ", "it is compressed with xz\nPipe it in: xz -dc FILE | sonde COMMAND -"},
    {"BZh", "it is compressed with bzip2\nPipe it in: bzip2 -dc FILE | sonde COMMAND -"},
    {"\x04\x22\x4d\x18", "it is compressed with lz4\nPipe it in: lz4 -dc FILE | sonde COMMAND -"},
    {"7z\xbc\xaf", "it is a 7-Zip archive\nUnpack it first: 7z x FILE"},
    {"version https://git-lfs", "it is only a Git LFS pointer\nFetch it with: git lfs pull"},
    {"Nettrace", "it is a .NET trace, which Sonde does not read\n"
                 "Convert it: dotnet-trace convert FILE --format speedscope"},
    {"\027\010\104tracing", "it is trace-cmd's trace.dat, which Sonde does not read\n"
                            "Convert it: trace-cmd report FILE | sonde COMMAND -"},
    {"--------- beginning of ", "it is a log with no line in logcat's default layout\n" SAVE_LOG},
    {"# callgrind format", "it is a Callgrind profile, which has no whole stacks\n"
                           "Open it in KCachegrind, or record with `sonde cpu -- PROGRAM`."},
};

/* Whether one of the first lines is as `logcat -v time` or `-v brief` writes it. */
static bool is_log_without_threads(Bytes head)
{
    enum { LINES_TO_MATCH = 10 };
    for (int count = 0; head.len && count < LINES_TO_MATCH; count++) {
        Bytes line = lines_cut(&head);
        if (wildcard_match(BYTES("*-?? ??:??:??.*"),
                           bytes_take(line, strlen("YYYY-MM-DD HH:MM:SS.")))) {
            bytes_cut_word(&line);
            bytes_cut_word(&line);
        }
        if (wildcard_match(BYTES("?/*(?????*): *"), bytes_trim(line)))
            return true;
    }
    return false;
}

bool refusal_explain_unknown(Arena *arena, Bytes head, Error *err)
{
    if (head.len == 0)
        return error_set(err, ERROR_CORRUPT, "it is empty");
    if (is_log_without_threads(head))
        return error_set(
            err, ERROR_UNSUPPORTED,
            "it is a log without thread ids, as from logcat -v time or -v brief\n" SAVE_LOG);
    for (size_t i = 0; i < COUNT_OF(familiar); i++)
        if (bytes_starts_with(head, familiar[i].magic))
            return error_set(err, ERROR_UNSUPPORTED, "%s", familiar[i].advice);
    if (bytes_equal(bytes_take(head, 4), BYTES("FLR\0")))
        return error_set(err, ERROR_UNSUPPORTED,
                         "it is a Java Flight Recorder (JFR) file, which Sonde does not read\n"
                         "Convert it with async-profiler: jfrconv -o collapsed FILE stacks.txt");

    Out *titles = out_to_memory(arena);
    for (size_t i = 0; all_formats[i]; i++)
        out_printf(titles, "%s%s", i ? ", " : "", all_formats[i]->title);
    error_set(err, ERROR_UNSUPPORTED, "it is not in a format that Sonde knows");
    return error_hint(err, "Sonde reads: %s.", out_cstring(titles));
}

/* Binary data has control characters throughout, and its line feeds follow any byte. */
bool refusal_check_unmangled(Bytes head, Error *err)
{
    enum { LEAST_FEEDS = 4, LEAST_CONTROLS = 8, BYTES_PER_CONTROL = 100 };
    bool is_utf16 = bytes_starts_with(head, "\xff\xfe");
    size_t width = is_utf16 ? 2 : 1, controls = 0, feeds = 0;
    uint16_t last = 0;
    for (size_t at = 0; at + width <= head.len; at += width) {
        uint16_t code = is_utf16 ? load_le16(head.ptr + at) : head.ptr[at];
        if (code == '\n' && last != '\r')
            return true;
        feeds += code == '\n';
        /* Text may have colours, or a run of zeros where it was damaged. */
        controls += code < ' ' && !isspace(code) && code != '\033' && (code || last);
        last = code;
    }
    if (controls < MAX_OF(head.len / width / BYTES_PER_CONTROL, (size_t)LEAST_CONTROLS))
        return true;
    if (is_utf16)
        return error_set(err, ERROR_CORRUPT,
                         "it is binary data that was saved as UTF-16 text, as PowerShell's > "
                         "does, which cannot be undone\n" FETCH_AGAIN);
    return feeds < LEAST_FEEDS || refusal_explain_line_ends(err);
}

bool refusal_explain_line_ends(Error *err)
{
    return error_set(err, ERROR_CORRUPT,
                     "it is binary data whose line ends were rewritten to CRLF, as `adb shell "
                     "cat` and PowerShell's > do\n" FETCH_AGAIN);
}
