/* Turns budgets into words. */
#pragma once

#include "analysis/explain/explainer.h"

/* `usual` is a typical good frame's time by cause, or NULL; the budget covers `count` frames. */
BudgetLines describe_budget(const Explainer *explainer, const Budget *budget,
                            const int64_t usual[CAUSE_COUNT], int64_t count);

/* A finding with its budget, functions and advice. The caller adds the rest. */
Finding describe_finding(const Explainer *explainer, FindingKind kind, Cause cause,
                         const Budget *budget);

/* SQL to end a query with: `select` on one slice for each name in the finding's budget. */
const char *describe_examples(const Explainer *explainer, const Finding *finding,
                              const char *select);
/* SQL for the longest slices and states of the finding's thread in its span, and those examples. */
const char *describe_thread_evidence(const Explainer *explainer, const Finding *finding);
