/* What a file is, and who may use it. */
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os/file.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

enum { PERMISSIONS = S_IRWXU | S_IRWXG | S_IRWXO };

static int64_t ns_of(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec);
}

static bool describe(int failure, const struct stat *found, OsStatus *status)
{
    *status = (OsStatus){0};
    if (failure)
        return false;
    *status = (OsStatus){.kind = S_ISREG(found->st_mode)   ? OS_KIND_FILE
                                 : S_ISDIR(found->st_mode) ? OS_KIND_FOLDER
                                 : S_ISLNK(found->st_mode) ? OS_KIND_LINK
                                                           : OS_KIND_OTHER,
                         .size = (uint64_t)found->st_size,
                         .device = (uint64_t)found->st_dev,
                         .inode = found->st_ino,
                         .modified_ns = ns_of(found->st_mtim),
                         .changed_ns = ns_of(found->st_ctim),
                         .is_nameless = found->st_nlink == 0};
    return true;
}

bool os_status(const char *path, OsStatus *status)
{
    struct stat found;
    return describe(stat(path, &found), &found, status);
}

bool os_status_of_link(const char *path, OsStatus *status)
{
    struct stat found;
    return describe(lstat(path, &found), &found, status);
}

bool os_status_of_open(int fd, OsStatus *status)
{
    struct stat found;
    return describe(fstat(fd, &found), &found, status);
}

bool os_can_write(const char *path)
{
    return access(path, W_OK) == 0;
}

bool os_can_run(const char *path)
{
    struct stat status;
    return access(path, X_OK) == 0 && stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool os_is_own(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid == geteuid();
}

void os_touch(const char *path)
{
    utimes(path, NULL);
}

/* A group keeps its access only where both the source and the copy have the user's own group. */
static OsExcluded excluded_with_group(const struct stat *status)
{
    bool is_shared = (status->st_mode & S_IRGRP) && status->st_gid == getegid();
    return is_shared ? OS_EXCLUDE_OTHERS : OS_EXCLUDE_ALL;
}

/* The mode of a pipe or a nameless temporary file says nothing about what passes through. */
static OsExcluded excluded_from(const struct stat *status)
{
    bool is_limited =
        S_ISREG(status->st_mode) && status->st_nlink > 0 && !(status->st_mode & S_IROTH);
    return is_limited ? excluded_with_group(status) : 0;
}

OsExcluded os_excluded_from(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? excluded_from(&status) : 0;
}

OsExcluded os_excluded_from_open(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? excluded_from(&status) : 0;
}

bool os_make_private(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           chmod(path, S_ISDIR(status.st_mode) ? S_IRWXU : S_IRUSR | S_IWUSR) == 0;
}

bool os_make_readable_by_all(int fd)
{
    return fchmod(fd, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH) == 0;
}

bool os_replace(const char *from, const char *to, OsExcluded excluded)
{
    struct stat status, old;
    if (stat(from, &status) != 0)
        return false;
    if (stat(to, &old) == 0)
        status.st_mode = old.st_mode;
    if (excluded)
        excluded |= excluded_with_group(&status);
    chmod(from, (mode_t)(status.st_mode & PERMISSIONS & ~excluded));
    return rename(from, to) == 0;
}
