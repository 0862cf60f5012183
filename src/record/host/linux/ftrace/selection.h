/* Turns presets, categories and the names of events into enabled events. */
#pragma once

#include "record/host/host.h"
#include "record/host/linux/ftrace/bundler.h"
#include "record/host/linux/ftrace/instance.h"

/* Enables the events and tells the bundler of each. What the user named and this kernel lacks is a
 * warning, or an error if nothing that was asked for is left. */
bool selection_enable(const Instance *instance, const HostTraceOptions *options, Bundler *bundler,
                      Monitor *monitor, Error *err);
