/* Names in folders. */
#include <wchar.h>

#include "base/os/file.h"
#include "base/os/windows/win32.h"

/* A virus scanner or an indexer holds a new file for a moment. These add up to half a second. */
enum { RETRIES = 9, PATTERN_LETTERS = 6, RANDOM_LETTERS = 12 };

static bool may_be_in_use(void)
{
    return errno == EBUSY || errno == EACCES;
}

/* On NTFS this replaces a file that is open, at one stroke. */
static bool rename_as_posix_does(const char *from, const wchar_t *to)
{
    enum { RENAME_INFO_EX = 22, REPLACE_IF_EXISTS = 1, POSIX_SEMANTICS = 2 };
    size_t name_size = wcslen(to) * sizeof *to, size = sizeof(FILE_RENAME_INFO) + name_size;
    FILE_RENAME_INFO *request = calloc(1, size);
    HANDLE file = request
                      ? win32_open(from, DELETE, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT, NULL)
                      : NULL;
    if (file) {
        request->ReplaceIfExists = REPLACE_IF_EXISTS | POSIX_SEMANTICS; /* The flags lie here. */
        request->FileNameLength = (DWORD)name_size;
        memcpy((uint8_t *)request + offsetof(FILE_RENAME_INFO, FileName), to, name_size);
    }
    bool ok = file && SetFileInformationByHandle(file, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX,
                                                 request, (DWORD)size);
    win32_close(file);
    free(request);
    return ok;
}

static bool move(const char *from, const char *to)
{
    FREED wchar_t *old_name = win32_long_path(from);
    FREED wchar_t *new_name = old_name ? win32_long_path(to) : NULL;
    return new_name && (win32_check(MoveFileExW(old_name, new_name, MOVEFILE_REPLACE_EXISTING)) ||
                        (may_be_in_use() && rename_as_posix_does(from, new_name)));
}

/* A file that is mapped, or is open on another file system, cannot be replaced but can be moved. */
static bool move_after_making_way(const char *from, const char *to)
{
    OsStatus old;
    size_t size = strlen(from) + sizeof ".old-" + RANDOM_LETTERS;
    char *aside = os_status_of_link(to, &old) && old.kind == OS_KIND_FILE ? malloc(size) : NULL;
    if (!aside)
        return false;
    snprintf(aside, size, "%s.old-%*s", from, RANDOM_LETTERS, "");
    bool is_aside = win32_randomise(aside, RANDOM_LETTERS) && move(to, aside);
    bool ok = is_aside && move(from, to);
    if (ok)
        os_remove(aside);
    else if (is_aside)
        move(aside, to);
    free(aside);
    return ok;
}

bool os_rename(const char *from, const char *to)
{
    for (int retry = 0; !move(from, to); retry++) {
        int cause = errno;
        if (!may_be_in_use() || retry == RETRIES)
            return false;
        if (cause == EACCES && move_after_making_way(from, to))
            break;
        Sleep(1U << retry);
    }
    return true;
}

static bool remove_entry(const wchar_t *path)
{
    DWORD attributes = GetFileAttributesW(path);
    if (!win32_check(attributes != INVALID_FILE_ATTRIBUTES))
        return false;
    if (attributes & FILE_ATTRIBUTE_DIRECTORY)
        return win32_check(RemoveDirectoryW(path));
    if (attributes & FILE_ATTRIBUTE_READONLY)
        SetFileAttributesW(path, FILE_ATTRIBUTE_NORMAL);
    if (win32_check(DeleteFileW(path)))
        return true;
    /* A mapped file refuses that, but can be told to go with its last user. */
    HANDLE file =
        CreateFileW(path, DELETE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                    OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    return file != INVALID_HANDLE_VALUE && CloseHandle(file);
}

bool os_remove(const char *path)
{
    FREED wchar_t *wide = win32_long_path(path);
    return wide && remove_entry(wide);
}

bool os_remove_folder(const char *path)
{
    FREED wchar_t *wide = win32_long_path(path);
    return wide && win32_check(RemoveDirectoryW(wide));
}

static bool make_folder(const char *path, PSECURITY_DESCRIPTOR security)
{
    FREED wchar_t *wide = win32_long_path(path);
    SECURITY_ATTRIBUTES attributes = {.nLength = sizeof attributes,
                                      .lpSecurityDescriptor = security};
    return wide && win32_check(CreateDirectoryW(wide, &attributes));
}

bool os_make_folder(const char *path)
{
    return make_folder(path, NULL);
}

bool os_make_private_folder(const char *path)
{
    PSECURITY_DESCRIPTOR security = win32_private_security();
    return security && make_folder(path, security);
}

bool os_make_unique_folder(char *pattern)
{
    while (win32_randomise(pattern, PATTERN_LETTERS)) {
        if (os_make_private_folder(pattern))
            return true;
        if (errno != EEXIST)
            break;
    }
    return false;
}

static wchar_t *join(const wchar_t *folder, const wchar_t *name)
{
    size_t count = wcslen(folder);
    wchar_t *path = malloc((count + wcslen(name) + 2) * sizeof *path);
    if (path)
        wcscat(wcscat(wcscpy(path, folder), folder[count - 1] == L'\\' ? L"" : L"\\"), name);
    return path;
}

/* NULL on failure. */
static HANDLE begin_listing(const wchar_t *folder, WIN32_FIND_DATAW *first)
{
    FREED wchar_t *pattern = folder ? join(folder, L"*") : NULL;
    if (!pattern)
        return NULL;
    HANDLE listing =
        FindFirstFileExW(pattern, FindExInfoBasic, first, FindExSearchNameMatch, NULL, 0);
    return win32_check(listing != INVALID_HANDLE_VALUE) ? listing : NULL;
}

static bool is_dots(const wchar_t *name)
{
    return wcscmp(name, L".") == 0 || wcscmp(name, L"..") == 0;
}

/* The longest path that the system accepts bounds the depth. */
static void empty_folder(const wchar_t *folder, const wchar_t *kept)
{
    WIN32_FIND_DATAW entry;
    HANDLE listing = begin_listing(folder, &entry);
    if (!listing)
        return;
    do {
        bool stays = is_dots(entry.cFileName) || wcscmp(entry.cFileName, kept) == 0;
        FREED wchar_t *path = stays ? NULL : join(folder, entry.cFileName);
        DWORD kind =
            entry.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT);
        if (path && kind == FILE_ATTRIBUTE_DIRECTORY)
            empty_folder(path, L"");
        if (path)
            remove_entry(path);
    } while (FindNextFileW(listing, &entry));
    FindClose(listing);
}

void os_empty_folder(const char *path, const char *kept)
{
    FREED wchar_t *folder = win32_long_path(path);
    FREED wchar_t *name = win32_wide(kept);
    if (name)
        empty_folder(folder, name);
}

static void end_listing(void *listing)
{
    FindClose(listing);
}

bool os_list_folder(Arena *arena, const char *path, void (*visit)(void *context, const char *name),
                    void *context)
{
    Arena *scratch = arena_new(arena);
    WIN32_FIND_DATAW entry;
    wchar_t *folder = win32_long_path(path);
    HANDLE listing = begin_listing(folder, &entry);
    win32_free_text(&folder);
    if (!listing)
        return false;
    arena_on_free(scratch, end_listing, listing);
    do {
        if (!is_dots(entry.cFileName))
            visit(context, win32_narrow(scratch, entry.cFileName));
    } while (FindNextFileW(listing, &entry));
    arena_free(scratch);
    return true;
}
