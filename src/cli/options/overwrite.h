/* Keeps a slip of the hand from costing the user a file. */
#pragma once

#include "cli/command.h"

/* Fails if an OPTION_OUTPUT is another output, or a file that the command line names or implies to
 * be read: a recording, an option's FILE or PATH, a word after "--". */
bool overwrite_check(const Invocation *call, Error *err);
