/* What a stretch of a thread's time can be put down to. Each instant has exactly one cause. */
#pragma once

#include <stdbool.h>

// clang-format off
/* The constant, its name in JSON and SQL, its label, and what to try. */
#define CAUSES(X) \
    X(WORK, "work", "Own work", \
      "Find the hot functions with `sonde cpu`, then do less, or do it on another thread.") \
    X(UI_WORK, "ui_work", "UI work", \
      "Do less in the named slices or move it off the main thread; `sonde cpu --app` finds the hot functions.") \
    X(RENDER_WORK, "render_work", "RenderThread work", \
      "Draw less: fewer layers, shadows and paths, and smaller bitmaps, prepared ahead of time.") \
    X(SHADERS, "shader_compilation", "Shader compilation", \
      "Warm the shaders up: use each effect once before it animates, so that they are cached.") \
    X(CLASS_LOADING, "class_loading", "Class loading", \
      "Ship a baseline profile, so that these classes are verified and compiled at install.") \
    X(SLOW_CORE, "slow_core", "Slow or capped core", \
      "Let the device cool and turn off battery saving, then record again; check the thread's affinity.") \
    X(CPU_WAIT, "cpu_wait", "Waiting for a CPU", \
      "Lower the priority of the threads that had the CPU, or run fewer of them at this time.") \
    X(BINDER, "binder", "Binder call", \
      "Cache the answer, or make the call on another thread.") \
    X(LOCK, "lock", "Lock or other thread", \
      "Shorten what the other thread does meanwhile, or stop waiting for it here.") \
    X(OTHER_PROCESS, "other_process", "Another process", \
      "Run `sonde explain --app` on that process to see what held it up.") \
    X(GC, "gc", "Garbage collection", \
      "Allocate less; `sonde heap --java` shows what fills the heap.") \
    X(IO, "io", "Disk or page faults", \
      "Read and write on another thread, or touch fewer files and pages.") \
    X(MEMORY, "memory_pressure", "Memory pressure", \
      "Use less memory; `sonde record --preset memory` shows who holds it.") \
    X(KERNEL, "kernel_wait", "Blocked in the kernel", \
      "The kernel function names the lock or driver; see which thread woke this one.") \
    X(SLEEP, "sleep", "Sleep", \
      "Remove the sleep or timed wait, or move it to another thread.") \
    X(GPU, "gpu", "GPU", \
      "Reduce overdraw, blur and resolution; the CPU had already finished.") \
    X(BACK_PRESSURE, "back_pressure", "Back-pressure", \
      "An earlier frame filled the buffer queue: fix the first late frame of the run.") \
    X(VSYNC, "vsync", "Waiting for vsync", \
      "The signal to start came late; look at SurfaceFlinger's app thread.") \
    X(COMPOSITOR, "compositor", "Compositor", \
      "The app was on time. Fewer or opaque layers make SurfaceFlinger's work lighter.") \
    X(EXPIRED_VSYNC, "expired_vsync", "Expired vsync id", \
      "No drawing was slow. Whatever sent this transaction should tag it with the current vsync id.") \
    X(BEFORE_PROCESS, "before_process", "Before the process existed", \
      "This is the system's part; measure again on an idle, unlocked device.") \
    X(INPUT_DISPATCH, "input_dispatch", "Input dispatch", \
      "The app was idle, and the system was slow to send the event; try `sonde explain --app system_server`.") \
    X(WAKELOCK, "wakelock", "Idle with a wakelock", \
      "Release the lock when the work ends, in a finally block, and acquire it with a timeout; or use WorkManager.") \
    X(UNEXPLAINED, "unexplained", "Unexplained", \
      "Record again with what is listed as not tested.")
// clang-format on

#define CAUSE_CONSTANT(constant, name, label, advice) CAUSE_##constant,
typedef enum { CAUSES(CAUSE_CONSTANT) CAUSE_COUNT } Cause;

const char *cause_name(Cause cause);
const char *cause_label(Cause cause);
const char *cause_advice(Cause cause);

/* Whether the thread was getting on with its job at full speed. */
static inline bool cause_is_work(Cause cause)
{
    return cause <= CAUSE_CLASS_LOADING;
}
