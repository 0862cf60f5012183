/* Why Android's unwinder gave up, from the code that simpleperf records. */
#pragma once

#include "base/bytes.h"

/* NULL for success. */
static inline const char *unwind_error_name(uint64_t code)
{
    static const char *const names[] = {
        NULL,          "memory_invalid",      "unwind_info",    "unsupported",
        "invalid_map", "max_frames_exceeded", "repeated_frame", "invalid_elf",
    };
    return code < COUNT_OF(names) ? names[code] : "unknown";
}
