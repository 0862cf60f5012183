#include "analysis/profile/owner.h"

#include "base/os/thread.h"

static const char *const APP_FOLDERS[] = {
    "/data/app/", "/data/data/", "/data/user/", "/data/local/", "/data/dalvik-cache/data@app",
    NULL};
static const char *const MANAGED_ENDINGS[] = {".jar", ".odex", ".oat", ".vdex",
                                              ".dex", ".art",  ".apk", NULL};
static const char *const PLATFORM_PACKAGES[] = {
    "android.", "com.android.", "java.", "javax.", "sun.", "jdk.", "dalvik.", "libcore.", NULL};
static const char *const SYSTEM_FOLDERS[] = {
    "/usr/lib", "/usr/local/lib", "/lib",           "/system", "/apex/", "/vendor/", "/product/",
    "/odm/",    "/System/",       "/opt/homebrew/", "[",       "//anon", NULL};
/* For formats that give a library's name without its folder. */
static const char *const SYSTEM_LIBRARIES[] = {
    "libc.",     "libc-",    "libc++",    "libm.",   "libm-",    "libpthread",
    "libstdc++", "libgcc_s", "libsystem", "libobjc", "libswift", "libdispatch",
    "libdyld",   "ld-",      "dyld",      "linker",  NULL};

static bool matches_any(bool (*matches)(Bytes, const char *), Bytes text, const char *const *parts)
{
    while (*parts && !matches(text, *parts))
        parts++;
    return *parts != NULL;
}

bool owner_is_art(Bytes library)
{
    Bytes file = bytes_basename(library);
    return bytes_is(file, "libart.so") || bytes_is(file, "libartd.so");
}

static bool is_system_library(Bytes library)
{
    /* The iOS simulator keeps a whole system below a folder of Xcode's. */
    return matches_any(bytes_starts_with, library, SYSTEM_FOLDERS) ||
           bytes_contains(library, "/RuntimeRoot/") ||
           matches_any(bytes_starts_with, library, SYSTEM_LIBRARIES);
}

CodeOwner owner_of(MappingKind kind, Bytes library, Bytes function, Bytes package)
{
    if (kind == MAPPING_KERNEL)
        return CODE_KERNEL;
    if (package.len > 0 && (bytes_find(library, package) != BYTES_NOT_FOUND ||
                            bytes_equal(bytes_take(function, package.len), package)))
        return CODE_APP;
    if (kind == MAPPING_JIT) {
        bool platform = bytes_contains(library, "zygote") ||
                        matches_any(bytes_starts_with, function, PLATFORM_PACKAGES);
        return platform ? CODE_MANAGED : CODE_APP;
    }
    if (matches_any(bytes_contains, library, APP_FOLDERS))
        return CODE_APP;
    if (kind == MAPPING_DEX || matches_any(bytes_ends_with, library, MANAGED_ENDINGS) ||
        bytes_starts_with(bytes_basename(library), "libart"))
        return CODE_MANAGED;
    return is_system_library(library) ? CODE_NATIVE : CODE_APP;
}
