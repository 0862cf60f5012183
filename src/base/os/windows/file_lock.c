/* Windows cannot lock a folder, and a file that is held open gets in adb's way. So the lock is an
 * event, named after the file's identity, which lasts as long as its owner's handle. */
#include "base/file_lock.h"

#include <inttypes.h>

#include "base/os/file.h"
#include "base/os/windows/win32.h"

typedef struct {
    char text[64];
} LockName;

static bool name_lock(const char *path, LockName *name)
{
    OsStatus status;
    if (!os_status(path, &status) || status.kind == OS_KIND_OTHER)
        return false;
    snprintf(name->text, sizeof name->text, "Global\\sonde-%" PRIx64 "-%" PRIx64, status.device,
             status.inode);
    return true;
}

void file_lock(Arena *arena, const char *path)
{
    LockName name;
    HANDLE event = name_lock(path, &name) ? CreateEventA(NULL, TRUE, FALSE, name.text) : NULL;
    if (event)
        arena_on_free(arena, win32_close, event);
}

bool file_is_locked(const char *path)
{
    LockName name;
    if (!name_lock(path, &name))
        return false;
    HANDLE event = OpenEventA(SYNCHRONIZE, FALSE, name.text);
    bool is_locked = event || GetLastError() == ERROR_ACCESS_DENIED;
    win32_close(event);
    return is_locked;
}
