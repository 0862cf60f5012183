/* One recording, measured for each of several scopes because that of its series was not known:
 *
 *     {"version": 2, "choices": [run], "is_given": whether the user asked for the first}
 *
 * That happens while a server is away, and for a series from before scopes were stored. One is
 * picked when the series can be asked, and only that one is sent. */
#pragma once

#include "trend/scope.h"

/* `runs` are the JSON of run_write. */
Bytes choices_join(Arena *arena, const Bytes *runs, size_t count, bool is_given);

/* The run that fits a series. For SCOPE_UNKNOWN, `history` is that series in the API's answer, with
 * its newest runs. NULL, with ERROR_USAGE, if it is clear that none fits. */
json_t *choices_pick(Arena *arena, const json_t *message, Scope of_series, const json_t *history,
                     Error *err);
