#include "analysis/profile/game_owner.h"

#include "codec/wildcard.h"
#include "symbols/il2cpp_names.h"

/* What a function's own name and library say. */
typedef enum {
    HINT_NONE,
    HINT_SCRIPT,
    HINT_PIPELINE, /* C# that renders, with all the C# that it calls. */
    HINT_ENGINE,   /* Any part of it: its caller may say which. */
    HINT_RENDERING,
    HINT_PHYSICS,
    HINT_COLLECTOR,
    HINT_DRIVER,
} Hint;

static const char *const SCRIPT_LIBRARIES[] = {"libil2cpp.so", "GameAssembly.*", "libmono*",
                                               "lib_burst_generated*", NULL};
static const char *const ENGINE_LIBRARIES[] = {"libunity.so", "UnityPlayer.*", NULL};
/* On iOS one library holds both. */
static const char *const JOINT_LIBRARIES[] = {"UnityFramework", NULL};
static const char *const DRIVER_LIBRARIES[] = {
    "libGLES*",    "libEGL*",    "libGL.*",    "libGLX*",      "libvulkan*",
    "vulkan.*",    "libgsl.so",  "libadreno*", "libllvm-qgl*", "libllvm-glnext*",
    "libmali*",    "libsrv_um*", "libIMG*",    "libusc.so",    "*_dri.so",
    "libnvidia-*", "Metal",      "AGXMetal*",  "MTLSimDriver", NULL};

static const char *const COLLECTOR[] = {"GC_*", "il2cpp::gc::GarbageCollector::Collect*",
                                        "GarbageCollect*", NULL};
static const char *const PIPELINE[] = {"RenderPipelineManager.*", "UniversalRenderPipeline.*",
                                       "HDRenderPipeline.*",      "ScriptableRenderer.*",
                                       "CanvasUpdateRegistry.*",  NULL};
static const char *const PHYSICS[] = {
    "physx::*", "*Physics*", "Rigidbody*", "*Collider*", "b2*::*", "CharacterController*", NULL};
static const char *const RENDERING[] = {
    "*Render*", "*Gfx*",  "Camera*",   "*Cull*",     "*Shader*",  "*Shadow*",  "*Canvas*",
    "vk::*",    "*GLES*", "Graphics*", "*Skinning*", "Material*", "*Present*", NULL};
/* The whole player loop runs under these, whatever their names suggest. */
static const char *const FRAME_LOOPS[] = {"nativeRender*", "UnityPlayerLoop*", "UnityRepaint*",
                                          NULL};

const char *game_owner_name(GameOwner owner)
{
    static const char *const names[GAME_OWNER_COUNT] = {
        [GAME_OTHER] = "other",         [GAME_SCRIPTS] = "scripts", [GAME_ENGINE] = "engine",
        [GAME_RENDERING] = "rendering", [GAME_PHYSICS] = "physics", [GAME_COLLECTOR] = "collector",
        [GAME_DRIVER] = "driver"};
    return names[owner];
}

static bool is_among(Bytes name, const char *const *patterns)
{
    while (*patterns && !wildcard_match(bytes_of(*patterns), name))
        patterns++;
    return *patterns != NULL;
}

/* Perfetto names a library in an APK "base.apk!libunity.so". */
static Bytes library_name(const Profile *profile, const ProfileFunction *function)
{
    Bytes name = bytes_basename(profile_text(profile, function->library));
    size_t mark = bytes_find_last_byte(name, '!');
    return mark == BYTES_NOT_FOUND ? name : bytes_skip(name, mark + 1);
}

bool game_has_function(const Profile *profile, const ProfileFunction *function)
{
    Bytes library = library_name(profile, function);
    return is_among(library, SCRIPT_LIBRARIES) || is_among(library, ENGINE_LIBRARIES) ||
           is_among(library, JOINT_LIBRARIES);
}

static bool is_of_scripts(Bytes name)
{
    Il2cppSymbol symbol;
    return (bytes_contains(name, ".") && !bytes_contains(name, "(") &&
            !bytes_starts_with(name, "[")) ||
           bytes_starts_with(name, "il2cpp") || il2cpp_parse(name, &symbol);
}

static Hint hint_of(const Profile *profile, const ProfileFunction *function)
{
    Bytes library = library_name(profile, function), name = profile_text(profile, function->name);
    if (is_among(library, DRIVER_LIBRARIES))
        return HINT_DRIVER;
    if (!game_has_function(profile, function))
        return HINT_NONE;
    if (is_among(name, COLLECTOR))
        return HINT_COLLECTOR;
    if (is_among(library, SCRIPT_LIBRARIES) ||
        (is_among(library, JOINT_LIBRARIES) && is_of_scripts(name)))
        return is_among(name, PIPELINE) ? HINT_PIPELINE : HINT_SCRIPT;
    /* Parameters say little of what a function does. A step of the player loop is a class local to
     * InitPlayerLoopCallbacks(), so its name follows a bracket. */
    bytes_eat(&name, "InitPlayerLoopCallbacks()::");
    name = bytes_take(name, bytes_find_byte(name, '('));
    if (is_among(name, FRAME_LOOPS))
        return HINT_ENGINE;
    return is_among(name, PHYSICS)     ? HINT_PHYSICS
           : is_among(name, RENDERING) ? HINT_RENDERING
                                       : HINT_ENGINE;
}

static Hint settle(Hint own, Hint caller)
{
    if (own == HINT_NONE)
        return caller;
    if (own == HINT_SCRIPT && (caller == HINT_PIPELINE || caller == HINT_COLLECTOR))
        return caller;
    if (own == HINT_ENGINE && caller == HINT_PIPELINE)
        return HINT_RENDERING;
    if (own == HINT_ENGINE &&
        (caller == HINT_RENDERING || caller == HINT_PHYSICS || caller == HINT_COLLECTOR))
        return caller;
    /* PhysX has culling and shaders of its own. */
    return own == HINT_RENDERING && caller == HINT_PHYSICS ? caller : own;
}

const GameOwner *game_owners(Arena *arena, const Profile *profile)
{
    static const GameOwner by_hint[] = {
        [HINT_NONE] = GAME_OTHER,          [HINT_SCRIPT] = GAME_SCRIPTS,
        [HINT_PIPELINE] = GAME_RENDERING,  [HINT_ENGINE] = GAME_ENGINE,
        [HINT_RENDERING] = GAME_RENDERING, [HINT_PHYSICS] = GAME_PHYSICS,
        [HINT_COLLECTOR] = GAME_COLLECTOR, [HINT_DRIVER] = GAME_DRIVER};
    GameOwner *owners = ARENA_ARRAY(arena, GameOwner, profile->stacks.len);
    Arena *scratch = arena_new(arena);
    Hint *hints = ARENA_ARRAY(scratch, Hint, profile->functions.len);
    for (size_t i = 0; i < profile->functions.len; i++)
        hints[i] = hint_of(profile, &profile->functions.items[i]);
    Hint *settled = ARENA_ARRAY(scratch, Hint, profile->stacks.len);
    for (size_t i = 0; i < profile->stacks.len; i++) {
        ProfileStack stack = profile->stacks.items[i];
        settled[i] = settle(hints[stack.function],
                            stack.parent == PROFILE_ROOT ? HINT_NONE : settled[stack.parent]);
        owners[i] = by_hint[settled[i]];
    }
    arena_free(scratch);
    return owners;
}

void game_split_by_owner(Profile *profile)
{
    Arena *scratch = arena_new(profile->arena);
    const GameOwner *owners = game_owners(scratch, profile);
    size_t count = profile->stacks.len;
    uint32_t *moved = ARENA_ARRAY(scratch, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        ProfileStack stack = profile->stacks.items[i];
        ProfileFunction function = profile->functions.items[stack.function];
        function.game_owner = profile_intern(profile, bytes_of(game_owner_name(owners[i])));
        uint32_t parent = stack.parent == PROFILE_ROOT ? PROFILE_ROOT : moved[stack.parent];
        moved[i] = profile_stack(profile, parent, profile_function(profile, function));
    }
    for (size_t at = 0; at < profile->measures.len; at++) {
        ProfileEntries *entries = &profile->measures.items[at].entries;
        for (size_t i = 0; i < entries->len; i++)
            entries->items[i].stack = moved[entries->items[i].stack];
    }
    arena_free(scratch);
}
