/* Every reader of recordings, and then the analyses on whatever it made of the input.
 * SONDE_FUZZ_FORMAT keeps a run to one format, by its name. */
#include "analysis/explain/explanation.h"
#include "analysis/figures.h"
#include "analysis/profile/flame.h"
#include "analysis/summary.h"
#include "fuzz.h"
#include "import/detect.h"

static void analyse(Arena *arena, const Model *model, Error *err)
{
    Out *out = out_to_memory(arena);
    const Document *summary = summary_build(arena, model, &(SummaryOptions){0}, err);
    if (summary)
        document_write(summary, out, (OutputStyle){.width = 80});
    const Explanation *explanation = explanation_find(arena, model, &(ExplainOptions){0}, err);
    if (explanation)
        document_write(explanation_document(arena, explanation, 2), out, (OutputStyle){0});
    figures_measure(arena, model, NULL, err);
    const Profile *profile = profile_read(arena, model, &(ProfileOptions){.for_page = true}, err);
    if (profile) {
        flame_write_json(arena, &(Flame){profile, .title = ""}, &(JsonWriter){out}, NULL);
        flame_write_svg(arena, &(Flame){profile, .title = ""}, out);
    }
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    static const SymbolOptions no_symbols;
    Import import = {.model = model_new(arena), .scratch = arena, .symbols = &no_symbols};
    if (!fuzz_input(arena, data, &import.input, err))
        return false;
    const char *only = getenv("SONDE_FUZZ_FORMAT");
    const Format *format = detect_format(arena, &import.input, NULL, err);
    Input unpacked = import.input;
    if (!format || (only && strcmp(format->name, only) != 0) || !format->read(&import, err))
        return false;

    import.input = unpacked;
    if (format->read_raw_events)
        format->read_raw_events(&import, err);
    store_seal(&import.model->store);
    notes_cover_tables(import.model);
    analyse(arena, import.model, err);
    return true;
}
