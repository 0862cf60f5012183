/* Accounts for every instant of a thread's time, from its scheduling states and slices.
 *
 * Overlap in time is not blame. Another thread is named only if it had the CPU that this one
 * then got, served its call, owned its lock, or woke it; and that thread is accounted for in
 * turn, to a depth of ACCOUNTANT_MAX_DEPTH. */
#pragma once

#include "analysis/explain/budget.h"
#include "analysis/facts/thread_roles.h"
#include "analysis/math/span_set.h"
#include "analysis/trace/lookup.h"

enum { ACCOUNTANT_MAX_DEPTH = 4 };

typedef struct Accountant Accountant;

typedef struct {
    Utid utid;
    Cause work; /* What plain running counts as. */
    /* What sleep outside any slice counts as. CAUSE_SLEEP looks for who ended it, and
     * CAUSE_UNEXPLAINED asks first what the render thread did. */
    Cause idle;
    /* Waiting for this thread counts as whatever it was doing. NO_ROW for none. */
    Utid render_thread;
    bool follows_game_loop; /* The same goes for a game engine's main thread. */
} Subject;

static inline Subject subject_of(Utid utid, Cause work)
{
    return (Subject){utid, work, CAUSE_SLEEP, NO_ROW};
}

Accountant *accountant_new(Lookup *lookup);

/* Adds exactly the length of `span` to the budget's total. */
void accountant_account(Accountant *accountant, Budget *budget, Subject subject, TimeSpan span);

/* See analysis/facts/blind_spots.h. */
Spans accountant_blind_spots(const Accountant *accountant);
ThreadRole accountant_thread_role(Accountant *accountant, Utid utid);

/* The text of a Charge's slice. */
Bytes accountant_slice_name(const Accountant *accountant, StrId slice);
