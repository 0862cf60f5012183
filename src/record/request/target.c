#include "record/request/target.h"

#include "base/out.h"
#include "base/path.h"
#include "record/android/android.h"

const char *record_target_app(const RecordTarget *target)
{
    return target->apps.len ? VEC_LAST(&target->apps) : NULL;
}

const char *record_target_title(Arena *arena, const RecordTarget *target)
{
    if (target->apps.len)
        return record_target_app(target);
    if (target->command)
        return arena_cstring(arena, path_last_name(target->command[0]));
    if (target->system)
        return "system";
    if (!target->pid_count)
        return NULL;
    Out *title = out_to_memory(arena);
    for (size_t i = 0; i < target->pid_count; i++)
        out_printf(title, "%s%d", i ? "," : "pid ", target->pids[i]);
    return out_cstring(title);
}

bool record_target_launches(const RecordTarget *target)
{
    return target->launch || target->activity;
}

bool record_target_names_device(const RecordTarget *target)
{
    return target->device || target->apps.len;
}

/* An adb that fails may still have a device, and its failure is the thing to report. */
static bool may_have_device(Arena *arena)
{
    const char *serial = getenv("ANDROID_SERIAL");
    if (serial && *serial)
        return true;
    AndroidDevices devices = {0};
    Error failure;
    return android_list_devices(arena, &devices, &failure) ? devices.len > 0
                                                           : failure.kind != ERROR_NOT_FOUND;
}

RecordPlatform record_target_platform(Arena *arena, const RecordTarget *target, Monitor *monitor)
{
    if (record_target_names_device(target))
        return PLATFORM_ANDROID;
    if (target->host || target->command || target->pid_count)
        return PLATFORM_HOST;
    if (!target->system || may_have_device(arena))
        return PLATFORM_ANDROID;
    monitor_info(monitor, "No Android device is attached, so --system means this machine.");
    return PLATFORM_HOST;
}
