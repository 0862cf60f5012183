/* The args of a render stage that runs a compute kernel. */
#pragma once

#include "import/arg_writer.h"
#include "import/perfetto/sequence.h"

void compute_args_add_kernel(ArgWriter *args, const Sequence *sequence, uint64_t iid);
void compute_args_add_launch(ArgWriter *args, const Sequence *sequence, Bytes launch);
