/* How the recorded run ended. Text has this part only if there is something to warn of. */
#include "analysis/facts/outcome.h"
#include "analysis/summary/summary.h"

static bool add_outcome(const Summary *summary, Error *err)
{
    (void)err;
    static const char *const kinds[] = {[OUTCOME_FINISHED] = "finished",
                                        [OUTCOME_RUNNING] = "running",
                                        [OUTCOME_FAILED] = "failed"};
    Outcome outcome = outcome_of(summary->scratch, summary->model, summary->app);
    if (outcome.kind == OUTCOME_UNKNOWN)
        return true;
    Section *section = document_section(summary->document, "outcome", "Outcome");
    document_fact(section, (RowColumn){"state", ""}, value_string(kinds[outcome.kind]));
    document_fact(section, (RowColumn){"failure", "Not a whole run"},
                  value_string(outcome.failure));
    document_fact(section, (RowColumn){"exit_code", ""}, value_optional(outcome.exit_code));
    document_fact(section, (RowColumn){"signal", ""}, value_optional(outcome.exit_signal));
    document_fact(section, (RowColumn){"app_died", ""}, value_bool(outcome.app_died));
    document_fact(section, (RowColumn){"death_ts", "At", UNIT_TIMESTAMP},
                  value_optional(outcome.death_ts));
    document_fact(section, (RowColumn){"left_running", "Cut off while still running"},
                  value_string(outcome.left_running));
    return true;
}

const SummaryPart outcome_summary = {1, add_outcome};
