#include "base/file.h"
#include "cli/command.h"
#include "library/library.h"

static bool run(Invocation *call, Error *err)
{
    /* All are found first, so that a mistyped one removes nothing. */
    LibraryEntry *entries = ARENA_ARRAY(call->arena, LibraryEntry, call->arguments.len);
    for (size_t i = 0; i < call->arguments.len; i++)
        if (!library_find(call->arena, call->arguments.items[i], &entries[i], err))
            return false;

    for (size_t i = 0; i < call->arguments.len; i++) {
        bool was_named_twice = !file_exists(entries[i].folder);
        if (was_named_twice)
            continue;
        if (!library_remove(call->arena, &entries[i], err))
            return false;
        monitor_info(call->monitor, "Removed %s.", entries[i].id);
    }
    return true;
}

const Command rm_command = {
    .name = "rm",
    .group = GROUP_KEEP,
    .summary = "Remove recordings from the library",
    .usage = "ID...",
    .description = "Files outside the library are never removed.",
    .examples = "sonde rm last\nsonde rm 3fa9 b07c",
    .min_arguments = 1,
    .max_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
