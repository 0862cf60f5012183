/* The main text of an Android bug report, as the files that its sections would be alone. */
#pragma once

#include "codec/tar.h"

bool bug_report_detect(Bytes head);
/* The sections that are recordings: vm-traces, last-anr, gfxinfo and meminfo. One that comes again
 * gets a number, as in meminfo-2. Their contents are borrowed from `text`. */
TarFiles bug_report_sections(Arena *arena, Bytes text);
