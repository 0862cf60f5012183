/* What a Perfetto trace says of how it was recorded: its config, and the events that the device
 * could not turn on. A `word` is an atrace category or, with a slash, an ftrace event. */
#pragma once

#include "model/model.h"

typedef enum {
    EVENT_NOT_REFUSED, /* Or the device does not say, as before Android 13. */
    EVENT_UNKNOWN,     /* The kernel has no such event, or the recorder may not read of it. */
    EVENT_FORBIDDEN,
} EventRefusal;

bool recorder_setup_has_source(const Model *model, const char *source);
bool recorder_setup_has_word(const Model *model, Bytes word);
EventRefusal recorder_setup_refusal(const Model *model, Bytes event);
/* Empty if atrace reported none. */
Bytes recorder_setup_atrace_errors(const Model *model);
