#include "api/sonde_handle.h"

#include <stdio.h>

#include "analysis/profile/shared.h"
#include "analysis/summary/summary.h"
#include "api/recording.h"
#include "base/file.h"
#include "config.h"
#include "model/schema_core.h"

const char *sonde_version(void)
{
    return SONDE_VERSION;
}

void sonde_catch_sigbus(void)
{
    file_catch_shrinking(NULL);
}

bool handle_call(GuardedFunction function, void *context, SondeError *error)
{
    static const SondeStatus statuses[] = {
        [ERROR_NONE] = SONDE_OK,
        [ERROR_USAGE] = SONDE_ERROR_USAGE,
        [ERROR_NOT_FOUND] = SONDE_ERROR_NOT_FOUND,
        [ERROR_PERMISSION] = SONDE_ERROR_PERMISSION,
        [ERROR_IO] = SONDE_ERROR_IO,
        [ERROR_CORRUPT] = SONDE_ERROR_INVALID,
        [ERROR_UNSUPPORTED] = SONDE_ERROR_UNSUPPORTED,
        [ERROR_LIMIT] = SONDE_ERROR_LIMIT,
        [ERROR_CANCELLED] = SONDE_ERROR_CANCELLED,
    };
    Error err;
    bool ok = guard_run(function, context, &err);
    if (error) {
        error->status = ok ? SONDE_OK : statuses[err.kind];
        error->message[0] = '\0';
    }
    if (error && !ok)
        snprintf(error->message, sizeof error->message, "%s", err.message);
    return ok;
}

/* One call's arguments and result. Its arena is freed unless the result keeps it. */
typedef struct {
    Arena *arena;
    SondeRecording *recording;
    const char *name, *symbols;
    unsigned flags;
    void *result;
} Call;

static void *finish_call(Call *call, GuardedFunction function, bool keeps_arena, SondeError *error)
{
    bool ok = handle_call(function, call, error);
    if (!ok || !keeps_arena)
        arena_free(call->arena);
    return ok ? call->result : NULL;
}

static bool begin_call(Call *call, Error *err)
{
    if (!call->recording)
        return error_set(err, ERROR_USAGE, "the recording is NULL");
    call->arena = arena_new(call->recording->arena);
    return true;
}

static bool open_recording(void *context, Error *err)
{
    Call *call = context;
    if (!call->name || (call->flags & ~(unsigned)(SONDE_OPEN_NO_CACHE | SONDE_OPEN_SANDBOX)))
        return error_set(err, ERROR_USAGE, "sonde_open needs a name, and flags that it knows");
    Arena *arena = call->arena = arena_new(NULL);
    if (!arena)
        return error_set(err, ERROR_LIMIT, "out of memory");
    SondeRecording *recording = call->result = ARENA_NEW(arena, SondeRecording);
    recording->arena = arena;
    recording->is_sandboxed = call->flags & SONDE_OPEN_SANDBOX;
    OpenOptions options = {.no_cache = call->flags & SONDE_OPEN_NO_CACHE,
                           .monitor = &recording->monitor};
    if (call->symbols)
        VEC_PUSH(arena, &options.symbols.symdirs, arena_cstring(arena, bytes_of(call->symbols)));
    recording->model =
        recording_open(arena, arena_cstring(arena, bytes_of(call->name)), &options, err);
    return recording->model != NULL;
}

SondeRecording *sonde_open(const char *name, const char *symbols, unsigned flags, SondeError *error)
{
    Call call = {.name = name, .symbols = symbols, .flags = flags};
    return finish_call(&call, open_recording, true, error);
}

void sonde_close(SondeRecording *recording)
{
    if (recording)
        arena_free(recording->arena);
}

const char *sonde_warning(const SondeRecording *recording, size_t index)
{
    if (!recording || index >= warning_row_count(recording->model))
        return NULL;
    return model_cstring(recording->model, warning_message(recording->model, (RowId)index));
}

void sonde_cancel(SondeRecording *recording)
{
    if (recording)
        recording->monitor.stop_requested = true;
}

static bool summarize(void *context, Error *err)
{
    static const OutputFormat FORMATS[] = {[SONDE_FORMAT_TABLE] = OUTPUT_TABLE,
                                           [SONDE_FORMAT_CSV] = OUTPUT_CSV,
                                           [SONDE_FORMAT_JSON] = OUTPUT_JSON};
    Call *call = context;
    if (call->flags >= COUNT_OF(FORMATS))
        return error_set(err, ERROR_USAGE, "sonde_summary knows no format %u", call->flags);
    if (!begin_call(call, err))
        return false;
    SummaryOptions options = {.app = call->name, .rows = SUMMARY_DEFAULT_ROWS};
    const Document *document = summary_of(call->arena, call->recording->model, &options, err);
    if (!document)
        return false;
    Out *out = out_to_memory(call->arena);
    document_write(document, out, (OutputStyle){FORMATS[call->flags]});
    call->result = strdup(out_cstring(out));
    return call->result || error_set(err, ERROR_LIMIT, "out of memory");
}

char *sonde_summary(SondeRecording *recording, const char *app, SondeFormat format,
                    SondeError *error)
{
    Call call = {.recording = recording, .name = app, .flags = format};
    return finish_call(&call, summarize, false, error);
}

typedef struct {
    SondeCallTree shown; /* First, so that either points to the other. */
    Arena *arena;
} OwnedTree;

static void list_nodes(Arena *arena, const CallTree *tree, SondeCallTree *result)
{
    const Profile *profile = tree->profile;
    size_t *indexes = ARENA_ARRAY(arena, size_t, profile->stacks.len);
    VEC(SondeCallNode) nodes = {0};
    for (uint32_t at = tree->first; at != PROFILE_ROOT; at = tree_next(tree, at, true)) {
        const TreeNode *node = &tree->nodes[at];
        uint32_t parent = node->parent;
        indexes[at] = nodes.len;
        VEC_PUSH(
            arena, &nodes,
            (SondeCallNode){.function = profile_cstring(profile, profile_leaf(profile, at)->name),
                            .library = profile_cstring(profile, profile_leaf(profile, at)->library),
                            .parent = parent == PROFILE_ROOT ? SONDE_NO_PARENT : indexes[parent],
                            .depth = node->depth,
                            .self_samples = node->self.samples,
                            .self_weight = node->self.weight,
                            .total_samples = node->total.samples,
                            .total_weight = node->total.weight});
    }
    result->nodes = nodes.items;
    result->node_count = nodes.len;
}

static const CallTree *tree_of_measure(const Call *call, Error *err)
{
    const Profile *profile = profile_read(call->arena, call->recording->model,
                                          &(ProfileOptions){.measure = call->name}, err);
    if (!profile)
        return NULL;
    CallTree *tree = ARENA_NEW(call->arena, CallTree);
    *tree =
        tree_build(call->arena, profile, &profile_main_measure(profile)->entries, TREE_BY_WEIGHT);
    return tree;
}

static bool build_call_tree(void *context, Error *err)
{
    Call *call = context;
    if (!begin_call(call, err))
        return false;
    const CallTree *tree =
        call->name ? tree_of_measure(call, err) : profile_shared_tree(call->recording->model, err);
    if (!tree)
        return false;
    const Profile *profile = tree->profile;
    const ProfileMeasure *measure = profile_main_measure(profile);
    OwnedTree *owned = call->result = ARENA_NEW(call->arena, OwnedTree);
    *owned = (OwnedTree){{.measure = profile_cstring(profile, measure->name),
                          .unit = units_name(measure->unit),
                          .samples = tree->total.samples,
                          .weight = tree->total.weight},
                         call->arena};
    list_nodes(call->arena, tree, &owned->shown);
    return true;
}

SondeCallTree *sonde_call_tree(SondeRecording *recording, const char *measure, SondeError *error)
{
    Call call = {.recording = recording, .name = measure};
    return finish_call(&call, build_call_tree, true, error);
}

void sonde_call_tree_free(SondeCallTree *tree)
{
    if (tree)
        arena_free(((OwnedTree *)tree)->arena);
}
