#include "analysis/facts/thread_roles.h"

#include "codec/wildcard.h"
#include "model/schema_core.h"

/* The kernel keeps 15 characters of a name. */
static const struct {
    const char *name;
    const char *patterns; /* With | between them. */
} roles[THREAD_ROLE_COUNT] = {
    [THREAD_GAME_LOOP] = {"game loop", "UnityMain|GameThread|?.ui|io.flutter.ui"},
    [THREAD_ENGINE] = {"engine",
                       "Job.Worker*|Worker Thread|Unity*Choreo*|TaskGraph*|Foreground Work*|"
                       "?.io|io.worker.*|DartWorker|Swappy*"},
    [THREAD_RENDER] =
        {"rendering", "RenderThread*|UnityGfx*|UnityMultiRend*|RHIThread|GLThread*|?.raster|?.gpu|"
                      "io.flutter.rast*|hwuiTask*|GrallocUpload*|GPU completion|HWC release|mali-*|"
                      "ged-swd|Adreno*|ANGLE-*|Thread<*>|llvmpipe-*|VizWebView"},
    [THREAD_GC] = {"garbage collector",
                   "HeapTaskDaemon|GC Thread#*|G1 Conc#*|G1 Main Marker|G1 Refine#*|ZWorker*|"
                   "GC Finalizer|GC-marker-*"},
    [THREAD_JIT] = {"JIT compiler", "Jit thread pool*|C? CompilerThre*"},
    [THREAD_BINDER] = {"binder", "binder:*|Binder*|HwBinder:*"},
    [THREAD_PLATFORM] = {"platform",
                         "Signal Catcher|Profile Saver|ReferenceQueueD*|Finalizer*|ADB-JDWP*|"
                         "perfetto_hprof*|Runtime worker*|Audio*|AAudio*|FMOD*|MediaCodec_loop*|"
                         "NDK MediaCodec*|CodecLooper|TracingMuxer|VM Thread|VM Periodic Tas*|"
                         "G1 Service|Monitor Deflati*"},
};

ThreadRole thread_role_of(const Model *model, RowId utid)
{
    Bytes name = model_text(model, thread_name(model, utid));
    if (name.len == 0 || thread_is_main_thread(model, utid) == 1)
        return THREAD_OWN;
    for (ThreadRole role = THREAD_OWN + 1; role < THREAD_ROLE_COUNT; role++)
        for (Bytes rest = bytes_of(roles[role].patterns); rest.len;)
            if (wildcard_match(bytes_cut(&rest, '|'), name))
                return role;
    return THREAD_OWN;
}

const char *thread_role_name(ThreadRole role)
{
    return roles[role].name;
}
