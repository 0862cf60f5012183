/* Expands * and ? in the names of files, where the shell leaves that to the program, as on Windows.
 * Only arguments that name recordings are touched, so SQL and patterns of names stay as typed. */
#pragma once

#include "cli/command.h"

/* The words that `word` stands for in a place that help shows as `shape`, such as "RECORDING...".
 * `position` counts the earlier words in that place. They are the paths that match, sorted, or else
 * the word itself. Case is ignored, and a name that starts with a dot must be asked for with one.
 */
StringList wildcards_in_word(Arena *arena, const char *shape, size_t position, const char *word);
