/* Every reader of recordings, and then a view of whatever it made of the input.
 * SONDE_FUZZ_FORMAT keeps a run to some formats: their names, between commas. */
#include <stdlib.h>

#include "base/hash.h"
#include "fuzz.h"
#include "import/detect.h"
#include "model/notes.h"
#include "views.h"

static const Format *choose_format(Arena *arena, Input *input, Error *err)
{
    const char *wanted = getenv("SONDE_FUZZ_FORMAT");
    if (!wanted)
        return detect_format(arena, input, NULL, err);
    for (Bytes rest = bytes_of(wanted); rest.len && input->size;) {
        Bytes name = bytes_cut(&rest, ',');
        for (const Format *const *format = all_formats; *format; format++)
            if (bytes_is(name, (*format)->name) && (*format)->match(input->head))
                return *format;
    }
    return NULL;
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    static const SymbolOptions no_symbols;
    Import import = {.scratch = arena_new(arena), .symbols = &no_symbols};
    if (!fuzz_input(arena, data, &import.input, err))
        return false;
    const Format *format = choose_format(arena, &import.input, err);
    if (!format)
        return false;
    Input unpacked = import.input;
    Model *model = import.model = model_new(arena);
    if (!format->read(&import, err))
        return false;
    store_seal(&model->store);
    notes_cover_tables(model);

    uint64_t choice = hash_bytes(data);
    import.input = unpacked;
    if (format->read_raw_events && choice % 4 == 0)
        format->read_raw_events(&import, err);
    arena_free(import.scratch);
    store_seal(&model->store);
    if (symbolize_model(model, &no_symbols, NULL, err))
        views_run_one(arena, model, choice / 4);
    return true;
}
