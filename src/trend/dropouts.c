#include "trend/dropouts.h"

#include "analysis/compare/headlines.h"

static void remove_from(const History *history, Track *track)
{
    Reading *readings = track->readings.items;
    size_t kept = 0, usual_count = 0, usual_runs = 0;
    for (size_t first = 0, end = 0; first < track->readings.len; first = end) {
        uint32_t point = history->runs.items[readings[first].run].point;
        while (end < track->readings.len && history->runs.items[readings[end].run].point == point)
            end++;
        size_t count = end - first, runs = history->points.items[point].run_count;
        if (2 * count < usual_count && runs >= usual_runs)
            continue;
        memmove(readings + kept, readings + first, count * sizeof *readings);
        kept += count;
        usual_count = count;
        usual_runs = runs;
    }
    track->readings.len = kept;
}

void dropouts_remove(History *history)
{
    for (size_t i = 0; i < history->tracks.len; i++)
        if (headline_names_launch_time(bytes_of(history->tracks.items[i].figure.name)))
            remove_from(history, &history->tracks.items[i]);
}
