/* What the shells' scripts in completions/ ask, through `sonde --complete PARTIAL WORD...`.
 *
 * The answer's first line says what the shell should add by itself: "files", "programs" or
 * "nothing". Each further line is a word that starts with PARTIAL, a tab, and its description. */
#pragma once

#include "cli/command.h"

/* `words` are those before `partial`, after the name of `call->command` if they held one. */
void completion_write(const Invocation *call, char **words, const char *partial);
