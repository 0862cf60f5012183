/* Descriptors. They are the C library's, since libmicrohttpd takes one, but all else is done with
 * the handle behind each. So no stream is ever in text mode. */
#include "base/os/file.h"

#include <fcntl.h>
#include <io.h>

#include "base/os/windows/win32.h"

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define OPEN_FILE_PREFIX "<open>" /* No file can have such a name. */
#define NT_DELETE_PENDING 0xC0000056

ULONG WINAPI RtlGetLastNtStatus(void); /* ntdll has it, but no header does. */

enum { MOST_DESCRIPTORS = 8192, MOST_AT_ONCE = 16 * 1024 * 1024, RANDOM_LETTERS = 12 };

static struct {
    SRWLOCK position; /* Reading at an offset moves it, until os_read_at puts it back. */
    bool is_nameless;
} descriptors[MOST_DESCRIPTORS];

/* The descriptor that a path from os_path_of_open names, or -1. */
static int descriptor_named(const char *path)
{
    Bytes rest = bytes_of(path);
    int64_t fd;
    bool is_one = bytes_eat(&rest, OPEN_FILE_PREFIX) && bytes_to_int(rest, &fd);
    return is_one && fd >= 0 && fd < MOST_DESCRIPTORS ? (int)fd : -1;
}

static HANDLE reopen(int fd, DWORD access)
{
    HANDLE file = ReOpenFile(win32_handle(fd), access, SHARE_ALL, 0);
    return win32_check(file != INVALID_HANDLE_VALUE) ? file : NULL;
}

HANDLE win32_open(const char *path, DWORD access, DWORD disposition, DWORD flags,
                  PSECURITY_DESCRIPTOR security)
{
    if (descriptor_named(path) >= 0)
        return reopen(descriptor_named(path), access);
    FREED wchar_t *wide = win32_long_path(path);
    if (!wide)
        return NULL;
    SECURITY_ATTRIBUTES attributes = {.nLength = sizeof attributes,
                                      .lpSecurityDescriptor = security};
    if (disposition == OPEN_EXISTING)
        flags |= FILE_FLAG_BACKUP_SEMANTICS; /* Or no folder could be opened. */
    HANDLE file = CreateFileW(wide, access, SHARE_ALL, &attributes, disposition, flags, NULL);
    /* A file that is removed but still open would pass for one that is forbidden. */
    if (file == INVALID_HANDLE_VALUE && GetLastError() == ERROR_ACCESS_DENIED &&
        RtlGetLastNtStatus() == NT_DELETE_PENDING)
        SetLastError(ERROR_DELETE_PENDING);
    return win32_check(file != INVALID_HANDLE_VALUE) ? file : NULL;
}

void win32_close(HANDLE handle)
{
    if (handle)
        CloseHandle(handle);
}

HANDLE win32_handle(int fd)
{
    return (HANDLE)_get_osfhandle(fd);
}

int win32_adopt(HANDLE handle)
{
    int fd = handle ? _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT) : -1;
    if (fd < 0)
        win32_close(handle);
    else
        descriptors[fd].is_nameless = false;
    return fd;
}

bool win32_is_nameless(int fd)
{
    return fd >= 0 && descriptors[fd].is_nameless;
}

int os_open(const char *path, OsOpenMode mode)
{
    static const struct {
        DWORD access, disposition;
        bool is_private;
    } modes[] = {
        [OS_READ] = {GENERIC_READ, OPEN_EXISTING},
        [OS_READ_AT_ONCE] = {GENERIC_READ, OPEN_EXISTING},
        [OS_WRITE] = {GENERIC_WRITE, OPEN_EXISTING},
        [OS_UPDATE] = {GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING},
        [OS_CREATE] = {GENERIC_READ | GENERIC_WRITE, CREATE_NEW},
        [OS_CREATE_PRIVATE] = {GENERIC_READ | GENERIC_WRITE, CREATE_NEW, true},
        [OS_UPDATE_OR_CREATE_PRIVATE] = {GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, true},
    };
    PSECURITY_DESCRIPTOR security = modes[mode].is_private ? win32_private_security() : NULL;
    if (modes[mode].is_private && !security)
        return -1;
    int fd =
        win32_adopt(win32_open(path, modes[mode].access, modes[mode].disposition, 0, security));
    if (fd >= 0)
        descriptors[fd].is_nameless = win32_is_nameless(descriptor_named(path));
    return fd;
}

int os_create_nameless(Arena *arena, const char *folder)
{
    char *path = arena_printf(arena, "%s\\sonde-%*s", folder, RANDOM_LETTERS, "");
    PSECURITY_DESCRIPTOR security = win32_private_security();
    if (!security || !win32_randomise(path, RANDOM_LETTERS))
        return -1;
    int fd =
        win32_adopt(win32_open(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                               FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, security));
    if (fd >= 0)
        descriptors[fd].is_nameless = true;
    return fd;
}

int os_duplicate(int fd)
{
    HANDLE self = GetCurrentProcess(), copy;
    bool ok = win32_check(
        DuplicateHandle(self, win32_handle(fd), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS));
    return ok ? win32_adopt(copy) : -1;
}

const char *os_path_of_open(Arena *arena, int fd)
{
    return arena_printf(arena, OPEN_FILE_PREFIX "%d", fd);
}

bool os_close(int fd)
{
    return _close(fd) == 0;
}

static bool is_console(int fd)
{
    DWORD mode;
    return fd <= OS_STDERR && GetConsoleMode(win32_handle(fd), &mode);
}

static int64_t read_from(int fd, void *buffer, size_t size, OVERLAPPED *where)
{
    DWORD count;
    if (ReadFile(win32_handle(fd), buffer, (DWORD)MIN_OF(size, MOST_AT_ONCE), &count, where))
        return count;
    DWORD code = GetLastError();
    if (code == ERROR_HANDLE_EOF || code == ERROR_BROKEN_PIPE)
        return 0;
    win32_check(false);
    if (code == ERROR_INVALID_FUNCTION)
        errno = EISDIR;
    return -1;
}

int64_t os_read(int fd, void *buffer, size_t size)
{
    return is_console(fd) ? win32_read_console(win32_handle(fd), buffer, size)
                          : read_from(fd, buffer, size, NULL);
}

static SRWLOCK *lock_position(int fd)
{
    SRWLOCK *lock = &descriptors[(unsigned)fd % MOST_DESCRIPTORS].position;
    AcquireSRWLockExclusive(lock);
    return lock;
}

static int64_t move(int fd, int64_t distance, DWORD from)
{
    LARGE_INTEGER position;
    bool ok = win32_check(
        SetFilePointerEx(win32_handle(fd), (LARGE_INTEGER){.QuadPart = distance}, &position, from));
    return ok ? position.QuadPart : -1;
}

int64_t os_read_at(int fd, uint64_t offset, void *buffer, size_t size)
{
    OVERLAPPED where = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    SRWLOCK *lock = lock_position(fd);
    int64_t position = move(fd, 0, FILE_CURRENT), count = -1;
    if (position >= 0) {
        count = read_from(fd, buffer, size, &where);
        move(fd, position, FILE_BEGIN);
    }
    ReleaseSRWLockExclusive(lock);
    return count;
}

int64_t os_write(int fd, Bytes data)
{
    if (is_console(fd))
        return win32_write_console(win32_handle(fd), data);
    DWORD count;
    SRWLOCK *lock = lock_position(fd);
    bool ok = win32_check(
        WriteFile(win32_handle(fd), data.ptr, (DWORD)MIN_OF(data.len, MOST_AT_ONCE), &count, NULL));
    ReleaseSRWLockExclusive(lock);
    return ok ? (int64_t)count : -1;
}

static int64_t move_locked(int fd, int64_t distance, DWORD from)
{
    SRWLOCK *lock = lock_position(fd);
    int64_t position = move(fd, distance, from);
    ReleaseSRWLockExclusive(lock);
    return position;
}

int64_t os_position(int fd)
{
    return move_locked(fd, 0, FILE_CURRENT);
}

bool os_seek(int fd, uint64_t position)
{
    return move_locked(fd, (int64_t)position, FILE_BEGIN) >= 0;
}

bool os_resize(int fd, uint64_t size)
{
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (int64_t)size};
    return win32_check(
        SetFileInformationByHandle(win32_handle(fd), FileEndOfFileInfo, &end, sizeof end));
}

bool os_sync(int fd)
{
    HANDLE file = win32_handle(fd);
    if (GetFileType(file) != FILE_TYPE_DISK || FlushFileBuffers(file))
        return true;
    if (GetLastError() != ERROR_ACCESS_DENIED)
        return win32_check(false);
    file = reopen(fd, GENERIC_WRITE); /* Only a handle that may write can flush. */
    bool ok = file && win32_check(FlushFileBuffers(file));
    win32_close(file);
    return ok;
}

OsLockResult os_try_lock(int fd)
{
    /* Windows's locks also stop readers, so this is a byte that no file has. */
    OVERLAPPED where = {.OffsetHigh = INT32_MAX};
    if (LockFileEx(win32_handle(fd), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                   &where))
        return OS_LOCK_TAKEN;
    return GetLastError() == ERROR_LOCK_VIOLATION ? OS_LOCK_BUSY : OS_LOCK_UNSUPPORTED;
}
