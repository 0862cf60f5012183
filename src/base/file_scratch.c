/* Temporary files that have a name. Each lies in a folder of its own, which only its owner may
 * enter, beside a lock that its process holds. The system drops the lock however that process ends,
 * so a folder whose lock is free was abandoned. An age or a process id could not tell that: a run
 * may be suspended for days, or live in another container. */
#include <errno.h>
#include <stdatomic.h>

#include "base/file.h"
#include "base/os/file.h"

#define FOLDER_PREFIX ".sonde-tmp-"
#define FOLDER_PATTERN FOLDER_PREFIX "XXXXXX"
#define LOCK_NAME "lock"

typedef struct {
    char *folder;
    const char *lock_path, *path;
    int lock; /* -1 while the folder is not this process's. */
} Scratch;

/* Those that exist now, where a signal handler can reach them. Any more than these at once are left
 * for a later sweep. */
static _Atomic(const Scratch *) unfinished[16];

static void relist(const Scratch *from, const Scratch *to)
{
    for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
        const Scratch *expected = from;
        if (atomic_compare_exchange_strong(&unfinished[i], &expected, to))
            return;
    }
}

void file_remove_unfinished(void)
{
    for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
        const Scratch *scratch = atomic_exchange(&unfinished[i], NULL);
        if (scratch) {
            os_remove(scratch->path);
            os_remove(scratch->lock_path);
            os_remove_folder(scratch->folder);
        }
    }
}

/* The lock goes last, so that nobody takes the folder for their own while it is being emptied. */
static void remove_scratch(void *context)
{
    Scratch *scratch = context;
    if (scratch->lock >= 0) {
        os_empty_folder(scratch->folder, LOCK_NAME);
        os_remove(scratch->lock_path);
        os_close(scratch->lock);
        os_remove_folder(scratch->folder);
        scratch->lock = -1;
    }
    relist(scratch, NULL);
}

typedef enum { LOCK_FOR_OWNER, LOCK_FOR_SWEEP } LockPurpose;

/* Sets errno to ENOENT if a sweep got there first. Where the file system has no locks, an owner
 * does without, and a sweep leaves the folder alone. */
static bool take_lock(Scratch *scratch, LockPurpose purpose)
{
    int fd = os_open(scratch->lock_path, OS_UPDATE_OR_CREATE_PRIVATE);
    if (fd < 0)
        return false;
    OsLockResult result = os_try_lock(fd);
    bool is_taken =
        result == OS_LOCK_TAKEN || (purpose == LOCK_FOR_OWNER && result != OS_LOCK_BUSY);
    OsStatus status;
    if (is_taken && os_status_of_open(fd, &status) && !status.is_nameless) {
        scratch->lock = fd;
        return true;
    }
    os_close(fd);
    /* On Windows a removed lock stays until its last user closes it, so whoever removed it may have
     * had to leave the folder. One that is in use is not empty. */
    os_remove_folder(scratch->folder);
    errno = ENOENT;
    return false;
}

typedef struct {
    Arena *arena;
    const char *folder;
    size_t count;
} Sweep;

static void sweep_entry(void *context, const char *name)
{
    Sweep *sweep = context;
    if (strlen(name) != strlen(FOLDER_PATTERN) || !bytes_starts_with(bytes_of(name), FOLDER_PREFIX))
        return;
    Scratch abandoned = {.folder = file_join(sweep->arena, sweep->folder, name), .lock = -1};
    OsStatus status;
    if (!os_status_of_link(abandoned.folder, &status) || status.kind != OS_KIND_FOLDER ||
        !os_is_own(abandoned.folder))
        return;
    abandoned.lock_path = file_join(sweep->arena, abandoned.folder, LOCK_NAME);
    sweep->count += take_lock(&abandoned, LOCK_FOR_SWEEP);
    remove_scratch(&abandoned);
}

size_t file_sweep(Arena *arena, const char *folder)
{
    Sweep sweep = {.arena = arena_new(arena), .folder = folder};
    os_list_folder(sweep.arena, folder, sweep_entry, &sweep);
    arena_free(sweep.arena);
    return sweep.count;
}

const char *file_scratch(Arena *arena, const char *folder)
{
    file_sweep(arena, folder);
    Scratch *scratch = ARENA_NEW(arena, Scratch);
    scratch->lock = -1;
    arena_on_free(arena, remove_scratch, scratch);
    for (;;) {
        /* It is listed first, as a signal may come the moment that the folder exists. */
        scratch->folder = file_join(arena, folder, FOLDER_PATTERN);
        scratch->lock_path = scratch->path = "";
        relist(NULL, scratch);
        if (!os_make_unique_folder(scratch->folder)) {
            relist(scratch, NULL);
            return NULL;
        }
        scratch->lock_path = file_join(arena, scratch->folder, LOCK_NAME);
        scratch->path = file_join(arena, scratch->folder, "unfinished");
        if (take_lock(scratch, LOCK_FOR_OWNER))
            return scratch->path;
        relist(scratch, NULL);
        int cause = errno;
        if (cause != ENOENT) {
            os_remove_folder(scratch->folder);
            errno = cause;
            return NULL;
        }
    }
}
