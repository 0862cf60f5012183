#include "api/recording.h"

#include "api/whole_recording.h"
#include "base/file.h"
#include "base/guard.h"
#include "base/path.h"
#include "import/detect.h"
#include "import/text/manifest.h"
#include "library/run_set.h"
#include "model/companion.h"
#include "model/derived.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/whole.h"
#include "store/cache.h"
#include "symbols/bundle.h"

/* A smaller recording is read about as fast as its cached tables would be. */
#define CACHE_FROM_SIZE (UINT64_C(4) << 20)

extern const char importer_version[], analysis_version[];

/* A recording as it was opened, kept so that it can be read again. */
typedef struct {
    Input input;
    OpenOptions options;
    PartRequest part;
    bool names_machine;
    uint32_t machine;
    uint64_t cache_key; /* Of the whole file. */
    uint64_t entry_key; /* Of the cache's entry for the part that is read, or zero without one. */
    const char *target; /* What the library says was recorded, or NULL. */
} Source;

static Import begin_import(Model *model, const Source *source, Monitor *monitor)
{
    return (Import){.model = model,
                    .scratch = arena_new(model->arena),
                    .input = source->input,
                    .monitor = monitor,
                    .symbols = &source->options.symbols,
                    .names_machine = source->names_machine,
                    .machine = source->machine};
}

static bool end_import(Import *import, const Source *source, bool ok, Error *err)
{
    /* A file that shrank is the cause of whatever else went wrong, so its error comes first. */
    ok = input_check_whole(&source->input, err) && file_check_mapped(import->model->arena, err) &&
         ok;
    arena_free(import->scratch);
    if (ok)
        store_seal(&import->model->store);
    monitor_progress_end(import->monitor);
    return ok || error_wrap(err, "reading %s", import->input.name);
}

typedef struct {
    Import import;
    PartRequest part;
} Reading;

static bool read_tables(void *context, Error *err)
{
    Reading *reading = context;
    Import *import = &reading->import;
    Model *model = import->model;
    const Format *format =
        detect_part(import->scratch, &import->input, reading->part, import->monitor, err);
    if (!format)
        return false;
    notes_set_text(model, METADATA_FORMAT, bytes_of(format->name));
    notes_set_text(model, METADATA_FORMAT_TITLE, bytes_of(format->title));
    notes_set_int(model, METADATA_SIZE, (int64_t)import->input.size);
    if (import->input.manifest.len) {
        Manifest manifest;
        if (!manifest_read(import->scratch, import->input.manifest, &manifest, err))
            return false;
        notes_set_text(model, METADATA_MANIFEST, import->input.manifest);
    }
    if (!format->read(import, err))
        return false;
    if (import->input.damage)
        notes_warn(model, "%s", import->input.damage);
    if (import->input.is_cut_short)
        stats_add(model, &stat_unfinished_recording, 1);
    store_seal(&model->store); /* Packed blocks know their ranges, which speeds the next step. */
    notes_cover_tables(model);
    return true;
}

static bool check_unchanged(const Source *source, Error *err)
{
    return cache_key(&source->input, importer_version) == source->cache_key ||
           error_set(err, ERROR_IO, "%s has changed since it was opened", source->input.name);
}

/* Reads what loading left out: a heap's contents or, with NULL, the raw events. */
static bool read_again(const void *context, Model *into, HeapContents *contents, Monitor *monitor,
                       Error *err)
{
    const Source *source = context;
    if (!check_unchanged(source, err))
        return false;

    Import import = begin_import(into, source, monitor);
    const Format *format =
        detect_part(import.scratch, &import.input, source->part, import.monitor, err);
    bool ok = format != NULL;
    if (ok && contents && format->read_heap_contents)
        ok = format->read_heap_contents(&import, contents, err);
    else if (ok && !contents && format->read_raw_events)
        ok = format->read_raw_events(&import, err);
    return end_import(&import, source, ok, err);
}

static bool read_raw_events(const void *context, Model *into, Monitor *monitor, Error *err)
{
    return read_again(context, into, NULL, monitor, err);
}

/* Also saves the model under `source->entry_key` if that is worth it. NULL on failure. */
static Model *read_model(Arena *arena, const Source *source, Monitor *monitor, bool *is_saved,
                         Error *err)
{
    Model *model = model_new(arena);
    Reading reading = {begin_import(model, source, monitor), source->part};
    Import *import = &reading.import;
    if (!end_import(import, source, guard_run(read_tables, &reading, err), err))
        return NULL;
    /* A file that was still being written gives another key by now. */
    Error changed;
    *is_saved = false;
    if (source->entry_key && !import->skip_cache && import->input.size >= CACHE_FROM_SIZE &&
        check_unchanged(source, &changed)) {
        *is_saved = cache_save(arena, source->entry_key, &model->store);
        cache_trim(arena, source->entry_key);
    }
    return model;
}

/* Stands in for an entry of the cache that turned out to be damaged, and replaces it. */
static const Store *remake_store(void *source, Arena *arena, Error *err)
{
    bool is_saved;
    const Model *model =
        check_unchanged(source, err) ? read_model(arena, source, NULL, &is_saved, err) : NULL;
    return model ? &model->store : NULL;
}

static Model *load_cached(Arena *arena, Source *source)
{
    Arena *own = arena_new(arena);
    Model *model = model_new(own);
    if (cache_load(own, source->entry_key, &model->store, (StoreRepair){remake_store, source}))
        return model;
    arena_free(own);
    return NULL;
}

static uint64_t entry_key_of(const Source *source)
{
    uint64_t key = source->options.no_cache ? 0 : source->cache_key;
    const char *part = source->part.name;
    if (key && (part || source->part.several != SEVERAL_REFUSED))
        key = hash_combine(key, hash_bytes(bytes_of(part ? part : ""))) | 1;
    return key && source->names_machine ? hash_combine(key, source->machine) | 1 : key;
}

static Model *load(Arena *arena, Source *source, Error *err)
{
    source->entry_key = entry_key_of(source);
    Model *model = source->entry_key ? load_cached(arena, source) : NULL;
    bool is_saved = model != NULL;
    if (!model)
        model = read_model(arena, source, source->options.monitor, &is_saved, err);
    if (is_saved)
        store_note_saved(&model->store);
    else
        source->entry_key = 0;
    return model;
}

/* A benchmark's output folder stands for the one file of results in it. NULL if it has several. */
static const char *results_in(Arena *arena, const char *name, Error *err)
{
    Error ignored;
    StringList files = {0}, results = {0};
    if (file_is_folder(name))
        file_list(arena, name, &files, &ignored);
    for (size_t i = 0; i < files.len; i++)
        if (bytes_ends_with(bytes_of(files.items[i]), "benchmarkData.json"))
            VEC_PUSH(arena, &results, files.items[i]);
    if (results.len <= 1)
        return results.len ? file_join(arena, name, results.items[0]) : name;
    error_set(err, ERROR_UNSUPPORTED, "%s has %zu files of results\nName one, such as %s.", name,
              results.len, file_join(arena, name, results.items[0]));
    return NULL;
}

/* A name that is no file or entry may be ARCHIVE#PART. `part->owner` becomes the name less that. */
static const char *resolve(Arena *arena, const char *name, PartRequest *part, SetChoice *runs,
                           Error *err)
{
    *part = (PartRequest){.owner = arena_cstring(arena, bytes_of(name))};
    if (!run_set_choose(arena, name, runs, err))
        return NULL;
    if (runs->set)
        return run_set_typical(*runs, err);
    ResolvedPart found = library_resolve_part(arena, name, err);
    *part = (PartRequest){.name = found.part, .owner = found.owner};
    return found.path;
}

const char *recording_path(Arena *arena, const char *name, const char **part, Error *err)
{
    PartRequest request;
    SetChoice runs;
    const char *path = resolve(arena, name, &request, &runs, err);
    *part = request.name;
    return path;
}

/* A part's name may be "machine=ID", or end in "#machine=ID". */
static void take_machine(Arena *arena, Source *source)
{
    Bytes name = bytes_of(source->part.name);
    size_t mark = bytes_find_last_byte(name, '#');
    Bytes last = mark == BYTES_NOT_FOUND ? name : bytes_skip(name, mark + 1);
    int64_t id;
    if (!bytes_eat(&last, "machine=") || !bytes_to_int(last, &id) || id != (uint32_t)id)
        return;
    source->names_machine = true;
    source->machine = (uint32_t)id;
    source->part.name =
        mark == BYTES_NOT_FOUND ? NULL : arena_cstring(arena, bytes_take(name, mark));
}

static bool locate(Arena *arena, const char *name, Source *source, Error *err)
{
    SetChoice runs;
    if (!(name = results_in(arena, name, err)))
        return false;
    const char *path = resolve(arena, name, &source->part, &runs, err);
    name = source->part.owner;
    take_machine(arena, source);
    if (!path || !input_open(arena, arena_cstring(arena, bytes_of(path)), &source->input, err))
        return false;
    source->cache_key = cache_key(&source->input, importer_version);

    SymbolOptions *symbols = &source->options.symbols;
    symbols->recording = strcmp(path, "-") == 0 ? NULL : path;
    symbols->bundle = bundle_find(arena, source->input);
    if (runs.set)
        monitor_info(source->options.monitor, "This is run %zu of %s, a typical one of its %zu.",
                     runs.side->typical + 1, runs.side->label, runs.side->runs.len);
    if (strcmp(path, name) != 0) {
        LibraryEntry entry;
        if (!library_find(arena, runs.set ? runs.set->id : name, &entry, err))
            return false;
        source->part.several = SEVERAL_STORED;
        source->target = runs.set && !runs.set->app ? runs.side->label : entry.meta.target;
        size_t folder_length = strlen(path) - path_last_name(path).len - 1;
        symbols->keep_in = arena_cstring(arena, bytes_take(bytes_of(path), folder_length));
    }
    return true;
}

static bool add_companions(Arena *arena, Model *model, const char *trace,
                           const OpenOptions *options, Error *err)
{
    OpenOptions alone = *options;
    alone.companions = (Companions){0};
    for (size_t i = 0; i < options->companions.len; i++) {
        if (strcmp(options->companions.items[i].trace, trace) != 0)
            continue;
        const char *name = options->companions.items[i].name;
        Arena *scratch = arena_new(arena);
        const Model *other = recording_open(scratch, name, &alone, err);
        if (!other || !(companion_add(model, other, err) || error_wrap(err, "adding %s", name)))
            return false;
        arena_free(scratch);
    }
    return true;
}

static Model *open_source(Arena *arena, Source *source, Error *err)
{
    Model *model = load(arena, source, err);
    if (!model)
        return NULL;
    model->read_raw_events = read_raw_events;
    model->read_heap_contents = read_again;
    model->source = source;
    if (source->target && !notes_text(model, METADATA_TARGET).len)
        notes_set_text(model, METADATA_TARGET, bytes_of(source->target));

    bool is_named = symbolize_model(model, &source->options.symbols, source->options.monitor, err);
    return file_check_mapped(arena, err) && is_named ? model : NULL;
}

static const Model *open_part(const void *context, Arena *arena, const char *file,
                              const uint32_t *machine, Monitor *monitor, Error *err)
{
    Source *source = ARENA_NEW(arena, Source);
    *source = *(const Source *)context;
    source->options.monitor = monitor;
    source->part.name = file ? file : source->part.name;
    source->names_machine = machine != NULL;
    source->machine = machine ? *machine : 0;
    return open_source(arena, source, err);
}

static const Model *read_whole(const Model *model, Arena *arena, Monitor *monitor, Error *err)
{
    const Source *source = model->source;
    WholeRequest request = {.opened = model, .open = open_part, .context = source};
    ListedParts files = {0};
    Input archive = source->input;
    Arena *scratch = arena_new(arena);
    if (!check_unchanged(source, err) ||
        (notes_text(model, METADATA_MANIFEST).len &&
         !detect_list_parts(scratch, &archive, source->part, &files, err)))
        return NULL;
    for (size_t i = 0; i < files.len; i++) {
        request.opened_file = files.items[i].is_chosen ? i : request.opened_file;
        VEC_PUSH(arena, &request.files, arena_cstring(arena, bytes_of(files.items[i].name)));
    }
    if (files.len == 0)
        VEC_PUSH(arena, &request.files, NULL);
    arena_free(scratch);
    return whole_recording_read(arena, &request, monitor, err);
}

/* Lets SQL read the source's other machines and files, unless one machine was asked for. */
static bool offer_whole(Arena *arena, Model *model, const Source *source, Error *err)
{
    enum { MOST_LISTED = 12 };
    MachineIds others = whole_recording_other_machines(arena, model);
    int64_t own = notes_int(model, METADATA_MACHINE_ID, 0);
    Out *list = out_to_memory(arena);
    for (size_t i = 0; i < MIN_OF(others.len, (size_t)MOST_LISTED); i++)
        out_printf(list, "%s%u", i ? ", " : "", others.items[i]);
    if (source->names_machine)
        return own == source->machine ||
               error_set(err, ERROR_NOT_FOUND, "%s has no machine %u\nIt has: %s",
                         source->part.owner, source->machine, list->len ? out_cstring(list) : "0");
    if (others.len)
        notes_warn(model,
                   "the trace holds several machines; SQL reads them all, and everything else "
                   "reads machine %u\nName another as in 'FILE#machine=%u'. The others are: %s",
                   (uint32_t)own, others.items[0], out_cstring(list));
    if (others.len || notes_text(model, METADATA_MANIFEST).len)
        model->read_whole = read_whole;
    return true;
}

const Model *recording_open(Arena *arena, const char *name, const OpenOptions *options, Error *err)
{
    Source *source = ARENA_NEW(arena, Source);
    source->options = *options;
    Model *model = locate(arena, name, source, err) ? open_source(arena, source, err) : NULL;
    if (!model || !offer_whole(arena, model, source, err) ||
        !add_companions(arena, model, name, options, err))
        return NULL;
    if (source->entry_key && options->companions.len == 0)
        derived_use_cache(model, source->entry_key, analysis_version);
    for (RowId row = 0; row < warning_row_count(model); row++)
        monitor_warn(options->monitor, "%s", model_cstring(model, warning_message(model, row)));
    return model;
}

const SymbolOptions *recording_symbol_options(const Model *model)
{
    const Source *source = model->source;
    return &source->options.symbols;
}
