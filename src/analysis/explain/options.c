#include "analysis/explain/options.h"

bool explain_options_check(const ExplainOptions *options, Error *err)
{
    bool names_part = options->slice || options->thread || options->start || options->end;
    if (options->launches && (options->has_frame || names_part))
        return error_set(err, ERROR_USAGE,
                         "--launch already says which threads and time to look at");
    if (options->layer && !options->has_frame)
        return error_set(err, ERROR_USAGE,
                         "--layer picks among the frames of one id, so it needs --frame");
    if (options->has_frame && names_part)
        return error_set(err, ERROR_USAGE,
                         "--frame already says which threads and time to look at");
    return true;
}
