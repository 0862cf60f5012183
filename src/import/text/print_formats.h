/* How the kernel prints each event that has a handler, and the reading of such text into the
 * fields that Perfetto's recorder would have written. */
#pragma once

#include "base/arena.h"
#include "codec/perfetto/ftrace_catalog.h"
#include "import/message.h"

typedef struct PrintFormat PrintFormat;
typedef struct PrintFormats PrintFormats;

/* Lives as long as `arena`. */
PrintFormats *print_formats_new(Arena *arena);
/* NULL if Sonde does not read events of this name from text. */
const PrintFormat *print_formats_find(const PrintFormats *formats, Bytes event);

/* False if `text` fits none of the ways in which the event is printed. `fields` borrows from it. */
bool print_format_read(const PrintFormat *format, Bytes text, FtraceId *id, Message *fields);
