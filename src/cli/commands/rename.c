#include "cli/command.h"
#include "library/library.h"

static bool run(Invocation *call, Error *err)
{
    LibraryEntry entry;
    return library_find(call->arena, call->arguments.items[0], &entry, err) &&
           library_rename(call->arena, &entry, call->arguments.items[1], err);
}

const Command rename_command = {
    .name = "rename",
    .group = GROUP_KEEP,
    .summary = "Label a recording in the library",
    .usage = "ID NAME",
    .description = "Commands then take the name in place of the id. An empty name removes it.",
    .examples = "sonde rename last before-fix",
    .min_arguments = 2,
    .max_arguments = 2,
    .run = run,
};
