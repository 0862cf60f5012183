/* What to try next. */
#pragma once

#include "analysis/explain/budget.h"

/* For the budget's time of this cause: advice for where most of it went, or else for the cause. */
const char *advice_for(const Budget *budget, Cause cause);
