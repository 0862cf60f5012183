/* Fits a config's kernel events, categories and apps to what one device accepts. One name that it
 * does not costs all the others, and nothing says so. Private to request.c. */
#pragma once

#include "record/config/presets.h"

/* Renames what has another name there. Leaves out the rest, with a warning. */
void ftrace_rules_apply(const Builder *builder);
