/* Which way a figure is better. docs/trends.md has the rules in the user's words. */
#pragma once

#include "trend/run.h"

/* What the runs said, or else what the kind, the name and the unit imply. `budgeted` is what the
 * budgets on this figure imply, or DIRECTION_UNKNOWN. */
Direction direction_of(const FigureName *figure, Direction budgeted);
