/* How far a profile can be trusted. */
#pragma once

#include "analysis/profile/profile.h"

typedef struct {
    int64_t samples;
    int64_t unknown; /* Samples whose innermost function has no name. */
    int64_t broken;  /* Samples whose stack stops short of its thread's first function. */
    /* By stack: outermost functions that are mostly where unwinding stopped. */
    bool *false_roots;
} ProfileHealth;

/* A stack is whole if it starts at a function known to start threads. On a thread that has
 * hardly any such stacks, the commonest outermost function counts as its start too. */
ProfileHealth health_check(Arena *arena, const Profile *profile, const ProfileMeasure *measure);

/* Sentences on whatever is bad enough to mislead. */
void health_describe(Arena *arena, const ProfileMeasure *measure, const ProfileHealth *health,
                     StringList *notes);
