/* -o for the commands that write a page to share. */
#pragma once

#include "cli/command.h"

extern const Option page_options[];

/* Sets `*path`, to NULL without -o. Fails unless it names a page. */
bool page_options_read(const Invocation *call, const char **path, Error *err);

/* What a page calls a recording. It leaves out the folders, which its readers need not see. */
const char *page_name_of(Arena *arena, const char *recording);
