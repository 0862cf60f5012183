#include "base/os/system.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"

bool os_random(void *buffer, size_t size)
{
    return getentropy(buffer, size) == 0;
}

const char *os_host_name(Arena *arena)
{
    struct utsname machine;
    return uname(&machine) == 0 ? arena_cstring(arena, bytes_of(machine.nodename)) : NULL;
}

bool os_is_kernel_release(Bytes release)
{
    struct utsname machine;
    return uname(&machine) == 0 && bytes_is(release, machine.release);
}

Bytes os_own_vdso(Arena *arena)
{
    enum { MAPS_MAX_SIZE = 16 << 20 };
    Bytes maps;
    Error absent;
    if (!file_read(arena, "/proc/self/maps", MAPS_MAX_SIZE, &maps, &absent))
        return (Bytes){0};
    while (maps.len > 0) {
        Bytes line = bytes_cut(&maps, '\n');
        uint64_t start, end;
        if (bytes_ends_with(line, " [vdso]") && bytes_to_hex(bytes_cut(&line, '-'), &start) &&
            bytes_to_hex(bytes_cut_word(&line), &end))
            return (Bytes){(const uint8_t *)start, end - start};
    }
    return (Bytes){0};
}

const char *os_setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const struct {
    const char *variable, *below_home;
} usual_folders[] = {
#ifdef __APPLE__
    [OS_FOLDER_DATA] = {"XDG_DATA_HOME", "Library/Application Support"},
    [OS_FOLDER_CACHE] = {"XDG_CACHE_HOME", "Library/Caches"},
    [OS_FOLDER_ANDROID_SDK] = {NULL, "Library/Android/sdk"},
#else
    [OS_FOLDER_DATA] = {"XDG_DATA_HOME", ".local/share"},
    [OS_FOLDER_CACHE] = {"XDG_CACHE_HOME", ".cache"},
    [OS_FOLDER_ANDROID_SDK] = {NULL, "Android/Sdk"},
#endif
};

const char *os_usual_folder(Arena *arena, OsFolder folder)
{
    const char *home = os_setting("HOME");
    if (folder == OS_FOLDER_HOME)
        return home;
    const char *variable = usual_folders[folder].variable;
    const char *base = variable ? os_setting(variable) : NULL;
    if (!base && home)
        base = file_join(arena, home, usual_folders[folder].below_home);
    return base && folder != OS_FOLDER_ANDROID_SDK ? file_join(arena, base, "sonde") : base;
}

const char *os_temporary_folder(Arena *arena)
{
    (void)arena;
    const char *folder = os_setting("TMPDIR");
    return folder ? folder : "/tmp";
}

void *os_load_library(const char *name, Error *err)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        error_set(err, ERROR_UNSUPPORTED, "cannot load %s", dlerror());
        error_hint(err, "Install the package that has %s.", name);
    }
    return library;
}

void *os_find_function(void *library, const char *name)
{
    return dlsym(library, name);
}

OsCxxDemangle os_find_cxx_demangler(void)
{
    static const char *const runtimes[] = {"libstdc++.so.6", "libc++abi.so.1", "libc++abi.dylib"};
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        void *runtime = dlopen(runtimes[i], RTLD_LAZY);
        if (runtime)
            return (OsCxxDemangle)dlsym(runtime, "__cxa_demangle");
    }
    return NULL;
}
