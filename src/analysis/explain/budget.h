/* Time added up by cause and culprit. Where a thread waited for another, what that one did
 * meanwhile hangs below the wait, and does not count toward the total again. */
#pragma once

#include "analysis/explain/cause.h"
#include "analysis/explain/core_speed.h"

#define BUDGET_TOP UINT32_MAX

typedef struct {
    /* Charges that agree in these are added together. */
    Cause cause;
    /* Where the thread was, in the accountant's names: the app's own slice if there is one, and
     * then also the platform's inside it. */
    StrId slice, inner;
    Slowness slowness;
    StrId detail;  /* In the model: a server's method, or a kernel function. */
    uint32_t peer; /* The thread that had the CPU or was awaited, or a process, CPU or lock. */

    /* These are kept from the longest charge. */
    Utid thread, other;
    RowId example, inner_example; /* Slices named `slice` and `inner`, where those are set. */
    SliceTopic topic;
    StrId lock;      /* In the model: the name of ART's slice for the wait. */
    int64_t number;  /* The other thread's priority, or the core's kHz. */
    bool has_others; /* The charges that were added together named several threads. */
} Charge;

typedef struct {
    Charge charge;
    uint32_t parent; /* A lower index, or BUDGET_TOP. */
    int64_t dur;
    TimeSpan longest;
} BudgetItem;

typedef struct {
    Arena *arena;
    int64_t total, by_cause[CAUSE_COUNT];
    int64_t inferred; /* How much of the total rests on slices alone, or on a typical core. */
    VEC(BudgetItem) items;
    IntMap item_ids;
    IntMap samples_by_frame; /* The innermost frames of the samples taken while it ran. */
} Budget;

/* Returns the item, to be the parent of further charges. */
uint32_t budget_charge(Budget *budget, uint32_t parent, const Charge *charge, TimeSpan span);
void budget_add(Budget *sum, const Budget *part);

/* The cause with the most time beyond `usual`, which may be NULL. */
Cause budget_main_cause(const Budget *budget, const int64_t usual[CAUSE_COUNT]);
