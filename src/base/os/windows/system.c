#include "base/os/system.h"

#include "base/file.h"
#include "base/os/file.h"
#include "base/os/windows/win32.h"

#include <bcrypt.h>

/* Linked in from the compiler's C++ runtime. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

bool os_random(void *buffer, size_t size)
{
    if (BCryptGenRandom(NULL, buffer, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0)
        return true;
    errno = EIO;
    return false;
}

const char *os_host_name(Arena *arena)
{
    wchar_t name[256];
    bool is_known = GetComputerNameExW(ComputerNameDnsHostname, name, &(DWORD){COUNT_OF(name)});
    return is_known ? win32_narrow(arena, name) : NULL;
}

bool os_is_kernel_release(Bytes release)
{
    (void)release;
    return false;
}

Bytes os_own_vdso(Arena *arena)
{
    (void)arena;
    return (Bytes){0};
}

/* The program's manifest makes this UTF-8, as it does the arguments. */
const char *os_setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* These hold the user's name, and libsonde's host may have no such manifest. */
static const char *below_setting(Arena *arena, const wchar_t *name, const char *below)
{
    const wchar_t *value = _wgetenv(name);
    const char *folder = value && *value ? win32_narrow(arena, value) : NULL;
    return folder && below ? file_join(arena, folder, below) : folder;
}

const char *os_usual_folder(Arena *arena, OsFolder folder)
{
    static const char *const below[] = {
        [OS_FOLDER_DATA] = "sonde",
        [OS_FOLDER_CACHE] = "sonde\\cache",
        [OS_FOLDER_ANDROID_SDK] = "Android\\Sdk",
    };
    return below_setting(arena, folder == OS_FOLDER_HOME ? L"USERPROFILE" : L"LOCALAPPDATA",
                         below[folder]);
}

const char *os_temporary_folder(Arena *arena)
{
    const char *chosen = below_setting(arena, L"TMPDIR", NULL);
    wchar_t usual[MAX_PATH + 2] = L"";
    GetTempPathW(COUNT_OF(usual), usual);
    return chosen ? chosen : win32_narrow(arena, usual);
}

/* From beside the program or a whole path, or from the system, and never from the current folder or
 * PATH. */
void *os_load_library(const char *name, Error *err)
{
    HMODULE library =
        LoadLibraryExA(name, NULL,
                       LOAD_LIBRARY_SEARCH_DEFAULT_DIRS |
                           (os_root_length(name) ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0));
    if (!library) {
        win32_explain(err, ERROR_UNSUPPORTED, name, GetLastError());
        error_set(err, err->kind, "cannot load %s\nKeep it in the folder of sonde.exe.",
                  err->message);
    }
    return library;
}

void *os_find_function(void *library, const char *name)
{
    return (void *)GetProcAddress(library, name);
}

OsCxxDemangle os_find_cxx_demangler(void)
{
    return __cxa_demangle;
}
