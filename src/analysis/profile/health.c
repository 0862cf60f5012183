#include "analysis/profile/health.h"

#include "base/os/thread.h"

enum { DEEPEST_START = 3 };

static const double LEAST_SHARE_TO_MENTION = 0.05;

/* Each list is of the starts of names. */
// clang-format off
static const char *const THREAD_STARTS[] = {
    /* C libraries and loaders. */
    "_start", "__libc_start", "__libc_init", "start_thread", "__start_thread", "__pthread_start",
    "_ZL15__pthread_start", "__thread_entry", "__bionic_clone", "clone", "__clone", "__GI___clone",
    "_dl_start", "__dl__start", "[linker]_start", "__start_context",
    /* Apple's. */
    "thread_start", "start_wqthread", "_pthread_start", "_pthread_wqthread", "_dyld_start",
    /* Go's. */
    "runtime.goexit", "runtime.main", "runtime.mstart", "runtime.rt0_go", "runtime.clone",
    "runtime.mcall", "runtime.morestack",
    /* The kernel's own threads, and idle CPUs. */
    "ret_from_fork", "kthread", "secondary_start", "start_secondary", "start_kernel", "start_cpu",
    "x86_64_start", "common_startup", "cpu_startup_entry", "__primary_switched",
    "__secondary_switched", NULL};
/* The libraries that hold such functions. */
static const char *const STARTING_LIBRARIES[] = {
    "libc.", "libc-", "libpthread", "ld-", "ld.so", "linker", "dyld", "libdyld",
    "libsystem_pthread", NULL};
// clang-format on

typedef struct {
    const char *files[3];
    const char *advice;
} Runtime;

#define ADVICE_FOR_PYTHON "Start python 3.12 or later with -X perf."
static const Runtime RUNTIMES[] = {
    {{"libjvm."},
     "Start java with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
     "-XX:+DumpPerfMapAtExit."},
    {{"node", "libnode."}, "Start node with --perf-basic-prof --interpreted-frames-native-stack."},
    {{"python", "libpython"}, ADVICE_FOR_PYTHON},
};
#define ADVICE_FOR_ANY_JIT "Have its compiler write /tmp/perf-PID.map and keep frame pointers."

static bool starts_with_any(Bytes text, const char *const *starts)
{
    while (*starts && !bytes_starts_with(text, *starts))
        starts++;
    return *starts != NULL;
}

static Bytes file_of(const Profile *profile, const ProfileFunction *function)
{
    return bytes_basename(profile_text(profile, function->library));
}

/* What can be told of a stack from its outermost frames. */
typedef enum { ORIGIN_FALSE, ORIGIN_UNDECIDED, ORIGIN_START } OriginKind;

typedef struct {
    uint32_t root, depth;
    OriginKind kind;
    bool in_python, names_python;
} Origin;

static OriginKind judge_frame(const Profile *profile, const ProfileFunction *function, bool is_root)
{
    Bytes name = profile_text(profile, function->name), file = file_of(profile, function);
    if (!function->unknown)
        return starts_with_any(name, THREAD_STARTS) || bytes_is(name, "main") ||
                       bytes_is(name, "start")
                   ? ORIGIN_START
                   : ORIGIN_FALSE;
    if (starts_with_any(file, STARTING_LIBRARIES))
        return ORIGIN_UNDECIDED;
    /* A static program starts its own threads, and so does the kernel. */
    bool is_library = bytes_contains(file, ".so") || bytes_ends_with(file, ".dylib");
    bool is_program = file.len && !is_library && !bytes_starts_with(file, "[") &&
                      !function->is_jit && function->owner != CODE_MANAGED;
    return is_root && (is_program || function->owner == CODE_KERNEL) ? ORIGIN_UNDECIDED
                                                                     : ORIGIN_FALSE;
}

/* By stack. A walk of frame pointers may go a few stray frames past the start. */
static Origin *find_origins(Arena *scratch, const Profile *profile)
{
    Origin *origins = ARENA_ARRAY(scratch, Origin, profile->stacks.len);
    StrId interpreter = strpool_find(profile->strings, BYTES("_PyEval_EvalFrameDefault"));
    for (uint32_t at = 0; at < profile->stacks.len; at++) {
        uint32_t parent = profile->stacks.items[at].parent;
        const ProfileFunction *function = profile_leaf(profile, at);
        Origin origin = parent == PROFILE_ROOT ? (Origin){.root = at} : origins[parent];
        if (origin.depth++ < DEEPEST_START && origin.kind != ORIGIN_START) {
            OriginKind kind = judge_frame(profile, function, origin.root == at);
            origin.kind = MAX_OF(origin.kind, kind);
        }
        if (interpreter.index) {
            origin.in_python |= str_same(function->name, interpreter);
            origin.names_python |= function->is_jit;
        }
        origins[at] = origin;
    }
    return origins;
}

static const char *find_jit_advice(const Profile *profile)
{
    for (const Runtime *runtime = RUNTIMES; runtime < RUNTIMES + COUNT_OF(RUNTIMES); runtime++)
        for (size_t i = 0; i < profile->functions.len; i++)
            if (starts_with_any(file_of(profile, &profile->functions.items[i]), runtime->files))
                return runtime->advice;
    return ADVICE_FOR_ANY_JIT;
}

static void add_to(int64_t *sum, int64_t samples)
{
    *sum = wrapping_add(*sum, samples);
}

static void judge_stacks(Arena *scratch, const Profile *profile, const ProfileMeasure *measure,
                         ProfileHealth *health)
{
    const Origin *origins = find_origins(scratch, profile);
    int64_t *samples_of = ARENA_ARRAY(scratch, int64_t, profile->stacks.len);
    int64_t *votes = ARENA_ARRAY(scratch, int64_t, profile->stacks.len);
    for (size_t i = 0; i < measure->entries.len; i++)
        add_to(&samples_of[measure->entries.items[i].stack], measure->entries.items[i].samples);

    for (uint32_t stack = 0; stack < profile->stacks.len; stack++) {
        int64_t samples = samples_of[stack], broken = 0;
        Origin origin = origins[stack];
        if (samples == 0)
            continue;
        if (origin.kind != ORIGIN_START) {
            broken = MIN_OF((int64_t)intmap_get(&measure->failed_unwinds, stack, 0), samples);
            /* Formats without times are also written by runtimes, whose threads start anywhere. */
            bool is_false = origin.kind == ORIGIN_FALSE && measure->has_callers;
            if (measure->has_unchecked_stacks && is_false)
                broken = samples;
            else if (measure->has_unchecked_stacks)
                add_to(&health->undecided, wrapping_sub(samples, broken));
        }
        add_to(&health->broken, broken);
        add_to(&health->broken_in_jit, profile_leaf(profile, origin.root)->is_jit ? broken : 0);
        add_to(&health->in_bare_python, origin.in_python && !origin.names_python ? samples : 0);
        add_to(&votes[origin.root], wrapping_sub(broken, wrapping_sub(samples, broken)));
        health->false_roots[origin.root] = votes[origin.root] > 0;
    }
}

ProfileHealth health_check(Arena *arena, const Profile *profile, const ProfileMeasure *measure)
{
    ProfileHealth health = {.false_roots = ARENA_ARRAY(arena, bool, profile->stacks.len)};
    for (size_t i = 0; i < measure->entries.len; i++) {
        const ProfileEntry *entry = &measure->entries.items[i];
        const ProfileFunction *leaf = profile_leaf(profile, entry->stack);
        add_to(&health.samples, entry->samples);
        add_to(&health.unknown, leaf->unknown ? entry->samples : 0);
        add_to(&health.unknown_in_jit, leaf->unknown && leaf->is_jit ? entry->samples : 0);
    }
    if (measure->has_callers || measure->has_unchecked_stacks) {
        Arena *scratch = arena_new(arena);
        judge_stacks(scratch, profile, measure, &health);
        arena_free(scratch);
    } else {
        health.undecided = health.samples;
    }
    if (health.unknown_in_jit || health.broken_in_jit)
        health.jit_advice = find_jit_advice(profile);
    return health;
}

static bool is_many(int64_t part, int64_t whole)
{
    return part > 0 && (double)part >= LEAST_SHARE_TO_MENTION * (double)whole;
}

bool health_knows_broken_share(const ProfileHealth *health)
{
    return !is_many(health->undecided, health->samples) || is_many(health->broken, health->samples);
}

const char *health_describe_undecided(Arena *arena, const ProfileMeasure *measure,
                                      const ProfileHealth *health)
{
    if (!measure->has_unchecked_stacks || !is_many(health->undecided, health->samples))
        return NULL;
    return arena_printf(
        arena, "For %s of samples it cannot be told whether the stack is whole: %s.",
        units_format(UNIT_SHARE, (double)health->undecided / (double)health->samples).text,
        measure->has_callers ? "its outermost functions have no names"
                             : "this format does not say where threads start");
}

typedef struct {
    int64_t part, whole;
    const char *what, *advice;
} Fault;

void health_describe(Arena *arena, const ProfileMeasure *measure, const ProfileHealth *health,
                     StringList *notes)
{
    if (measure->caveat)
        VEC_PUSH(arena, notes, measure->caveat);
    if (!measure->is_sampled)
        return;
    const char *for_broken = measure->has_unchecked_stacks
                                 ? "Record with --call-graph dwarf, or build with frame pointers."
                                 : "For deep stacks, give a larger --stack-size, or build with "
                                   "frame pointers.";
    const Fault faults[] = {
        {.part = measure->lost_samples,
         .whole = wrapping_add(measure->samples, measure->lost_samples),
         .what = "were lost while recording",
         .advice = "Record at a lower frequency."},
        {.part = wrapping_sub(health->unknown, health->unknown_in_jit),
         .whole = health->samples,
         .what = "are in code without symbols",
         .advice = "Give its unstripped libraries with --symdir."},
        {.part = health->unknown_in_jit,
         .whole = health->samples,
         .what = "are in JIT code without names",
         .advice = health->jit_advice},
        {.part = health->in_bare_python,
         .whole = health->samples,
         .what = "are in Python code, of which only the interpreter shows",
         .advice = ADVICE_FOR_PYTHON},
        {.part = health->broken,
         .whole = health->samples,
         .what = "have a stack that stops short, so callers' totals are too low",
         .advice = health->broken_in_jit > health->broken / 2 ? health->jit_advice : for_broken},
    };
    for (const Fault *fault = faults; fault < faults + COUNT_OF(faults); fault++)
        if (is_many(fault->part, fault->whole))
            VEC_PUSH(arena, notes,
                     arena_printf(
                         arena, "%s of samples %s. %s",
                         units_format(UNIT_SHARE, (double)fault->part / (double)fault->whole).text,
                         fault->what, fault->advice ? fault->advice : ADVICE_FOR_ANY_JIT));
}
