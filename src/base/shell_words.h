/* Turns a typed command into the words that a shell would pass to the program. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Handles quotes, ~, variables and wildcards, and runs nothing. Pipes, redirections and lists are
 * ERROR_USAGE. The result has at least one word and ends with NULL. NULL on failure. */
const char *const *shell_words(Arena *arena, const char *command, Error *err);
