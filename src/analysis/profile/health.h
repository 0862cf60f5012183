/* How far a profile can be trusted. */
#pragma once

#include "analysis/profile/profile.h"

typedef struct {
    int64_t samples;
    int64_t unknown;   /* Samples whose innermost function has no name. */
    int64_t broken;    /* Samples whose stack stops short of its thread's first function. */
    int64_t undecided; /* Samples of which that cannot be told. */
    /* Those of `unknown` and of `broken` that end so in code from a JIT compiler. */
    int64_t unknown_in_jit, broken_in_jit;
    const char *jit_advice; /* How to make the runtime name its code, and keep frame pointers. */
    int64_t in_bare_python; /* Samples in Python's interpreter, with no Python function named. */
    /* By stack: outermost functions that are mostly where unwinding stopped. */
    bool *false_roots;
} ProfileHealth;

/* A stack is whole if it starts at a function known to start threads, or if an unwinder says that
 * it reached the outermost frame. Agreeing with other stacks proves nothing. */
ProfileHealth health_check(Arena *arena, const Profile *profile, const ProfileMeasure *measure);

/* Whether a share of broken stacks means anything: not if it is small only because many stacks are
 * undecided. */
bool health_knows_broken_share(const ProfileHealth *health);
/* A sentence on the stacks that are undecided; NULL if they are few. */
const char *health_describe_undecided(Arena *arena, const ProfileMeasure *measure,
                                      const ProfileHealth *health);

/* Sentences on whatever is bad enough to mislead. */
void health_describe(Arena *arena, const ProfileMeasure *measure, const ProfileHealth *health,
                     StringList *notes);
