/* An Android app's death, as a recording's own events show it. Ask analysis/facts/outcome.h, which
 * also knows what the recorder saw. */
#pragma once

#include "model/model.h"

typedef struct {
    const char *what; /* "crashed in native code". NULL if the app did not die. */
    const char *process;
    int64_t ts;
    bool has_cause; /* Otherwise its process was only seen to end, and was not started again. */
} AppDeath;

/* False if no app at all can have died, which takes less work than choosing one. */
bool app_death_is_possible(const Model *model);

/* The first crash or kill of the app, or else the end of its main process, unless that was a
 * force-stop. `app` is as for app_select. Text is borrowed from it and the model. */
AppDeath app_death_find(Arena *scratch, const Model *model, const char *app);
