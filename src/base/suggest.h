/* Finds the name a user probably meant:
 *
 *     Suggestion suggestion = {.typed = word};
 *     for (...) suggest_consider(&suggestion, name);
 *     return suggest_hint(&suggestion, err); */
#pragma once

#include "base/error.h"

typedef struct {
    Bytes typed;
    const char *best; /* Borrowed. NULL while nothing is near enough. */
    size_t distance;
} Suggestion;

void suggest_consider(Suggestion *suggestion, const char *candidate);
/* Adds "Did you mean ...?" to `err` if there is a near name. Returns false. */
bool suggest_hint(const Suggestion *suggestion, Error *err);
