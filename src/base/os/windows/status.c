/* What a file is. */
#include <wchar.h>

#include "base/os/file.h"
#include "base/os/windows/win32.h"

/* A file that a cloud drive keeps is a reparse point too, but no link. */
static bool is_link(HANDLE file)
{
    FILE_ATTRIBUTE_TAG_INFO tag;
    return GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag) &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

static bool describe(HANDLE file, OsStatus *status)
{
    *status = (OsStatus){0};
    DWORD type = GetFileType(file);
    if (type != FILE_TYPE_DISK)
        return win32_check(type != FILE_TYPE_UNKNOWN);
    BY_HANDLE_FILE_INFORMATION found;
    FILE_BASIC_INFO times;
    FILE_STANDARD_INFO links;
    if (!win32_check(GetFileInformationByHandle(file, &found) &&
                     GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times) &&
                     GetFileInformationByHandleEx(file, FileStandardInfo, &links, sizeof links)))
        return false;
    bool is_reparsed = found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT;
    *status = (OsStatus){.kind = is_reparsed && is_link(file) ? OS_KIND_LINK
                                 : links.Directory            ? OS_KIND_FOLDER
                                                              : OS_KIND_FILE,
                         .size = (uint64_t)links.EndOfFile.QuadPart,
                         .device = found.dwVolumeSerialNumber,
                         .inode = (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow,
                         .modified_ns = win32_ns_since_1970(times.LastWriteTime.QuadPart),
                         .changed_ns = win32_ns_since_1970(times.ChangeTime.QuadPart),
                         .is_nameless = links.DeletePending || links.NumberOfLinks == 0};
    return true;
}

/* Such as NUL, or a pipe, whose server would take being opened for a client. */
static bool is_device(const char *path)
{
    FREED wchar_t *full = win32_full_path(path);
    return full && wcsncmp(full, L"\\\\.\\", 4) == 0 && !wcschr(full, L':');
}

static bool describe_path(const char *path, DWORD flags, OsStatus *status)
{
    *status = (OsStatus){.kind = OS_KIND_OTHER};
    if (is_device(path))
        return true;
    HANDLE file = win32_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, flags, NULL);
    bool ok = file && describe(file, status);
    win32_close(file);
    return ok;
}

bool os_status(const char *path, OsStatus *status)
{
    return describe_path(path, 0, status);
}

bool os_status_of_link(const char *path, OsStatus *status)
{
    return describe_path(path, FILE_FLAG_OPEN_REPARSE_POINT, status);
}

bool os_status_of_open(int fd, OsStatus *status)
{
    bool ok = describe(win32_handle(fd), status);
    status->is_nameless |= ok && win32_is_nameless(fd);
    return ok;
}

bool os_can_write(const char *path)
{
    if (is_device(path))
        return true;
    /* For a folder, the same bit is the right to add a file. */
    HANDLE file = win32_open(path, FILE_WRITE_DATA, OPEN_EXISTING, 0, NULL);
    win32_close(file);
    return file != NULL;
}

bool os_can_run(const char *path)
{
    OsStatus status;
    if (os_status(path, &status))
        return status.kind == OS_KIND_FILE;
    /* What the Store installs is reached through an alias, which can be run but not opened. */
    return errno == EIO && os_status_of_link(path, &status) && status.kind == OS_KIND_FILE;
}

void os_touch(const char *path)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    HANDLE file = win32_open(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, 0, NULL);
    if (file)
        SetFileTime(file, NULL, NULL, &now);
    win32_close(file);
}
