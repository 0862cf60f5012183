/* The words for a frame's jank bits in the frame timeline's tables. */
#pragma once

#include "base/out.h"
#include "model/jank.h"

/* "App Deadline Missed, Buffer Stuffing". Bits that Sonde does not know show as "Unknown Jank". */
void jank_write_names(Out *out, uint32_t bits);

/* "Self Jank", "Other Jank", "No Jank" and so on. */
const char *jank_tag_of_app_frame(uint32_t bits, bool was_dropped);
const char *jank_tag_of_display_frame(uint32_t bits);
