/* What other programs answer: adb and the tools behind it, xcrun and LLVM's tools.
 *
 * This file takes the place of base/subprocess.c and base/clock.c, so nothing is started and nobody
 * waits. Each program answers with the next part of the input, up to a \1. A part that starts with
 * a \2 is a failure. */
#include "base/clock.h"
#include "base/file.h"
#include "base/subprocess.h"
#include "fuzz.h"
#include "model/schema_profile.h"
#include "record/android/android.h"
#include "record/android/boot.h"
#include "record/ios/xcrun.h"
#include "symbols/disassemble.h"
#include "symbols/source_lines.h"

#define APP "com.example.app"

static Bytes answers;
static int64_t now;

int64_t clock_monotonic(void)
{
    return now += NS_PER_SECOND / 4;
}

int64_t clock_wall(void)
{
    return now;
}

void clock_sleep(int64_t duration)
{
    now += duration;
}

static bool is_adb_shell(const char *const *argv)
{
    while (*argv && strcmp(*argv, "shell") != 0)
        argv++;
    return *argv != NULL;
}

Subprocess *subprocess_start(Arena *arena, const SubprocessSpec *spec, Error *err)
{
    if (!answers.len) {
        error_set(err, ERROR_IO, "no answer is left");
        return NULL;
    }
    Bytes answer = bytes_cut(&answers, '\1');
    Subprocess *process = ARENA_NEW(arena, Subprocess);
    *process = (Subprocess){out_to_memory(arena), out_to_memory(arena), true};
    int status = bytes_eat(&answer, "\2");
    out_bytes(spec->output ? spec->output : process->output, answer);
    if (is_adb_shell(spec->argv) && !bytes_contains(answer, "sonde-status="))
        out_printf(process->output, "\nsonde-status=%d\n", status);
    else if ((process->status = status))
        out_bytes(process->errors, answer);
    return process;
}

bool subprocess_poll(Subprocess *process, int64_t timeout)
{
    (void)timeout;
    return process->ended;
}

bool subprocess_wait(Subprocess *process, int64_t timeout, const Monitor *monitor, Error *err)
{
    (void)monitor, (void)err;
    return subprocess_poll(process, timeout);
}

void subprocess_interrupt(Subprocess *process)
{
    (void)process;
}

Subprocess *subprocess_run(Arena *arena, const SubprocessSpec *spec, int64_t timeout, Error *err)
{
    (void)timeout;
    return subprocess_start(arena, spec, err);
}

const char *subprocess_find(Arena *arena, const char *name)
{
    (void)arena;
    return name;
}

static const char *output_path(Arena *arena, Error *err)
{
    const char *folder = fuzz_folder(arena, err);
    return folder ? file_join(arena, folder, "recording") : NULL;
}

static bool check_devices(Arena *arena, Bytes variant, Error *err)
{
    (void)variant;
    AndroidDevices devices = {0};
    bool ok = android_list_devices(arena, &devices, err);
    for (size_t i = 0; i < devices.len; i++)
        android_check(arena, &devices.items[i], APP, NULL);
    return ok;
}

static bool run_simpleperf(Arena *arena, Bytes variant, Error *err)
{
    AndroidPerfOptions options = {
        {.app = APP, .launch = bytes_contains(variant, "l"), .duration_ns = NS_PER_SECOND}};
    if (bytes_contains(variant, "e"))
        return android_list_events(arena, &options, NULL, &(HostEvents){0}, err);
    if (bytes_contains(variant, "s"))
        return android_stat(arena, &options, NULL, &(HostCounts){0}, err);
    const char *output = output_path(arena, err);
    return output && android_record_cpu(arena, &(AndroidCpuOptions){options, output}, NULL,
                                        &(AndroidResult){0}, err);
}

static bool run_perfetto(Arena *arena, Bytes variant, Error *err)
{
    AndroidTraceOptions options = {.launch = bytes_contains(variant, "l"),
                                   .boot = bytes_contains(variant, "b"),
                                   .output = output_path(arena, err)};
    if (bytes_contains(variant, "h"))
        options.request.heap.kind = HEAP_NATIVE;
    else
        options.request.presets = PRESET_FRAMES;
    VEC_PUSH(arena, &options.request.apps, APP);
    if (options.output && bytes_contains(variant, "f"))
        return android_fetch(arena, NULL, BOOT_TRACE_PATH, options.output, NULL, NULL, err);
    return options.output && android_record_trace(arena, &options, NULL, NULL, err);
}

static bool ask_xcrun(Arena *arena, Bytes variant, Error *err)
{
    Simulator simulator;
    const char *output = output_path(arena, err);
    if (bytes_contains(variant, "x"))
        return output && ios_export(arena, "run.trace", output, &(IosExport){0}, err);
    return simulator_choose(arena, NULL, &simulator, err) &&
           simulator_find_app(arena, &simulator, APP, &(int64_t){0}, err) &&
           ios_list_templates(arena, &(StringList){0}, err);
}

static bool ask_symbolizer(Arena *arena, Bytes variant, Error *err)
{
    (void)variant;
    Model *model = model_new(arena);
    FrameRow frame = stack_profile_frame_blank();
    SiteList sites = {0};
    for (int i = 0; i < 2; i++)
        VEC_PUSH(arena, &sites, (Site){stack_profile_frame_append(model, &frame)});
    SymbolFile file = {ARENA_NEW(arena, Binary), "a", "a"};
    FileIndex *index = ARENA_NEW(arena, FileIndex);
    index->arena = arena;
    LineFinder finder = {
        .model = model, .program = "llvm-symbolizer", .il2cpp = il2cpp_lines_new(index)};
    return source_lines_add(&finder, &file, &sites, err);
}

static bool ask_objdump(Arena *arena, Bytes variant, Error *err)
{
    (void)variant;
    CodeBlock block = {.machine = MACHINE_ARM64, .bytes = BYTES("code")};
    CodeBlocks blocks = {0};
    VEC_PUSH(arena, &blocks, &block);
    return disassemble(arena, blocks, err) && block.instructions.len > 0;
}

/* The first part chooses who asks, and how. */
bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    static const FuzzPart PARTS[] = {check_devices, run_simpleperf, run_perfetto,
                                     ask_xcrun,     ask_symbolizer, ask_objdump};
    Bytes choice = bytes_cut(&data, '\1');
    answers = data;
    now = 0;
    return fuzz_choose(PARTS, COUNT_OF(PARTS), arena, choice, err);
}
