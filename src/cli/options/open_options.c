#include "cli/options/open_options.h"

const Option open_options[] = {
    {"no-cache", 0, OPTION_FLAG, NULL, "Neither read nor write the cache"},
    {0},
};

OpenOptions open_options_read(const Invocation *call)
{
    return (OpenOptions){option_given(call, "no-cache"), symbol_options_read(call), call->monitor};
}

const Model *open_recording(const Invocation *call, const char *name, Error *err)
{
    OpenOptions options = open_options_read(call);
    return recording_open(call->arena, name, &options, err);
}
