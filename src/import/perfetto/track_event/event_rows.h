/* Makes the rows of a track event of any kind. */
#pragma once

#include "import/perfetto/track_event/track_event.h"

void event_rows_add(TrackEvents *events, int64_t ts, Sequence *sequence, const EventRecord *record);

/* Two of its steps, which the replay's short ways share. */
void event_rows_add_end_args(TrackEvents *events, RowId slice, ArgSetId args);

static inline void event_rows_pass_flows(Flows *flows, const EventFlow *list, size_t count,
                                         RowId slice)
{
    for (size_t i = 0; i < count; i++)
        flows_pass(flows, list[i].id, slice, list[i].ends);
}
