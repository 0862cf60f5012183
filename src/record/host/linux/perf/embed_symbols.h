/* Makes a finished profile independent of this machine's files. */
#pragma once

#include "record/host/linux/perf/data_file.h"

/* Reads back the records at `path`, and adds features to `file` with the build id of each library
 * that they reach and the names of just the functions that they reach. Libraries are also looked
 * for as `processes` see them. A failure loses only names, and is a warning. */
void embed_symbols(DataFile *file, const char *path, IdList processes, Monitor *monitor);
