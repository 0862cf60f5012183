#include "api/whole_recording.h"

#include "codec/perfetto/packet_fields.h"
#include "import/text/manifest.h"
#include "model/merge.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/whole.h"

/* As in Perfetto, the ids of named machines lie above those that packets can have. */
#define FIRST_NAMED_ID (INT64_C(1) << 32)

typedef struct {
    const char *name; /* NULL unless the manifest gives one. */
    int64_t id;
} Machine;

typedef struct {
    const char *path;
    const Model *first;
} File;

typedef struct {
    Arena *arena;
    const WholeRequest *request;
    Monitor *monitor;
    Manifest manifest;
    VEC(File) files;
    VEC(Machine) machines;
    WholeParts parts;
    ClockLinks links;
    int64_t named_count;
} Whole;

MachineIds whole_recording_other_machines(Arena *arena, const Model *model)
{
    MachineIds ids = {0};
    StrId name = model_find(model, stat_other_machines.name);
    for (RowId row = 0; name.index && row < stats_row_count(model); row++)
        if (str_same(stats_name(model, row), name))
            VEC_PUSH(arena, &ids, (uint32_t)stats_idx(model, row));
    return ids;
}

static uint32_t id_in_file(const Model *model)
{
    return (uint32_t)notes_int(model, METADATA_MACHINE_ID, 0);
}

/* NO_ROW if there is none. */
static uint32_t find_machine(const Whole *whole, const char *name, int64_t id)
{
    for (uint32_t at = 0; at < whole->machines.len; at++) {
        Machine machine = whole->machines.items[at];
        if (name ? machine.name && strcmp(machine.name, name) == 0 : machine.id == id)
            return at;
    }
    return NO_ROW;
}

static bool name_machine(const ManifestFile *listed, const Model *model, const char **name,
                         Error *err)
{
    *name = listed->machine;
    for (size_t i = 0; i < listed->machines.len; i++)
        if (listed->machines.items[i].id == id_in_file(model))
            *name = listed->machines.items[i].name;
    if (listed->machine && stats_total(model, stat_other_machines.name))
        return error_set(err, ERROR_CORRUPT,
                         "%s holds several machines, so the manifest needs `machines` for it",
                         listed->path);
    return *name || !listed->machines.len || id_in_file(model) == 0 ||
           error_set(err, ERROR_CORRUPT, "the manifest does not list machine %u of %s",
                     id_in_file(model), listed->path);
}

static bool add_part(Whole *whole, uint32_t file, const Model *model, Error *err)
{
    const char *path = whole->files.items[file].path, *name = NULL;
    const ManifestFile *listed = path ? manifest_file(&whole->manifest, path) : NULL;
    if (listed && !name_machine(listed, model, &name, err))
        return false;
    uint32_t machine = find_machine(whole, name, id_in_file(model));
    if (machine == NO_ROW) {
        machine = (uint32_t)whole->machines.len;
        Machine added = {name, name ? FIRST_NAMED_ID + whole->named_count++ : id_in_file(model)};
        VEC_PUSH(whole->arena, &whole->machines, added);
    }
    bool is_pinned = listed && listed->reference.file && !listed->own.clock;
    uint32_t clock = is_pinned ? PLACEMENT_NO_CLOCK : placement_clock_of(model);
    WholePart part = {.model = model,
                      .machine = machine,
                      .file = file,
                      .clock = {clock == PLACEMENT_NO_CLOCK ? file : machine, clock}};
    VEC_PUSH(whole->arena, &whole->parts, part);
    return true;
}

static bool refuse_count(Error *err)
{
    error_set(err, ERROR_LIMIT, "it holds more than %d machines and files", WHOLE_MAX_PARTS);
    return error_hint(err, "Name one, as in FILE#machine=0 or ARCHIVE#FILE.");
}

static const Model *open_part(Whole *whole, const char *path, const uint32_t *machine, Error *err)
{
    const WholeRequest *request = whole->request;
    const Model *model =
        request->open(request->context, whole->arena, path, machine, whole->monitor, err);
    for (RowId row = 0; model && !machine && row < warning_row_count(model); row++)
        monitor_warn(whole->monitor, "%s: %s", path,
                     model_cstring(model, warning_message(model, row)));
    return model;
}

/* Perfetto's traces come first and then others that name a clock, as the first gives the time. */
static int rank_of(const Model *model)
{
    if (bytes_is(notes_text(model, METADATA_FORMAT), "proto"))
        return 0;
    return placement_clock_of(model) == PLACEMENT_NO_CLOCK ? 2 : 1;
}

static bool open_files(Whole *whole, Error *err)
{
    const WholeRequest *request = whole->request;
    if (request->files.len > WHOLE_MAX_PARTS)
        return refuse_count(err);
    for (size_t i = 0; i < request->files.len; i++) {
        File file = {.path = request->files.items[i], .first = request->opened};
        if (i != request->opened_file && !(file.first = open_part(whole, file.path, NULL, err)))
            return false;
        VEC_PUSH(whole->arena, &whole->files, file);
        File *at = &VEC_LAST(&whole->files);
        for (; at > whole->files.items && rank_of(at[-1].first) > rank_of(file.first); at--)
            at[0] = at[-1];
        *at = file;
    }
    return true;
}

/* A relay measures its machine's clocks against those of the machine that writes the file. */
static void link_to_host(Whole *whole, size_t first_of_file)
{
    const WholePart *const begin = whole->parts.items + first_of_file;
    const WholePart *const end = whole->parts.items + whole->parts.len, *host = begin;
    while (host < end && id_in_file(host->model) != 0)
        host++;
    for (const WholePart *part = begin; part < end && host < end; part++) {
        for (uint32_t clock = TRACE_CLOCK_REALTIME; clock <= TRACE_CLOCK_BOOTTIME; clock++) {
            int64_t ahead = notes_int(
                part->model, arena_printf(whole->arena, METADATA_AHEAD_OF_HOST "%u", clock),
                CELL_NULL);
            if (ahead != CELL_NULL)
                VEC_PUSH(whole->arena, &whole->links,
                         (ClockLink){{host->machine, clock}, {part->machine, clock}, ahead});
        }
    }
}

static bool add_parts(Whole *whole, uint32_t index, Error *err)
{
    File file = whole->files.items[index];
    MachineIds others = whole_recording_other_machines(whole->arena, file.first);
    size_t first = whole->parts.len;
    if (first + 1 + others.len > WHOLE_MAX_PARTS)
        return refuse_count(err);
    if (!add_part(whole, index, file.first, err))
        return false;
    for (size_t i = 0; i < others.len; i++) {
        const Model *model = open_part(whole, file.path, &others.items[i], err);
        if (!model || !add_part(whole, index, model, err))
            return false;
    }
    link_to_host(whole, first);
    return true;
}

/* Without a clock, it is the one that the file's times are on. */
static bool find_clock(const Whole *whole, ManifestClock wanted, PartClock *found, Error *err)
{
    uint32_t machine = wanted.machine ? find_machine(whole, wanted.machine, 0) : NO_ROW;
    for (const WholePart *part = whole->parts.items; part < whole->parts.items + whole->parts.len;
         part++) {
        if ((wanted.file && strcmp(whole->files.items[part->file].path, wanted.file) != 0) ||
            (wanted.machine && part->machine != machine))
            continue;
        *found = wanted.clock ? (PartClock){part->machine, wanted.clock} : part->clock;
        return true;
    }
    return error_set(err, ERROR_NOT_FOUND,
                     "the manifest refers to %s%s%s, which the archive does not hold", wanted.file,
                     wanted.machine ? " on " : "", wanted.machine ? wanted.machine : "");
}

static bool link_files(Whole *whole, Error *err)
{
    for (size_t i = 0; i < whole->manifest.files.len; i++) {
        const ManifestFile *file = &whole->manifest.files.items[i];
        ClockLink link = {.offset = file->offset};
        if (!file->reference.file)
            continue;
        if (!find_clock(whole, file->own, &link.from, err) ||
            !find_clock(whole, file->reference, &link.to, err))
            return false;
        VEC_PUSH(whole->arena, &whole->links, link);
    }
    return true;
}

/* What the user must know before comparing a part's times with another's; or NULL. */
static const char *doubt_about(const Whole *whole, const WholePart *part)
{
    static const char *const doubts[PLACED_NOWHERE + 1] = {
        [PLACED_BY_WALL_CLOCK] = "is placed by its wall clock, which may differ from the others'",
        [PLACED_BY_KIND_OF_CLOCK] = "keeps its own times: nothing relates its clock to the others'",
        [PLACED_AS_IT_IS] = "keeps its own times: it names no clock",
        [PLACED_NOWHERE] = "is left out: nothing relates its clock to the timeline's",
    };
    const char *path = whole->files.items[part->file].path;
    if (!doubts[part->placed] || (whole->parts.len == 1 && part->placed != PLACED_NOWHERE))
        return NULL;
    if (path && !stats_total(part->model, stat_other_machines.name))
        return arena_printf(whole->arena, "%s %s", path, doubts[part->placed]);
    return arena_printf(whole->arena, "machine %u%s%s %s", id_in_file(part->model),
                        path ? " of " : "", path ? path : "", doubts[part->placed]);
}

static void note_whole(const Whole *whole, Model *merged, PartClock timeline)
{
    static const Stat stat_left_out = {"clock_sync_unrelatable_clock_domains", SEVERITY_DATA_LOSS,
                                       "files or machines whose clock is unrelated to the others'"};
    for (size_t i = 0; i < whole->machines.len; i++) {
        Machine machine = whole->machines.items[i];
        merge_note(merged, METADATA_MACHINE_ID, (int64_t)i, NO_STR, machine.id);
        if (machine.name)
            merge_note(merged, METADATA_MACHINE_NAME, (int64_t)i,
                       model_intern_cstring(merged, machine.name), 0);
    }
    if (timeline.clock != PLACEMENT_NO_CLOCK)
        merge_note(merged, METADATA_TRACE_CLOCK, 0, NO_STR, timeline.clock);
    for (size_t i = 0; i < whole->manifest.attributes.len; i++) {
        ManifestAttribute attribute = whole->manifest.attributes.items[i];
        merge_note(merged, arena_printf(whole->arena, "manifest_attribute.%s", attribute.key), 0,
                   model_intern_cstring(merged, attribute.text), attribute.number);
    }
    int64_t left_out = 0;
    for (size_t i = 0; i < whole->parts.len; i++) {
        const char *doubt = doubt_about(whole, &whole->parts.items[i]);
        left_out += whole->parts.items[i].placed == PLACED_NOWHERE;
        if (doubt) {
            monitor_warn(whole->monitor, "%s", doubt);
            notes_warn(merged, "%s", doubt);
        }
    }
    if (left_out)
        merge_count(merged, &stat_left_out, left_out);
}

const Model *whole_recording_read(Arena *arena, const WholeRequest *request, Monitor *monitor,
                                  Error *err)
{
    Whole whole = {.arena = arena, .request = request, .monitor = monitor};
    Bytes manifest = notes_text(request->opened, METADATA_MANIFEST);
    if ((manifest.len && !manifest_read(arena, manifest, &whole.manifest, err)) ||
        !open_files(&whole, err))
        return NULL;
    for (uint32_t file = 0; file < whole.files.len; file++)
        if (!add_parts(&whole, file, err))
            return NULL;
    PartClock timeline;
    if (!link_files(&whole, err) || !find_clock(&whole, whole.manifest.timeline, &timeline, err))
        return NULL;
    placement_find(arena, whole.parts, whole.links, timeline);

    WholeParts placed = {0};
    for (size_t i = 0; i < whole.parts.len; i++)
        if (whole.parts.items[i].placed != PLACED_NOWHERE)
            VEC_PUSH(arena, &placed, whole.parts.items[i]);
    Model *merged = merge_parts(arena, placed, monitor, err);
    if (merged) {
        note_whole(&whole, merged, timeline);
        store_seal(&merged->store);
    }
    return merged;
}
