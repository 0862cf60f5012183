#include "import/perfetto/graphics/jank_names.h"

enum {
    KNOWN_BITS = 2 * JANK_POWER_MODE_CHANGE - 1,
    APP_BITS = JANK_APP_DEADLINE | JANK_APP_RESYNCED | JANK_UNKNOWN,
    COMPOSITOR_BITS = JANK_SF_SCHEDULING | JANK_PREDICTION_ERROR | JANK_DISPLAY_HAL |
                      JANK_SF_CPU_DEADLINE | JANK_SF_GPU_DEADLINE,
};

void jank_write_names(Out *out, uint32_t bits)
{
    /* In the order in which queries expect to find them. */
    static const struct {
        JankBit bit;
        const char *name;
    } names[] = {
        {JANK_SF_SCHEDULING, "SurfaceFlinger Scheduling"},
        {JANK_PREDICTION_ERROR, "Prediction Error"},
        {JANK_DISPLAY_HAL, "Display HAL"},
        {JANK_SF_CPU_DEADLINE, "SurfaceFlinger CPU Deadline Missed"},
        {JANK_SF_GPU_DEADLINE, "SurfaceFlinger GPU Deadline Missed"},
        {JANK_APP_DEADLINE, "App Deadline Missed"},
        {JANK_APP_RESYNCED, "App Resynced Jitter"},
        {JANK_BUFFER_STUFFING, "Buffer Stuffing"},
        {JANK_UNKNOWN, "Unknown Jank"},
        {JANK_SF_STUFFING, "SurfaceFlinger Stuffing"},
        {JANK_DROPPED, "Dropped Frame"},
        {JANK_NON_ANIMATING, "Non Animating"},
        {JANK_DISPLAY_NOT_ON, "Display not ON"},
        {JANK_MODE_CHANGE, "ModeChange in progress"},
        {JANK_POWER_MODE_CHANGE, "PowerModeChange in progress"},
    };
    if (bits & ~(uint32_t)KNOWN_BITS)
        bits |= JANK_UNKNOWN;
    if (bits <= JANK_NONE)
        out_text(out, bits ? "None" : "Unspecified");
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (bits & names[i].bit) {
            out_printf(out, "%s%s", separator, names[i].name);
            separator = ", ";
        }
    }
}

/* For a frame at which neither the app nor the compositor is known to be at fault. */
static const char *blameless_tag(uint32_t bits, bool was_dropped)
{
    if (bits & ~(uint32_t)KNOWN_BITS)
        return "Other Jank";
    if (bits == 0)
        return "Unspecified";
    if (bits == JANK_SF_STUFFING)
        return "SurfaceFlinger Stuffing";
    if (was_dropped)
        return "Dropped Frame";
    if (bits == JANK_NON_ANIMATING || bits == JANK_DISPLAY_NOT_ON || bits == JANK_POWER_MODE_CHANGE)
        return "Non-perceivable Jank";
    return "No Jank";
}

const char *jank_tag_of_app_frame(uint32_t bits, bool was_dropped)
{
    if (bits & APP_BITS)
        return "Self Jank";
    if (bits & COMPOSITOR_BITS)
        return "Other Jank";
    return bits == JANK_BUFFER_STUFFING ? "Buffer Stuffing" : blameless_tag(bits, was_dropped);
}

const char *jank_tag_of_display_frame(uint32_t bits)
{
    return bits & COMPOSITOR_BITS ? "Self Jank" : blameless_tag(bits, bits == JANK_DROPPED);
}
