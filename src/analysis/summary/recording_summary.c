/* What was recorded, where, and for how long. */
#include "analysis/facts/app.h"
#include "analysis/summary/summary.h"
#include "model/notes.h"

/* The parts that the recording has, between spaces. */
static Value joined(const Summary *summary, const char *const *names, size_t count)
{
    Out *text = out_to_memory(summary->scratch);
    for (size_t i = 0; i < count; i++) {
        Bytes part = notes_text(summary->model, names[i]);
        out_text(text, text->len && part.len ? " " : "");
        out_bytes(text, part);
    }
    return text->len ? value_text(out_contents(text)) : value_null();
}

/* A fingerprint is brand/product/device:release/id/increment:type/tags. */
static Value device_name(const Summary *summary)
{
    static const char *const names[] = {METADATA_MANUFACTURER, METADATA_DEVICE};
    Bytes fingerprint = notes_text(summary->model, METADATA_FINGERPRINT);
    if (notes_text(summary->model, METADATA_DEVICE).len || fingerprint.len == 0)
        return joined(summary, names, COUNT_OF(names));
    Bytes brand = bytes_cut(&fingerprint, '/'), product = bytes_cut(&fingerprint, '/');
    return value_string(
        arena_printf(summary->scratch, "%.*s %.*s", BYTES_ARG(brand), BYTES_ARG(product)));
}

static Value android_release(const Model *model)
{
    Bytes fingerprint = notes_text(model, METADATA_FINGERPRINT);
    bytes_cut(&fingerprint, ':');
    return fingerprint.len ? value_text(bytes_cut(&fingerprint, '/')) : value_null();
}

/* Other commands narrow a system trace to an app unasked, so this one says that it has not. */
static bool add_scope(const Summary *summary, Section *section, Error *err)
{
    AppChoice app;
    if (!app_choose(summary->scratch, summary->model, NULL, NULL, &app, err))
        return false;
    document_fact(section, (RowColumn){"likely_app", ""}, value_string(app.selector));
    if (app.selector)
        document_note(
            section,
            "This is the whole system. For the app that other commands measure, add --app %s.",
            app.selector);
    return true;
}

static bool add_recording(const Summary *summary, Error *err)
{
    static const char *const system[] = {METADATA_SYSTEM, METADATA_RELEASE, METADATA_MACHINE};
    const Model *model = summary->model;
    TimeSpan bounds = notes_bounds(model);
    int64_t duration = wrapping_sub(bounds.end, bounds.start);
    int64_t api_level = notes_int(model, METADATA_SDK_VERSION, 0);

    Section *section = document_section(summary->document, "recording", "Recording");
    document_fact(section, (RowColumn){"format", ""},
                  value_text(notes_text(model, METADATA_FORMAT)));
    document_fact(section, (RowColumn){"format_title", "Format"},
                  value_text(notes_text(model, METADATA_FORMAT_TITLE)));
    document_fact(section, (RowColumn){"start_ts", "", UNIT_TIMESTAMP}, value_int(bounds.start));
    document_fact(section, (RowColumn){"duration_ns", "Duration", UNIT_NS},
                  duration > 0 ? value_int(duration) : value_null());
    document_fact(section, (RowColumn){"device", "Device"}, device_name(summary));
    document_fact(section, (RowColumn){"android_version", "Android"}, android_release(model));
    document_fact(section, (RowColumn){"api_level", "API level"},
                  api_level ? value_int(api_level) : value_null());
    document_fact(section, (RowColumn){"system", "System"},
                  joined(summary, system, COUNT_OF(system)));
    document_fact(section, (RowColumn){"command", "Recorded by"},
                  value_text(notes_text(model, METADATA_COMMAND)));
    document_fact(section, (RowColumn){"app", "App"},
                  summary->app ? value_string(summary->app)
                               : value_text(notes_text(model, METADATA_APP)));
    return summary->app || add_scope(summary, section, err);
}

const SummaryPart recording_summary = {0, add_recording};
