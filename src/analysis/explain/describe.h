/* Turns budgets into words. */
#pragma once

#include "analysis/explain/inquiry.h"

/* `usual` is a typical good frame's time by cause, or NULL; the budget covers `count` frames. */
BudgetLines describe_budget(const Inquiry *inquiry, const Budget *budget,
                            const int64_t usual[CAUSE_COUNT], int64_t count);

/* A finding with its budget, functions and advice. The caller adds the rest. */
Finding describe_finding(const Inquiry *inquiry, FindingKind kind, Cause cause,
                         const Budget *budget);

/* SQL for a thread's time in a span, as its longest slices and states. */
const char *describe_thread_evidence(const Inquiry *inquiry, Utid utid, TimeSpan span);
