/* The slowest launches are those that outlast a trace. Where most runs of a commit have lost their
 * launch, the median of the rest is too good, so the commit counts as lacking the figure. */
#pragma once

#include "trend/history.h"

/* Removes those commits' readings, unless they were accepted. No track becomes empty. */
void dropouts_remove(History *history);
