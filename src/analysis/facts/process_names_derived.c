#include <ctype.h>

#include "analysis/derived.h"
#include "analysis/facts/process_names.h"
#include "analysis/facts/slice_meanings.h"
#include "base/hash.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

// clang-format off
#define NAMED_PROCESS_COLUMNS(X, T) \
    X(T, upid,        Ref,  COL_SORTED,   "The process") \
    X(T, pid,         Int,  COL_PLAIN,    "The system's id") \
    X(T, name,        Text, COL_NULLABLE, "The name that every command uses") \
    X(T, name_source, Text, COL_NULLABLE, "recorded, layer, package_list or main_thread") \
    X(T, main_utid,   Ref,  COL_NULLABLE, "Its main thread")
// clang-format on

TABLE_DECLARE(sonde_process, NamedProcessRow, NAMED_PROCESS_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_process, NAMED_PROCESS_COLUMNS, "Each process, with the best name known")

enum { FIRST_APP_UID = 10000 };

Bytes process_names_package_in(Bytes component)
{
    size_t len = 0;
    while (len < component.len &&
           (isalnum(component.ptr[len]) || component.ptr[len] == '.' || component.ptr[len] == '_'))
        len++;
    Bytes package = bytes_take(component, len);
    bool fits = bytes_starts_with(bytes_skip(component, len), "/") && bytes_contains(package, ".");
    return fits ? package : BYTES("");
}

/* Only an app's own windows start so. A splash screen or an animation's leash names the app too,
 * but another process draws it. */
Bytes process_names_package_of_layer(Bytes layer)
{
    (void)(bytes_eat(&layer, "TX - ") || bytes_eat(&layer, "BufferTX - "));
    Bytes rest = layer, id = bytes_cut(&rest, ' ');
    if (rest.len && id.len && isxdigit(id.ptr[0]) && !bytes_contains(id, "/") &&
        !bytes_starts_with(id, "Surface"))
        layer = rest;
    (void)(bytes_eat(&layer, "SurfaceView[") || bytes_eat(&layer, "SurfaceView - ") ||
           bytes_eat(&layer, "VRI-"));
    return process_names_package_in(layer);
}

typedef struct {
    Bytes package;
    int64_t lead; /* Of that package's frames over all others since it was taken. */
} Vote;

/* For each nameless process, the package that most of its frames name. */
static Vote *vote_by_layers(Arena *arena, const Model *model)
{
    Vote *votes = ARENA_ARRAY(arena, Vote, process_row_count(model));
    for (RowId row = 0; row < frame_timeline_row_count(model); row++) {
        Upid upid = frame_timeline_upid(model, row);
        if (upid == NO_ROW || process_name(model, upid).index)
            continue;
        Bytes package = process_names_package_of_layer(
            model_text(model, frame_timeline_layer_name(model, row)));
        Vote *vote = &votes[upid];
        if (vote->lead == 0)
            vote->package = package;
        vote->lead += bytes_equal(package, vote->package) ? 1 : -1;
    }
    return votes;
}

#define AMBIGUOUS UINT64_MAX

static void add_unique(Arena *arena, IntMap *names, uint64_t key, StrId name)
{
    uint64_t *slot = intmap_slot(arena, names, key, NULL);
    *slot = *slot && *slot != name.index ? AMBIGUOUS : name.index;
}

static Bytes find_unique(const StrPool *pool, const IntMap *names, uint64_t key)
{
    uint64_t id = intmap_get(names, key, AMBIGUOUS);
    return strpool_get(pool, id == AMBIGUOUS ? NO_STR : (StrId){(uint32_t)id});
}

typedef struct {
    StrPool *names;
    IntMap by_uid;
    IntMap by_ending; /* An app's main thread is called by the last 15 characters. */
} Packages;

static void add_ending(Arena *arena, Packages *packages, Bytes name)
{
    if (name.len >= THREAD_NAME_LENGTH)
        add_unique(arena, &packages->by_ending,
                   hash_bytes(bytes_skip(name, name.len - THREAD_NAME_LENGTH)),
                   strpool_intern(packages->names, name));
}

/* Those in the package list, and those that were launched. */
static Packages list_packages(Arena *arena, const Model *model)
{
    Packages packages = {.names = strpool_new(arena)};
    for (RowId row = 0; row < package_list_row_count(model); row++) {
        Bytes name = model_text(model, package_list_package_name(model, row));
        if (package_list_uid(model, row) >= FIRST_APP_UID)
            add_unique(arena, &packages.by_uid, (uint64_t)package_list_uid(model, row),
                       strpool_intern(packages.names, name));
        add_ending(arena, &packages, name);
    }
    RowList markers =
        slice_meanings_find(arena, slice_meanings_of(model), ROLE_BIT(ROLE_LAUNCH_MARKER));
    for (size_t i = 0; i < markers.len; i++) {
        Bytes name = model_text(model, slice_name(model, markers.items[i]));
        if (bytes_eat(&name, "launching: "))
            add_ending(arena, &packages, name);
    }
    return packages;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    StrPool *strings = derived_own_strings(build);
    const Vote *votes = vote_by_layers(build->scratch, model);
    Packages packages = list_packages(build->scratch, model);
    Utid *main_threads = ARENA_ARRAY(build->scratch, Utid, process_row_count(model));
    memset(main_threads, 0xff, process_row_count(model) * sizeof *main_threads);
    for (Utid utid = thread_row_count(model); utid-- > 0;)
        if (thread_is_main_thread(model, utid) == 1 && thread_upid(model, utid) != NO_ROW)
            main_threads[thread_upid(model, utid)] = utid;

    for (Upid upid = 0; upid < process_row_count(model); upid++) {
        Utid main = main_threads[upid];
        Bytes thread = model_text(model, main == NO_ROW || thread_is_idle(model, main)
                                             ? NO_STR
                                             : thread_name(model, main));
        Bytes recorded = model_text(model, process_name(model, upid));
        Bytes completed = find_unique(packages.names, &packages.by_ending,
                                      hash_bytes(recorded.len ? recorded : thread));
        bool is_cut = recorded.len && completed.len > recorded.len;
        const struct {
            Bytes name;
            const char *source;
        } choices[] = {
            {is_cut ? BYTES("") : recorded, "recorded"},
            {votes[upid].lead ? votes[upid].package : BYTES(""), "layer"},
            {find_unique(packages.names, &packages.by_uid,
                         (uint64_t)process_android_appid(model, upid)),
             "package_list"},
            {completed, "package_list"},
            {thread, "main_thread"},
        };
        NamedProcessRow row = {.upid = upid, .pid = process_pid(model, upid), .main_utid = main};
        for (size_t i = 0; i < COUNT_OF(choices) && !row.name.index; i++) {
            if (choices[i].name.len == 0)
                continue;
            row.name = strpool_intern(strings, choices[i].name);
            row.name_source = strpool_intern_cstring(strings, choices[i].source);
        }
        sonde_process_append(build->result.tables[0], &row);
    }
    return true;
}

const Derivation process_names_derived = {.build = derive,
                                          .needs = {&slice_meanings_derivation},
                                          .specs = {&sonde_process_spec},
                                          .module = FACTS_MODULE};

Bytes process_names_get(const Model *model, Upid upid)
{
    Bytes recorded = model_text(model, process_name(model, upid));
    if (recorded.len && recorded.len != THREAD_NAME_LENGTH)
        return recorded;
    const Derived *names = derived_of(model, &process_names_derived);
    return strpool_get(names->strings, sonde_process_name(names->tables[0], upid));
}

Utid process_names_main_thread(const Model *model, Upid upid)
{
    return sonde_process_main_utid(derived_of(model, &process_names_derived)->tables[0], upid);
}
