/* The one rule for every name that a user may give with wildcards: * is any text, ? is any one
 * character, and all else stands for itself.
 *
 * This is not fnmatch or SQL's GLOB, since those give a meaning to brackets and backslashes, which
 * real names hold: byte[][], operator[], [kernel.kallsyms]. */
#pragma once

#include "base/bytes.h"

/* Whether all of `name` matches. Takes at most the product of the two lengths. */
bool wildcard_match(Bytes pattern, Bytes name);
/* Likewise, but an ASCII letter matches in either case. */
bool wildcard_match_any_case(Bytes pattern, Bytes name);
