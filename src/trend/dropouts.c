#include "trend/dropouts.h"

#include "analysis/compare/headlines.h"

/* A commit is held to the best since the last acceptance, so the count cannot wear away. Its runs
 * may be of several kinds, unless they are a benchmark's iterations, so the count must fall too. */
static void remove_from(const History *history, Track *track)
{
    Reading *readings = track->readings.items;
    size_t kept = 0, best_count = 0;
    double best_share = 0;
    for (size_t first = 0, end = 0; first < track->readings.len; first = end) {
        uint32_t point = history->runs.items[readings[first].run].point;
        while (end < track->readings.len && history->runs.items[readings[end].run].point == point)
            end++;
        size_t count = end - first;
        double share = (double)count / history->points.items[point].run_count;
        if (share >= best_share || history_is_accepted_from(history, track, point)) {
            best_count = count;
            best_share = share;
        } else if (2 * share < best_share && (history->series.family || 2 * count < best_count)) {
            continue;
        }
        memmove(readings + kept, readings + first, count * sizeof *readings);
        kept += count;
    }
    track->readings.len = kept;
}

void dropouts_remove(History *history)
{
    for (size_t i = 0; i < history->tracks.len; i++)
        if (headline_names_launch_time(bytes_of(history->tracks.items[i].figure.name)))
            remove_from(history, &history->tracks.items[i]);
}
