#include "record/ios/xcrun.h"

#include "base/clock.h"

enum { COMPLAINT_MAX_LENGTH = 600 };

#define QUESTION_TIMEOUT (60 * NS_PER_SECOND)

bool ios_has_tools(Arena *arena)
{
    return subprocess_find(arena, "xcrun") != NULL;
}

Bytes xcrun_complaint(Arena *arena, Subprocess *process)
{
    Bytes text = bytes_trim(bytes_of(
        arena_printf(arena, "%.*s\n%.*s", BYTES_ARG(bytes_trim(out_contents(process->output))),
                     BYTES_ARG(out_contents(process->errors)))));
    return text.len ? bytes_skip(text, text.len - MIN_OF(text.len, (size_t)COMPLAINT_MAX_LENGTH))
                    : BYTES("it gave no reason");
}

bool xcrun_ask(Arena *arena, const char *const *argv, int64_t timeout, Bytes *output, Error *err)
{
    if (!ios_has_tools(arena))
        return error_set(err, ERROR_NOT_FOUND,
                         "xcrun was not found\n"
                         "Simulators are recorded on a Mac with Xcode. An export made there can "
                         "be opened anywhere.");
    Subprocess *process =
        subprocess_run(arena, &(SubprocessSpec){argv}, timeout ? timeout : QUESTION_TIMEOUT, err);
    if (!process)
        return error_wrap(err, "xcrun %s %s", argv[1], argv[2]);
    *output = out_contents(process->output);
    if (process->status == 0)
        return true;
    Bytes complaint = xcrun_complaint(arena, process);
    error_set(err, ERROR_IO, "xcrun %s %s failed: %.*s", argv[1], argv[2], BYTES_ARG(complaint));
    return bytes_contains(complaint, "unable to find utility") &&
           error_hint(err, "The Command Line Tools alone lack it. Install Xcode, then run: sudo "
                           "xcode-select -s /Applications/Xcode.app");
}

bool ios_check_developer_mode(Arena *arena, Error *err)
{
    const char *argv[] = {"DevToolsSecurity", "-status", NULL};
    Error unknown;
    Subprocess *process =
        subprocess_run(arena, &(SubprocessSpec){argv}, QUESTION_TIMEOUT, &unknown);
    if (!process || !bytes_contains(out_contents(process->output), "disabled"))
        return true;
    return error_set(err, ERROR_PERMISSION,
                     "Developer Mode is off on this Mac, so xctrace may wait for a password\n"
                     "Turn it on: sudo DevToolsSecurity -enable");
}

bool ios_list_templates(Arena *arena, StringList *names, Error *err)
{
    Bytes text;
    if (!xcrun_ask(arena, (const char *[]){"xcrun", "xctrace", "list", "templates", NULL}, 0, &text,
                   err))
        return false;
    while (text.len > 0) {
        Bytes line = bytes_trim(bytes_cut(&text, '\n'));
        if (line.len > 0 && !bytes_starts_with(line, "=="))
            VEC_PUSH(arena, names, arena_cstring(arena, line));
    }
    return true;
}
