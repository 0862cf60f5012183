#include "model/schema_report.h"

TABLE_DEFINE(stated_figure, STATED_FIGURE_COLUMNS,
             "The figures in a benchmark's results, dumpsys gfxinfo, dumpsys meminfo or smaps")
TABLE_DEFINE(dumped_thread, DUMPED_THREAD_COLUMNS, "Each thread of an ANR or thread dump")
