#include "record/android/sdk.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/os/types.h"
#include "base/subprocess.h"

/* A path inside the SDK that the environment names, or where Android Studio installs it. */
static const char *in_sdk(Arena *arena, const char *name)
{
    const char *roots[] = {
        os_setting("ANDROID_HOME"),
        os_setting("ANDROID_SDK_ROOT"),
        os_usual_folder(arena, OS_FOLDER_ANDROID_SDK),
    };
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        const char *path = roots[i] ? file_join(arena, roots[i], name) : NULL;
        if (path && file_exists(path))
            return path;
    }
    return NULL;
}

const char *sdk_find_adb(Arena *arena)
{
    if (os_setting("ADB"))
        return os_setting("ADB");
    const char *path = subprocess_find(arena, "adb");
    return path ? path : in_sdk(arena, "platform-tools" OS_SEPARATOR "adb" OS_PROGRAM_ENDING);
}

static const char *simpleperf_in(Arena *arena, const char *ndk, const char *abi)
{
    const char *folder = abi;
    if (bytes_starts_with(bytes_of(abi), "arm"))
        folder = bytes_starts_with(bytes_of(abi), "arm64") ? "arm64" : "arm";
    const char *path = arena_printf(arena, "%s/simpleperf/bin/android/%s/simpleperf", ndk, folder);
    return file_exists(path) ? path : NULL;
}

const char *sdk_find_simpleperf(Arena *arena, const char *ndk, const char *abi)
{
    static const char *const variables[] = {"ANDROID_NDK_HOME", "ANDROID_NDK_ROOT", "ANDROID_NDK"};
    if (ndk)
        return simpleperf_in(arena, ndk, abi);
    const char *path = NULL;
    for (size_t i = 0; !path && i < COUNT_OF(variables); i++)
        if (os_setting(variables[i]))
            path = simpleperf_in(arena, os_setting(variables[i]), abi);

    /* Folders here are named by version, as 27.1.12297006. */
    const char *installed = in_sdk(arena, "ndk");
    StringList versions = {0};
    Error ignored;
    if (installed)
        file_list(arena, installed, &versions, &ignored);
    for (size_t i = versions.len; !path && i > 0; i--)
        path = simpleperf_in(arena, file_join(arena, installed, versions.items[i - 1]), abi);
    return path;
}
