/* Help, written from the commands' descriptions. */
#pragma once

#include "cli/command.h"

#define HELP_PURPOSE                                                                               \
    "Sonde records what an app did, says why it was slow or large, and watches that over time."
#define HELP_RECORDINGS "A recording is a path, - for standard input, a library id, or \"last\"."

const char *help_group_name(CommandGroup group);
/* "-o, --output FILE". */
const char *help_option_spelling(Arena *arena, const Option *option);

/* Lists the commands whose names start with `prefix`. */
void help_write_overview(Out *out, OutputStyle style, const char *prefix);
void help_write_command(Out *out, OutputStyle style, const Command *command);
