/* Why a stack is incomplete. The numbers are those of Android's unwinder, which simpleperf records,
 * and the names those that Perfetto gives them. */
#pragma once

#include "base/bytes.h"

typedef enum {
    UNWIND_WHOLE,
    UNWIND_PAST_COPY,
    UNWIND_NO_RULE,
    UNWIND_UNSUPPORTED,
    UNWIND_UNMAPPED,
    UNWIND_TOO_DEEP,
    UNWIND_REPEATED_FRAME,
    UNWIND_NO_FILE,
} UnwindError;

/* `sonde cpu` puts this plus an UnwindError in the 32 unused bits after a sample's CPU number,
 * which other readers of perf.data pass over. */
enum { UNWIND_RESULT_TAG = 0x534e4400, UNWIND_RESULT_ERROR_MASK = 0xff };

/* NULL for success. */
static inline const char *unwind_error_name(uint64_t code)
{
    static const char *const names[] = {
        [UNWIND_PAST_COPY] = "memory_invalid",     [UNWIND_NO_RULE] = "unwind_info",
        [UNWIND_UNSUPPORTED] = "unsupported",      [UNWIND_UNMAPPED] = "invalid_map",
        [UNWIND_TOO_DEEP] = "max_frames_exceeded", [UNWIND_REPEATED_FRAME] = "repeated_frame",
        [UNWIND_NO_FILE] = "invalid_elf",
    };
    return code < COUNT_OF(names) ? names[code] : "unknown";
}
