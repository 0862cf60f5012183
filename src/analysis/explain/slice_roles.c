#include "analysis/explain/slice_roles.h"

#include "analysis/android/contention.h"

static const struct {
    const char *prefix;
    SliceRole role;
} prefixes[] = {
    {"binder reply", ROLE_SERVING},
    {"binder transaction", ROLE_BINDER},
    {"Lock contention on GC barrier", ROLE_GC},
    {"Lock contention on ", ROLE_RUNTIME_LOCK},

    {"GC: Wait For Completion", ROLE_GC},
    {"WaitForGcToComplete", ROLE_GC},
    {"Full suspend check", ROLE_GC},
    {"Suspending mutator threads", ROLE_GC},
    {"Mutator threads suspended", ROLE_GC},
    {"GC.Collect", ROLE_GC}, /* Unity's. */

    {"shader_compile", ROLE_SHADERS},
    {"driver_compile_shader", ROLE_SHADERS},
    {"driver_link_program", ROLE_SHADERS},
    {"Build GL Shader", ROLE_SHADERS},
    {"linkProgram", ROLE_SHADERS},
    {"glCompileShader", ROLE_SHADERS},
    {"glLinkProgram", ROLE_SHADERS},
    {"CreateGraphicsPipeline", ROLE_SHADERS},
    {"vkCreateGraphicsPipelines", ROLE_SHADERS},
    {"Shader.CreateGPUProgram", ROLE_SHADERS},
    {"Shader.CompileGPUProgram", ROLE_SHADERS},

    {"VerifyClass", ROLE_CLASS_LOADING},
    {"OpenDexFilesFromOat", ROLE_CLASS_LOADING},
    {"Open dex file", ROLE_CLASS_LOADING},
    {"Verify dex file", ROLE_CLASS_LOADING},
    {"Extract dex file", ROLE_CLASS_LOADING},
    {"JIT compiling", ROLE_CLASS_LOADING},

    {"waiting for GPU completion", ROLE_GPU_WAIT},
    {"waitOnFences", ROLE_GPU_WAIT},
    {"waitForever", ROLE_GPU_WAIT},
    {"glFinish", ROLE_GPU_WAIT},
    {"vkWaitForFences", ROLE_GPU_WAIT},
    {"Throttling EGL Production", ROLE_GPU_WAIT},

    {"dequeueBuffer", ROLE_BUFFER_WAIT},
    {"waitForBufferRelease", ROLE_BUFFER_WAIT},
    {"waiting for HWC release", ROLE_BUFFER_WAIT},
    {"AcquireNextImageKHR", ROLE_BUFFER_WAIT},
    {"vkAcquireNextImageKHR", ROLE_BUFFER_WAIT},

    {"mm_vmscan_direct_reclaim", ROLE_RECLAIM},
    {"mm_shrink_slab", ROLE_RECLAIM},
    {"mm_compaction", ROLE_RECLAIM},
};

SliceRole slice_role_of(Bytes name)
{
    if (contention_is_monitor(name))
        return ROLE_MONITOR;
    /* ART names the loading of a class after its descriptor, and a collection "... GC". */
    if (bytes_starts_with(name, "L") && bytes_ends_with(name, ";"))
        return ROLE_CLASS_LOADING;
    if (bytes_ends_with(name, " GC"))
        return ROLE_GC;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (bytes_starts_with(name, prefixes[i].prefix))
            return prefixes[i].role;
    return ROLE_NONE;
}
