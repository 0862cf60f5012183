#include "api/recording.h"

#include "import/detect.h"
#include "model/notes.h"
#include "model/schema_core.h"

static bool read_into(Import *import, Error *err)
{
    Model *model = import->model;
    const Format *format = detect_format(import->scratch, &import->input, import->monitor, err);
    if (!format)
        return false;
    notes_set_text(model, METADATA_FORMAT, bytes_of(format->name));
    notes_set_text(model, METADATA_FORMAT_TITLE, bytes_of(format->title));
    notes_set_int(model, METADATA_SIZE, (int64_t)import->input.size);
    if (!format->read(import, err))
        return false;
    if (import->input.damage)
        notes_warn(model, "%s", import->input.damage);
    store_seal(&model->store);
    notes_cover_tables(model);
    return true;
}

Model *recording_open(Arena *arena, const char *name, const OpenOptions *options, Error *err)
{
    Input input;
    if (!input_open(arena, name, &input, err))
        return NULL;
    Model *model = model_new(arena);
    Import import = {model, arena_new(arena), input, options->monitor, &options->symbols};
    bool ok = read_into(&import, err);
    arena_free(import.scratch);
    monitor_progress_end(options->monitor);
    if (!ok) {
        error_wrap(err, "reading %s", input.name);
        return NULL;
    }
    if (!symbolize_model(model, &options->symbols, options->monitor, err))
        return NULL;
    for (RowId row = 0; row < warning_row_count(model); row++)
        monitor_warn(options->monitor, "%s", model_cstring(model, warning_message(model, row)));
    return model;
}
