/* Descriptors, files and folders as the system has them. Look in base/file.h first: it ties these
 * to arenas and errors. Descriptors are binary, and other programs do not inherit them. A file that
 * is open can still be renamed, replaced or removed. */
#pragma once

#include "base/arena.h"
#include "base/os/types.h"

enum { OS_STDIN, OS_STDOUT, OS_STDERR };

typedef enum {
    OS_READ,
    OS_READ_AT_ONCE, /* Does not wait for the other end of a pipe. */
    OS_WRITE,
    OS_UPDATE,
    /* These are for reading and writing. The first two fail with EEXIST if the file exists. */
    OS_CREATE,
    OS_CREATE_PRIVATE, /* For its owner alone. */
    OS_UPDATE_OR_CREATE_PRIVATE,
} OsOpenMode;

/* These return -1 on failure. */
int os_open(const char *path, OsOpenMode mode);
/* OS_CREATE, for no more users than may use the file at `model`. */
int os_create_like(const char *path, const char *model);
/* A private file in `folder` that goes when it is closed, however the process ends. */
int os_create_nameless(Arena *arena, const char *folder);
int os_duplicate(int fd);
/* A path by which this process can open the same file again, even a nameless one. */
const char *os_path_of_open(Arena *arena, int fd);
bool os_close(int fd);

/* Each returns a count, which may be short and is zero at the end, or -1. They retry after a
 * signal. os_read_at may be called by several threads at once, and leaves the position alone. */
int64_t os_read(int fd, void *buffer, size_t size);
int64_t os_read_at(int fd, uint64_t offset, void *buffer, size_t size);
int64_t os_write(int fd, Bytes data);

/* -1 on failure. */
int64_t os_position(int fd);
bool os_seek(int fd, uint64_t position);
bool os_resize(int fd, uint64_t size);
/* Waits until the contents are on the disk. A device or a pipe has nothing to wait for. */
bool os_sync(int fd);

typedef enum { OS_LOCK_TAKEN, OS_LOCK_BUSY, OS_LOCK_UNSUPPORTED } OsLockResult;
/* Locks a file without waiting, until the descriptor is closed. It binds only other lockers. */
OsLockResult os_try_lock(int fd);

typedef enum { OS_KIND_OTHER, OS_KIND_FILE, OS_KIND_FOLDER, OS_KIND_LINK } OsFileKind;

typedef struct {
    OsFileKind kind;
    uint64_t size;
    uint64_t device, inode;          /* Together they identify it. */
    int64_t modified_ns, changed_ns; /* Of its contents, and of anything about it. Since 1970. */
    bool is_nameless;
} OsStatus;

/* On failure the status is all zeros. */
bool os_status(const char *path, OsStatus *status);
bool os_status_of_link(const char *path, OsStatus *status);
bool os_status_of_open(int fd, OsStatus *status);
bool os_can_write(const char *path);
bool os_can_run(const char *path);
/* Whether this user owns it. A link is not followed. */
bool os_is_own(const char *path);
/* Sets its modification time to now. */
void os_touch(const char *path);

/* Who may use a file. */

/* A set of those, besides its owner, who are kept from a file. Zero is nobody; sets add with |. */
typedef unsigned OsExcluded;
enum { OS_EXCLUDE_OTHERS = 0007, OS_EXCLUDE_ALL = 0077 };

OsExcluded os_excluded_from(const char *path);
OsExcluded os_excluded_from_open(int fd);
/* For a folder, this also protects what is put in it. */
bool os_make_private(const char *path);
/* For a file whose mode another program copies, as adb does. */
bool os_make_readable_by_all(int fd);

/* Puts the file `from`, which lies in a private folder of its own, in the place of `to`. It may be
 * used by those who could use the old file or else a new one there, less the `excluded`. */
bool os_replace(const char *from, const char *to, OsExcluded excluded);

/* Names. */

/* Replaces a file at `to`. */
bool os_rename(const char *from, const char *to);
/* A file or a link. */
bool os_remove(const char *path);
bool os_remove_folder(const char *path);
bool os_make_folder(const char *path);
bool os_make_private_folder(const char *path);
/* Replaces the XXXXXX that `pattern` ends with, and makes a private folder of that new name. */
bool os_make_unique_folder(char *pattern);
/* Removes all that it can from a folder, at any depth, but for its entry named `kept`. */
void os_empty_folder(const char *path, const char *kept);

/* Calls `visit` with each name in a folder but "." and "..", in any order. */
bool os_list_folder(Arena *arena, const char *path, void (*visit)(void *context, const char *name),
                    void *context);

/* The absolute path without links, or NULL. The file must exist. */
const char *os_resolve(Arena *arena, const char *path);
/* The same file, named so that a library or another program finds it however long its path is,
 * and takes it for no option or special name. */
const char *os_path_for_others(Arena *arena, const char *path);
/* Whether merely looking at it would contact another machine, as \\server\share does on Windows,
 * which also signs the user in there. A path from a recording must not be used if so. */
bool os_is_remote(const char *path);
/* '/' always is one. OS_SEPARATOR is the usual one, as a string. */
bool os_is_separator(char character);
/* The length of the start of a path that names its root: "/", and on Windows "C:\" or
 * "\\server\share\". Zero for a relative path. */
size_t os_root_length(const char *path);
