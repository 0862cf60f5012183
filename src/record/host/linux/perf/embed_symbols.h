/* Makes a finished profile independent of this machine's files. */
#pragma once

#include "record/host/linux/perf/data_file.h"
#include "record/host/linux/perf/mapped_code.h"

/* Adds features to `file` with the build ids of `reached`, and the names of just the functions that
 * samples reached. A failure loses only names, and is a warning. */
void embed_symbols(DataFile *file, Binaries *binaries, CodeList reached, Monitor *monitor);
