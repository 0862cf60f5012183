#include "import/format.h"

bool import_progress(Import *import, uint64_t done, Error *err)
{
    monitor_progress(import->monitor, "Reading", done, import->input.size);
    return monitor_continue(import->monitor, err);
}
