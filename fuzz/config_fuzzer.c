/* Trace configs, as text or binary. */
#include "fuzz.h"
#include "record/config/config.h"

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    const Config *config = config_read(arena, "input", data, NULL, err);
    if (!config)
        return false;
    config_print(config);
    if (!config->needs_text)
        config_encode(config);
    return config_check(config, NULL, err);
}
