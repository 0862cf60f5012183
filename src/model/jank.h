/* SurfaceFlinger's jank types, as the bits that a trace holds. They are not the bits of
 * Android's JankInfo.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    JANK_NONE = 1 << 0,
    JANK_SF_SCHEDULING = 1 << 1,
    JANK_PREDICTION_ERROR = 1 << 2,
    JANK_DISPLAY_HAL = 1 << 3,
    JANK_SF_CPU_DEADLINE = 1 << 4,
    JANK_SF_GPU_DEADLINE = 1 << 5,
    JANK_APP_DEADLINE = 1 << 6,
    JANK_BUFFER_STUFFING = 1 << 7,
    JANK_UNKNOWN = 1 << 8,
    JANK_SF_STUFFING = 1 << 9,
    JANK_DROPPED = 1 << 10,
    JANK_NON_ANIMATING = 1 << 11,
    JANK_APP_RESYNCED = 1 << 12,
    JANK_DISPLAY_NOT_ON = 1 << 13,
    JANK_MODE_CHANGE = 1 << 14,
    JANK_POWER_MODE_CHANGE = 1 << 15,
} JankBit;

typedef enum { FAULT_NOBODY, FAULT_APP, FAULT_COMPOSITOR, FAULT_UNKNOWN, FAULT_COUNT } JankFault;

/* Who missed a deadline; the app, if both did. A bit that Sonde does not know makes a frame
 * late, since a newer Android would not add one for a good frame. */
static inline JankFault jank_fault(int64_t bits)
{
    enum {
        HARMLESS = JANK_NONE | JANK_PREDICTION_ERROR | JANK_BUFFER_STUFFING | JANK_NON_ANIMATING |
                   JANK_DISPLAY_NOT_ON | JANK_POWER_MODE_CHANGE,
        BY_APP = JANK_APP_DEADLINE | JANK_APP_RESYNCED,
        BY_COMPOSITOR = JANK_SF_SCHEDULING | JANK_DISPLAY_HAL | JANK_SF_CPU_DEADLINE |
                        JANK_SF_GPU_DEADLINE | JANK_SF_STUFFING | JANK_MODE_CHANGE,
    };
    if (bits == INT64_MIN || (bits & ~(int64_t)HARMLESS) == 0)
        return FAULT_NOBODY;
    return bits & BY_APP ? FAULT_APP : bits & BY_COMPOSITOR ? FAULT_COMPOSITOR : FAULT_UNKNOWN;
}
