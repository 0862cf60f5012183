/* Keeps a slip of the hand from costing the user a file. */
#pragma once

#include "cli/command.h"

/* The one rule for what an OPTION_OUTPUT may replace, given or implied. It is never another output,
 * or a file that the command line names or implies to be read: a recording, an option's FILE or
 * PATH, a word after "--". Unless --force is given, it is empty or of the output's own kind. */
bool overwrite_check(const Invocation *call, Error *err);
