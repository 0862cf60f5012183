/* The messages of Perfetto's trace summaries, but for the kinds of query that it calls
 * experimental. */
#pragma once

#include "record/config/schema.h"

extern const ConfigField summary_spec_message, summary_message;
