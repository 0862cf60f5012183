#include "cli/options/open_options.h"

const Option open_options[] = {
    {"no-cache", 0, OPTION_FLAG, NULL, "Neither read nor write the cache"},
    {0},
};

const Option companion_options[] = {
    {"with", 0, OPTION_TEXT, "RECORDING",
     "Add a profile or a log of the same moment; may be repeated"},
    {0},
};

OpenOptions open_options_read(const Invocation *call)
{
    return (OpenOptions){.no_cache = option_given(call, "no-cache"),
                         .symbols = symbol_options_read(call),
                         .monitor = call->monitor,
                         .companions = option_all(call, "with")};
}

const Model *open_recording(const Invocation *call, const char *name, Error *err)
{
    OpenOptions options = open_options_read(call);
    return recording_open(call->arena, name, &options, err);
}
