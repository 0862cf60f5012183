#include "model/schema_core.h"

TABLE_DEFINE(process, PROCESS_COLUMNS, "Processes; the id is a upid")
TABLE_DEFINE(thread, THREAD_COLUMNS, "Threads; the id is a utid")
TABLE_DEFINE(metadata, METADATA_COLUMNS, "Facts about the recording and the device")
TABLE_DEFINE(stats, STATS_COLUMNS, "Counts of what was lost, skipped or malformed")
TABLE_DEFINE(warning, WARNING_COLUMNS, "What to know before trusting the recording")
