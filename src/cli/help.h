/* Help, written from the commands' descriptions. */
#pragma once

#include "cli/command.h"

/* Lists the commands whose names start with `prefix`. */
void help_write_overview(Out *out, OutputStyle style, const char *prefix);
void help_write_command(Out *out, OutputStyle style, const Command *command);
