/* Temporary files that have a name. Each lies in a folder of its own, which only its owner may
 * enter, beside a lock that its process holds. The system drops the lock however that process ends,
 * so a folder whose lock is free was abandoned. An age or a process id could not tell that: a run
 * may be suspended for days, or live in another container. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define FOLDER_PREFIX ".sonde-tmp-"
#define FOLDER_PATTERN FOLDER_PREFIX "XXXXXX"
#define LOCK_NAME "lock"

enum { MOST_OPEN_FOLDERS = 8 };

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
            unlink(scratch->path);
            unlink(scratch->lock_path);
            rmdir(scratch->folder);
        }
    }
}

static int remove_unless_lock(const char *path, const struct stat *status, int type, struct FTW *at)
{
    (void)status, (void)type;
    if (at->level > 1 || (at->level == 1 && strcmp(path + at->base, LOCK_NAME) != 0))
        remove(path);
    return 0;
}

/* The lock goes last, so that nobody takes the folder for their own while it is being emptied. */
static void remove_scratch(void *context)
{
    Scratch *scratch = context;
    if (scratch->lock < 0)
        return;
    nftw(scratch->folder, remove_unless_lock, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    unlink(scratch->lock_path);
    close(scratch->lock);
    rmdir(scratch->folder);
    scratch->lock = -1;
    relist(scratch, NULL);
}

typedef enum { LOCK_FOR_OWNER, LOCK_FOR_SWEEP } LockPurpose;

/* Sets errno to ENOENT if a sweep got there first. Where the file system has no locks, an owner
 * does without, and a sweep leaves the folder alone. */
static bool take_lock(Scratch *scratch, LockPurpose purpose)
{
    int fd = open(scratch->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return false;
    bool is_taken =
        flock(fd, LOCK_EX | LOCK_NB) == 0 || (purpose == LOCK_FOR_OWNER && errno != EWOULDBLOCK);
    struct stat status;
    if (is_taken && fstat(fd, &status) == 0 && status.st_nlink > 0) {
        scratch->lock = fd;
        return true;
    }
    close(fd);
    errno = ENOENT;
    return false;
}

static void close_listing(void *listing)
{
    closedir(listing);
}

static bool is_own_scratch(DIR *listing, const char *name)
{
    struct stat status;
    return strlen(name) == strlen(FOLDER_PATTERN) &&
           bytes_starts_with(bytes_of(name), FOLDER_PREFIX) &&
           fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

size_t file_sweep(Arena *arena, const char *folder)
{
    Arena *own = arena_new(arena);
    DIR *listing = opendir(folder);
    size_t count = 0;
    if (listing)
        arena_on_free(own, close_listing, listing);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (!is_own_scratch(listing, entry->d_name))
            continue;
        Scratch abandoned = {.folder = file_join(own, folder, entry->d_name), .lock = -1};
        abandoned.lock_path = file_join(own, abandoned.folder, LOCK_NAME);
        count += take_lock(&abandoned, LOCK_FOR_SWEEP);
        remove_scratch(&abandoned);
    }
    arena_free(own);
    return count;
}

const char *file_scratch(Arena *arena, const char *folder)
{
    file_sweep(arena, folder);
    Scratch *scratch = ARENA_NEW(arena, Scratch);
    scratch->lock = -1;
    arena_on_free(arena, remove_scratch, scratch);
    for (;;) {
        scratch->folder = file_join(arena, folder, FOLDER_PATTERN);
        if (!mkdtemp(scratch->folder))
            return NULL;
        scratch->lock_path = file_join(arena, scratch->folder, LOCK_NAME);
        scratch->path = file_join(arena, scratch->folder, "unfinished");
        relist(NULL, scratch);
        if (take_lock(scratch, LOCK_FOR_OWNER))
            return scratch->path;
        relist(scratch, NULL);
        int cause = errno;
        if (cause != ENOENT) {
            rmdir(scratch->folder);
            errno = cause;
            return NULL;
        }
    }
}
