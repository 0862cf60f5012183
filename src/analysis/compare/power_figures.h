/* The figures of energy, and of what kept the device awake. */
#pragma once

#include "analysis/compare/figures.h"

/* `in_app` narrows the wakelocks, and may be NULL. */
void power_figures_add(Figures *figures, Arena *scratch, const Model *model, const bool *in_app);
