#include "export/exporter.h"

#include "base/suggest.h"

static const Exporter *find_by_name(Bytes name)
{
    for (size_t i = 0; all_exporters[i]; i++)
        if (bytes_is_ignoring_case(name, all_exporters[i]->name))
            return all_exporters[i];
    return NULL;
}

/* The longest ending wins, so ".speedscope.json" is not taken for ".json". */
static const Exporter *find_by_ending(Arena *arena, Bytes path)
{
    const Exporter *best = NULL;
    size_t best_len = 0;
    for (size_t i = 0; all_exporters[i]; i++) {
        for (Bytes rest = bytes_of(all_exporters[i]->endings); rest.len;) {
            Bytes ending = bytes_cut_word(&rest);
            if (ending.len > best_len && ending.len <= path.len &&
                bytes_is_ignoring_case(bytes_skip(path, path.len - ending.len),
                                       arena_cstring(arena, ending))) {
                best = all_exporters[i];
                best_len = ending.len;
            }
        }
    }
    return best;
}

const Exporter *export_choose(const Export *export, const char *to, Error *err)
{
    Bytes destination = bytes_of(export->destination);
    size_t scheme_end = bytes_find(destination, BYTES("://"));
    Bytes name =
        to || scheme_end == BYTES_NOT_FOUND ? bytes_of(to) : bytes_take(destination, scheme_end);
    const Exporter *exporter =
        name.ptr ? find_by_name(name) : find_by_ending(export->arena, destination);
    if (exporter)
        return exporter;

    Suggestion suggestion = {.typed = name};
    Out *names = out_to_memory(export->arena);
    for (size_t i = 0; all_exporters[i]; i++) {
        suggest_consider(&suggestion, all_exporters[i]->name);
        out_printf(names, "%s%s", i ? ", " : "", all_exporters[i]->name);
    }
    if (name.ptr)
        error_set(err, ERROR_USAGE, "Sonde does not write \"%.*s\"", BYTES_ARG(name));
    else
        error_set(err, ERROR_USAGE, "the name %s does not tell the format", export->destination);
    suggest_hint(&suggestion, err);
    error_hint(err, "Choose one with --to: %s.", out_cstring(names));
    return NULL;
}

static bool write_one(const Export *export, const Exporter *exporter, Error *err)
{
    if (export->recordings.len != 1)
        return error_set(err, ERROR_USAGE, "a %s file holds one recording, and %zu were given",
                         exporter->name, export->recordings.len);
    const Model *model =
        export->open(export->open_context, export->arena, export->recordings.items[0], err);
    Out *out = model ? out_to_file(export->arena, export->destination, err) : NULL;
    return out && exporter->write(export, model, out, err) && out_finish(out, err);
}

bool export_run(const Export *export, const char *to, Error *err)
{
    const Exporter *exporter = export_choose(export, to, err);
    if (!exporter)
        return false;
    if ((export->tables.len || export->query) && !exporter->takes_tables)
        return error_set(err, ERROR_USAGE, "--tables and --sql do not apply to %s", exporter->name);
    /* Someone who filters a recording before sharing it must not get all of it unawares. */
    if (export->profile_option && !exporter->takes_profile)
        return error_set(err, ERROR_USAGE, "--%s applies to profiles, not to %s",
                         export->profile_option, exporter->name);
    return exporter->run ? exporter->run(export, err) : write_one(export, exporter, err);
}
