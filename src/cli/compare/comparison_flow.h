/* What `diff` and `bench` share: the options of a comparison, and all from the names of its
 * recordings to its output, its page and its exit code.
 *
 * List `comparison_options`, `page_options`, `markdown_format_options`, `open_options` and
 * `symbol_options` among the command's own, with an option "app". */
#pragma once

#include "analysis/compare/comparison.h"
#include "cli/command.h"

extern const Option comparison_options[];

/* The comparison's inputs, without any runs. Also checks -o. */
bool comparison_flow_read(const Invocation *call, Comparison *comparison, Error *err);

/* A name is a recording, or a side of a set of runs (library/run_set.h). */
bool comparison_flow_compare(Invocation *call, StringList before, StringList after, Error *err);
/* The same for a whole set. One that has only one side is described. */
bool comparison_flow_show_set(Invocation *call, const char *name, Error *err);
