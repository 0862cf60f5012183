/* Errors, text and paths between Windows's forms and Sonde's. */
#include "base/os/windows/win32.h"

#include <wchar.h>

#include "base/os/file.h"
#include "base/os/system.h"

#define LONG_PREFIX "\\\\?\\"
#define LONG_NETWORK_PREFIX "\\\\?\\UNC\\"

static int errno_of(DWORD code)
{
    static const struct {
        DWORD code;
        int number;
    } known[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},
        {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_INVALID_NAME, ENOENT},
        {ERROR_INVALID_DRIVE, ENOENT},
        {ERROR_BAD_PATHNAME, ENOENT},
        {ERROR_BAD_NETPATH, ENOENT},
        {ERROR_BAD_NET_NAME, ENOENT},
        {ERROR_DELETE_PENDING, ENOENT},
        {ERROR_ACCESS_DENIED, EACCES},
        {ERROR_WRITE_PROTECT, EROFS},
        {ERROR_SHARING_VIOLATION, EBUSY},
        {ERROR_LOCK_VIOLATION, EBUSY},
        {ERROR_USER_MAPPED_FILE, EBUSY},
        {ERROR_FILE_EXISTS, EEXIST},
        {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_DIRECTORY, ENOTDIR},
        {ERROR_DIR_NOT_EMPTY, ENOTEMPTY},
        {ERROR_DISK_FULL, ENOSPC},
        {ERROR_HANDLE_DISK_FULL, ENOSPC},
        {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
        {ERROR_OUTOFMEMORY, ENOMEM},
        {ERROR_COMMITMENT_LIMIT, ENOMEM},
        {ERROR_BROKEN_PIPE, EPIPE},
        {ERROR_NO_DATA, EPIPE},
        {ERROR_PIPE_NOT_CONNECTED, EPIPE},
        {ERROR_INVALID_HANDLE, EBADF},
        {ERROR_TOO_MANY_OPEN_FILES, EMFILE},
        {ERROR_NOT_SAME_DEVICE, EXDEV},
        {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
        {ERROR_BAD_EXE_FORMAT, ENOEXEC},
        {ERROR_NO_UNICODE_TRANSLATION, EILSEQ},
        {ERROR_INVALID_PARAMETER, EINVAL},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].code == code)
            return known[i].number;
    return EIO;
}

bool win32_check(BOOL succeeded)
{
    if (!succeeded)
        errno = errno_of(GetLastError());
    return succeeded;
}

bool win32_explain(Error *err, ErrorKind kind, const char *context, DWORD code)
{
    wchar_t wide[256] = L"";
    char words[sizeof wide * 2] = "";
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                       FORMAT_MESSAGE_MAX_WIDTH_MASK,
                   NULL, code, 0, wide, COUNT_OF(wide), NULL);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, words, sizeof words, NULL, NULL);
    Bytes text = bytes_trim(bytes_of(words));
    return error_set(err, kind, "%s: %.*s%s(error %lu)", context, BYTES_ARG(text),
                     text.len ? " " : "", code);
}

void win32_free_text(wchar_t **text)
{
    int saved = errno;
    free(*text);
    errno = saved;
}

wchar_t *win32_wide(const char *text)
{
    int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = win32_check(count > 0) ? malloc((size_t)count * sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

const char *win32_narrow(Arena *arena, const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = arena_alloc(arena, (size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

wchar_t *win32_full_path(const char *path)
{
    FREED wchar_t *given = win32_wide(path);
    DWORD count = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    if (given && count == 0)
        errno = ENOENT;
    wchar_t *full = count ? calloc(count, sizeof *full) : NULL;
    if (full)
        GetFullPathNameW(given, count, full, NULL);
    return full;
}

wchar_t *win32_long_path(const char *path)
{
    FREED wchar_t *full = win32_full_path(path);
    if (!full)
        return NULL;
    const wchar_t *prefix = L"" LONG_PREFIX, *rest = full;
    if (wcsncmp(full, L"" LONG_PREFIX, 4) == 0 || wcsncmp(full, L"\\\\.\\", 4) == 0) {
        prefix = L"";
    } else if (wcsncmp(full, L"\\\\", 2) == 0) {
        prefix = L"" LONG_NETWORK_PREFIX;
        rest += 2;
    }
    wchar_t *whole = malloc((wcslen(prefix) + wcslen(rest) + 1) * sizeof *whole);
    return whole ? wcscat(wcscpy(whole, prefix), rest) : NULL;
}

bool win32_randomise(char *name, size_t count)
{
    static const char letters[32] = "0123456789abcdefghijklmnopqrstuv";
    char *first = name + strlen(name) - count;
    if (!os_random(first, count))
        return false;
    for (size_t i = 0; i < count; i++)
        first[i] = letters[(uint8_t)first[i] % sizeof letters];
    return true;
}

bool os_is_separator(char character)
{
    return character == '/' || character == '\\';
}

static size_t skip_names(const char *path, size_t at, int count)
{
    for (; count > 0 && path[at]; at++)
        count -= os_is_separator(path[at]);
    return at;
}

bool os_is_remote(const char *path)
{
    return os_is_separator(path[0]) && (os_is_separator(path[1]) || path[1] == '?');
}

size_t os_root_length(const char *path)
{
    if (strncasecmp(path, LONG_NETWORK_PREFIX, strlen(LONG_NETWORK_PREFIX)) == 0)
        return skip_names(path, strlen(LONG_NETWORK_PREFIX), 2);
    if (os_is_separator(path[0]))
        return os_is_separator(path[1]) ? skip_names(path, 2, 2) : 1;
    return path[0] && path[1] == ':' ? 2 + (size_t)os_is_separator(path[2]) : 0;
}

static const char *without_long_prefix(Arena *arena, const char *path)
{
    Bytes rest = bytes_of(path);
    if (bytes_eat(&rest, LONG_NETWORK_PREFIX))
        return arena_printf(arena, "\\\\%s", (const char *)rest.ptr);
    return bytes_eat(&rest, LONG_PREFIX) && rest.len > 1 && rest.ptr[1] == ':'
               ? (const char *)rest.ptr
               : path;
}

const char *os_path_for_others(Arena *arena, const char *path)
{
    enum { ROOM_FOR_ENDINGS = 20 }; /* Such as SQLite's "-journal". */
    wchar_t *wide = win32_long_path(path);
    if (!wide)
        return path;
    arena_on_free(arena, free, wide);
    const char *whole = win32_narrow(arena, wide);
    return wcslen(wide) + ROOM_FOR_ENDINGS < MAX_PATH ? without_long_prefix(arena, whole) : whole;
}

const char *os_resolve(Arena *arena, const char *path)
{
    enum { LONGEST_PATH = 32768 };
    wchar_t *final = ARENA_ARRAY(arena, wchar_t, LONGEST_PATH);
    HANDLE file = win32_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, 0, NULL);
    const char *resolved = NULL;
    if (file) {
        bool has_name = GetFinalPathNameByHandleW(file, final, LONGEST_PATH, 0) > 0;
        win32_close(file);
        /* Some drivers, as of RAM disks, cannot tell. */
        resolved = has_name ? without_long_prefix(arena, win32_narrow(arena, final))
                            : os_path_for_others(arena, path);
    }
    int saved = errno;
    arena_release(arena, final, LONGEST_PATH * sizeof *final);
    errno = saved;
    return resolved;
}
