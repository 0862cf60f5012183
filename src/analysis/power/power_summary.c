#include "analysis/power/power_document.h"
#include "analysis/summary/summary.h"

static bool add_power(const Summary *summary, Error *err)
{
    (void)err;
    power_document_add(summary->scratch, summary->model, summary->in_app, summary->rows,
                       summary->document);
    return true;
}

const SummaryPart power_summary = {70, add_power};
