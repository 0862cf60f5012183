#include "analysis/facts/slice_meanings.h"

#include <stdatomic.h>

#include "codec/wildcard.h"
#include "model/schema_trace.h"
#include "store/table_shares.h"

/* The first pattern that fits counts. */
static const SliceMeaning known[] = {
    {0},
    {"binder reply", ROLE_SERVING, "binder"},
    {"binder transaction", ROLE_BINDER, "binder"},
    {"binder transaction async", ROLE_BINDER},

    {"monitor contention*", ROLE_MONITOR, "monitor_contention", .is_runtime = true},
    {"Lock contention on a monitor lock*", ROLE_RUNTIME_LOCK, "monitor_contention", true},
    {"Lock contention on GC barrier*", ROLE_GC, "art_lock_contention", .is_runtime = true},
    {"Lock contention*", ROLE_RUNTIME_LOCK, "art_lock_contention", .is_runtime = true},
    {"Contending for pthread mutex", .reason = "mutex_contention"},

    {"GC: Wait For*", ROLE_GC, "userspace_memory_reclaim"},
    {"WaitForGcToComplete*", ROLE_GC},
    {"Full suspend check*", ROLE_GC},
    {"Suspending mutator threads*", ROLE_GC},
    {"Mutator threads suspended*", ROLE_GC},
    {"Background * GC", ROLE_GC, .is_runtime = true},
    {"* GC", ROLE_GC},
    {"Collect???Generation", ROLE_GC}, /* Dart's: New and Old. */
    {"GC.Collect*", ROLE_GC},          /* Unity's. */

    {"shader_compile*", ROLE_SHADERS},
    {"driver_compile_shader*", ROLE_SHADERS},
    {"driver_link_program*", ROLE_SHADERS},
    {"Build GL Shader*", ROLE_SHADERS},
    {"linkProgram*", ROLE_SHADERS},
    {"glCompileShader*", ROLE_SHADERS},
    {"glLinkProgram*", ROLE_SHADERS},
    {"CreateGraphicsPipeline*", ROLE_SHADERS},
    {"vkCreateGraphicsPipelines*", ROLE_SHADERS},
    {"Shader.CreateGPUProgram*", ROLE_SHADERS},
    {"Shader.CompileGPUProgram*", ROLE_SHADERS},

    {"VerifyClass*", ROLE_CLASS_LOADING, "verify_class", .is_runtime = true},
    {"OpenDexFilesFromOat*", ROLE_CLASS_LOADING, "open_dex_files_from_oat", .is_runtime = true},
    {"Open dex file*", ROLE_CLASS_LOADING},
    {"Verify dex file*", ROLE_CLASS_LOADING},
    {"Extract dex file*", ROLE_CLASS_LOADING},
    {"JIT compiling*", ROLE_CLASS_LOADING, .is_runtime = true},
    {"L*;", ROLE_CLASS_LOADING}, /* ART names the loading of a class after its descriptor. */

    {"waiting for GPU completion*", ROLE_GPU_WAIT},
    {"waitOnFences*", ROLE_GPU_WAIT},
    {"waitForever*", ROLE_GPU_WAIT},
    {"glFinish*", ROLE_GPU_WAIT},
    {"vkWaitForFences*", ROLE_GPU_WAIT},
    {"Throttling EGL Production*", ROLE_GPU_WAIT},

    {"dequeueBuffer*", ROLE_BUFFER_WAIT},
    {"waitForBufferRelease*", ROLE_BUFFER_WAIT},
    {"waiting for HWC release*", ROLE_BUFFER_WAIT},
    {"AcquireNextImageKHR*", ROLE_BUFFER_WAIT},
    {"vkAcquireNextImageKHR*", ROLE_BUFFER_WAIT},

    {"mm_vmscan_direct_reclaim", ROLE_RECLAIM, "kernel_memory_reclaim"},
    {"mm_shrink_slab*", ROLE_RECLAIM},
    {"mm_compaction*", ROLE_RECLAIM},

    {"Choreographer#doFrame - resynced*", ROLE_RESYNC, "choreographer_do_frame"},
    {"Choreographer#doFrame*", ROLE_DO_FRAME, "choreographer_do_frame"},
    {"DrawFrame", ROLE_DRAW_FRAME},
    {"DrawFrame *", ROLE_DRAW_FRAME},
    {"DrawFrames", ROLE_DRAW_FRAME},
    {"DrawFrames *", ROLE_DRAW_FRAME},
    {"queueBuffer", ROLE_SWAP},
    {"eglSwapBuffers*", ROLE_SWAP},
    {"QueuePresentKHR", ROLE_SWAP},
    {"vkQueuePresentKHR", ROLE_SWAP},
    {"deliverInputEvent*", ROLE_INPUT},
    {"UnwantedInteractionBlocker::notifyMotion(*", ROLE_INPUT_READ},
    {"notifyMotion(id=*", ROLE_INPUT_READ},
    {"notifyKey(id=*", ROLE_INPUT_READ},

    {"Animator::BeginFrame", ROLE_FLUTTER_BUILD},
    {"GPURasterizer::Draw", ROLE_FLUTTER_RASTER},
    {"FlutterEngineMainEnter", ROLE_FLUTTER_START},
    {"Framework initialization", ROLE_FLUTTER_START},
    {"Widgets built first useful frame", ROLE_FLUTTER_START},
    {"Rasterized first useful frame", ROLE_FLUTTER_START},
    {"Latch", ROLE_LATCH},
    {"location=* filter=*", ROLE_COMPILE_STATE},

    {"launchingActivity#*", ROLE_LAUNCH_MARKER},
    {"launching: *", ROLE_LAUNCH_MARKER},
    {"MetricsLogger:launchObserverNotify*", ROLE_LAUNCH_MARKER},
    {"bindApplication", ROLE_BIND_APPLICATION, "bind_application"},
    {"activityStart", ROLE_ACTIVITY_START, "activity_start"},
    {"activityResume", ROLE_ACTIVITY_RESUME, "activity_resume"},
    {"reportFullyDrawn*", ROLE_FULLY_DRAWN},
    {"activityRestart", .reason = "activity_restart"},
    {"clientTransactionExecuted", .reason = "client_transaction_executed"},
    {"dlopen*", .reason = "dlopen", .topic = TOPIC_LIBRARIES},
    {"inflate", .reason = "inflate", .topic = TOPIC_INFLATION},
    {"ResourcesManager#getResources", .reason = "resources_manager_get_resources"},

    {"Compose:*", .topic = TOPIC_COMPOSE},
    {"compose:*", .topic = TOPIC_COMPOSE},
    {"Recomposer:*", .topic = TOPIC_COMPOSE},
    {"AndroidOwner:*", .topic = TOPIC_COMPOSE},
    {"androidx.compose.*", .topic = TOPIC_COMPOSE},
    {"RV *", .topic = TOPIC_RECYCLER_VIEW},
    {"obtainView", .topic = TOPIC_RECYCLER_VIEW},
    {"measure", .topic = TOPIC_LAYOUT},
    {"layout", .topic = TOPIC_LAYOUT},
    {"SharedPreferences*", .topic = TOPIC_PREFERENCES},
    {"QueuedWork*", .topic = TOPIC_PREFERENCES},
    {"SQLite*", .topic = TOPIC_DATABASE},
    {"sqlite3_*", .topic = TOPIC_DATABASE},
    {"executeForCursorWindow*", .topic = TOPIC_DATABASE},
    {"ImageDecoder*", .topic = TOPIC_DECODING},
    {"decodeBitmap*", .topic = TOPIC_DECODING},
    {"Decoding * bitmap", .topic = TOPIC_DECODING},
    {"Upload *", .topic = TOPIC_UPLOAD},
    {"Texture upload*", .topic = TOPIC_UPLOAD},
    {"WebViewFactory*", .topic = TOPIC_LIBRARIES},
    {"WebViewChromium*", .topic = TOPIC_LIBRARIES},

    {"*", ROLE_NONE}, /* Last, for those below. */
};

/* The rest of what Android writes on an app's own threads, with | between the patterns. */
static const char other_platform_names[] =
    "traversal|animation|input|draw|draw-*|commit|Record "
    "View#draw()|postAndWait|Choreographer#*|VRI*|"
    "ViewRootImpl*|View#*|relayoutWindow*|dispatchApplyInsets|windowInsets*|MSG_*|IMM.*|*"
    "InputStage*|"
    "dispatchInputEvent*|sendMessage(*|receiveMessage(*|AIDL::*|HIDL::*|binder "
    "*|android.*|androidx.*|"
    "com.android.internal.*|FrameLayout|LinearLayout|RelativeLayout|TextView|ImageView|ViewStub|"
    "Toolbar|"
    "TextLayout:*|Constructing StaticLayout|Loading font "
    "*|res/*|/data/app/*|/system/*|AssetManager::*|"
    "LoadApkAssets*|LoadedArsc::*|LoadedPackage::*|Theme::*|Resources*#*|ID#w=*|getAndroid*|"
    "ZygoteInit|"
    "RuntimeInit|PostFork|ActivityThreadMain|makeApplication|Setup proxies|setupGraphicsSupport|"
    "setSystemFontMap|createClassloaderNamespace|NetworkSecurityConfig*|activity*|performCreate:*|"
    "performStart:*|performResume:*|performPause:*|performStop:*|performDestroy:*|performRestart|"
    "onPostCreate|"
    "serviceCreate*|serviceStart*|serviceBind*|broadcastReceive*|trimMemory|AppImage:*|Open oat "
    "file*|"
    "RegisterDexFile*|VdexFile::*|madvising *|* art::*|Compiling *|ScopedCodeCacheWrite|"
    "CommonPool|calculateBounds|*Gainmap*|processInputEventForCompatibility|setupListItem|"
    "computePalette";

enum { NOT_YET_MET = UINT8_MAX };

_Static_assert(COUNT_OF(known) < NOT_YET_MET, "a byte holds a position in `known`");

typedef struct {
    RowId slice;
    SliceRole role;
} RoleSlice;

/* What one thread found in its share of the slices. */
typedef struct {
    Arena *arena;
    VEC(RoleSlice) slices;
    bool has_runtime;
} Share;

struct SliceMeanings {
    atomic_uchar *positions; /* In `known`, by StrId. */
    Share *shares;
    size_t share_count;
};

typedef struct {
    Bytes pattern;
    uint64_t letters; /* A name that lacks one of these cannot fit. */
    uint8_t position;
} Candidate;

typedef VEC(Candidate) Candidates;

/* A bit for each byte of `text` but the wildcards. Some bytes share one. */
static uint64_t letters_of(Bytes text)
{
    uint64_t letters = 0;
    for (size_t i = 0; i < text.len; i++)
        letters |= (uint64_t)(text.ptr[i] != '*' && text.ptr[i] != '?') << text.ptr[i] % 64;
    return letters;
}

static void add_candidate(Arena *arena, Candidates *by_first, Bytes pattern, size_t position)
{
    Candidate candidate = {
        .pattern = pattern, .letters = letters_of(pattern), .position = (uint8_t)position};
    for (int first = 0; first <= UINT8_MAX; first++)
        if (pattern.ptr[0] == '*' || pattern.ptr[0] == first)
            VEC_PUSH(arena, &by_first[first], candidate);
}

/* For each first byte of a name, the patterns that it might fit. */
static const Candidates *list_candidates(Arena *arena)
{
    Candidates *by_first = ARENA_ARRAY(arena, Candidates, UINT8_MAX + 1);
    size_t last = COUNT_OF(known) - 1;
    for (size_t i = 1; i < last; i++)
        add_candidate(arena, by_first, bytes_of(known[i].pattern), i);
    for (Bytes rest = bytes_of(other_platform_names); rest.len;)
        add_candidate(arena, by_first, bytes_cut(&rest, '|'), last);
    return by_first;
}

static uint8_t position_of(const Candidates *by_first, Bytes name)
{
    if (name.len == 0)
        return 0;
    const Candidates *list = &by_first[name.ptr[0]];
    uint64_t lacking = ~letters_of(name);
    for (size_t i = 0; i < list->len; i++)
        if (!(list->items[i].letters & lacking) && wildcard_match(list->items[i].pattern, name))
            return list->items[i].position;
    return 0;
}

typedef struct {
    const Model *model;
    const Candidates *candidates;
    const SliceMeanings *meanings;
} Search;

/* Threads that meet a name at once all store the same position. */
static bool find_roles(void *context, size_t index, Error *err)
{
    (void)err;
    const Search search = *(const Search *)context;
    const Table *slices = slice_table(search.model);
    atomic_uchar *positions = search.meanings->positions;
    Share share = search.meanings->shares[index];
    RowId end = table_share_start(slices, index + 1, search.meanings->share_count);
    Cell names[BLOCK_ROWS];
    for (RowId row = table_share_start(slices, index, search.meanings->share_count); row < end;
         row += BLOCK_ROWS) {
        size_t count = table_read_block(slices, slice_column_name, row, names);
        for (size_t i = 0; i < count; i++) {
            StrId name = cell_to_text(names[i]);
            uint8_t position = atomic_load_explicit(&positions[name.index], memory_order_relaxed);
            if (UNLIKELY(position == NOT_YET_MET)) {
                position = position_of(search.candidates, model_text(search.model, name));
                atomic_store_explicit(&positions[name.index], position, memory_order_relaxed);
                share.has_runtime |= known[position].is_runtime;
            }
            if (known[position].role)
                VEC_PUSH(share.arena, &share.slices,
                         (RoleSlice){row + (RowId)i, known[position].role});
        }
    }
    search.meanings->shares[index] = share;
    return true;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    SliceMeanings *meanings = ARENA_NEW(build->arena, SliceMeanings);
    size_t name_count = strpool_id_limit(model->store.strings);
    meanings->positions = memset(arena_alloc(build->arena, name_count, 1), NOT_YET_MET, name_count);
    meanings->share_count = table_share_count(slice_table(model));
    meanings->shares = ARENA_ARRAY(build->arena, Share, meanings->share_count);
    for (size_t i = 0; i < meanings->share_count; i++)
        meanings->shares[i].arena = arena_new(build->arena);
    Search search = {model, list_candidates(build->scratch), meanings};
    table_shares_run(meanings->share_count, find_roles, &search);
    build->result.value = meanings;
    return true;
}

const Derivation slice_meanings_derivation = {.build = derive};

const SliceMeanings *slice_meanings_of(const Model *model)
{
    return derived_of(model, &slice_meanings_derivation)->value;
}

const SliceMeaning *slice_meaning(const SliceMeanings *meanings, StrId name)
{
    uint8_t position = atomic_load_explicit(&meanings->positions[name.index], memory_order_relaxed);
    return &known[position == NOT_YET_MET ? 0 : position];
}

RowList slice_meanings_find(Arena *arena, const SliceMeanings *meanings, uint64_t roles)
{
    RowList found = {0};
    for (const Share *share = meanings->shares; share < meanings->shares + meanings->share_count;
         share++)
        for (size_t i = 0; i < share->slices.len; i++)
            if (roles & ROLE_BIT(share->slices.items[i].role))
                VEC_PUSH(arena, &found, share->slices.items[i].slice);
    return found;
}

bool slice_meanings_include_runtime(const SliceMeanings *meanings)
{
    bool has_runtime = false;
    for (size_t i = 0; i < meanings->share_count; i++)
        has_runtime |= meanings->shares[i].has_runtime;
    return has_runtime;
}

#define ROLE_NAME(constant, name) name,

const char *slice_role_name(SliceRole role)
{
    static const char *const names[] = {NULL, SLICE_ROLES(ROLE_NAME)};
    return names[role];
}
