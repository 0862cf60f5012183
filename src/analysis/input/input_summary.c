#include "analysis/input/inputs.h"
#include "analysis/summary/summary.h"

static bool add_input(const Summary *summary, Error *err)
{
    (void)err;
    InputSet set = inputs_select(summary->scratch, summary->model, summary->in_app);
    inputs_add_section(summary->arena, &set, summary->document);
    return true;
}

const SummaryPart input_summary = {35, add_input};
