/* What the readers of dumpsys's reports, smaps and thread dumps share. */
#pragma once

#include "import/text/scan.h"
#include "model/threads.h"

/* A report may follow a prompt or a few lines of a script, but not another tool's whole output. */
enum { DUMP_OPENING_SIZE = 1024 };

/* Calls `read` with each line, trimmed, without colours and with plain spaces. It lasts for the
 * call. A report's reader passes over what it does not know, so this warns of text in any format
 * but the one with this `is_telltale`. */
bool dump_lines_read(Import *import, bool (*is_telltale)(Bytes line),
                     void (*read)(void *context, Bytes line), void *context, Error *err);
/* For text in which every line must make sense: `read` adds the others to `skipped`. */
bool dump_lines_read_log(Import *import, SkippedLines *skipped,
                         void (*read)(void *context, Bytes line), void *context, Error *err);

/* The title of the format that a trimmed line shows, or NULL. */
const char *dump_lines_format_of(Bytes line);

/* What lies between the first `opening` and the next `closing`. Empty if either is missing. */
Bytes dump_lines_between(Bytes text, const char *opening, const char *closing);
/* The whole number that starts `text`, after any spaces. It may have commas. */
bool dump_lines_number(Bytes text, int64_t *number);
/* The process of a heading such as "** MEMINFO in pid 12 [NAME] **", or NO_ROW. */
Upid dump_lines_process(Model *model, Threads *threads, Bytes heading);
/* Makes a report's only process its app. */
void dump_lines_note_app(Model *model);
