#include "analysis/trace/recorder_setup.h"

#include "model/notes.h"
#include "model/schema_core.h"

/* An event may be named with or without its group. */
static bool has_note(const Model *model, const char *name, Bytes value)
{
    StrId wanted = model_find(model, name);
    for (RowId row = 0; wanted.index && row < metadata_row_count(model); row++)
        if (str_same(metadata_name(model, row), wanted) &&
            bytes_equal(bytes_basename(model_text(model, metadata_str_value(model, row))),
                        bytes_basename(value)))
            return true;
    return false;
}

bool recorder_setup_has_source(const Model *model, const char *source)
{
    return has_note(model, "config_data_source", bytes_of(source));
}

bool recorder_setup_has_word(const Model *model, Bytes word)
{
    return has_note(
        model, bytes_contains(word, "/") ? "config_ftrace_event" : "config_atrace_category", word);
}

EventRefusal recorder_setup_refusal(const Model *model, Bytes event)
{
    if (has_note(model, "ftrace_failed_event", event))
        return EVENT_FORBIDDEN;
    return has_note(model, "ftrace_unknown_event", event) ? EVENT_UNKNOWN : EVENT_NOT_REFUSED;
}

Bytes recorder_setup_atrace_errors(const Model *model)
{
    return bytes_trim(notes_text(model, "ftrace_atrace_errors"));
}
