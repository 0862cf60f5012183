/* Which of ExplainOptions may be given together. */
#pragma once

#include "analysis/explain/explanation.h"

/* Failures are ERROR_USAGE, and name the options as the command line does. */
bool explain_options_check(const ExplainOptions *options, Error *err);
