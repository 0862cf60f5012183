#include "record/host/linux/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "record/host/linux/proc.h"

static int open_mounted(const char *path)
{
    int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0 || faccessat(root, "events", R_OK | X_OK, AT_EACCESS) == 0)
        return root;
    close(root);
    return -1;
}

static int mount_detached(void)
{
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    int root = -1;
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
    int failure = errno;
    close(context);
    errno = failure;
    return root;
}

bool tracefs_refused(int failure, Error *err)
{
    if (failure == ENODEV) {
        error_set(err, ERROR_UNSUPPORTED, "this kernel has no tracefs");
        return error_hint(err, "Use a kernel built with CONFIG_FTRACE.");
    }
    error_set(err, ERROR_PERMISSION, "no permission to use tracefs, the kernel's tracing files: %s",
              strerror(failure));
    return error_hint(err, "Run Sonde with sudo. A container needs --privileged. Before Linux 5.2, "
                           "first run `sudo mount -t tracefs none /sys/kernel/tracing`.");
}

int tracefs_open(Arena *arena, Error *err)
{
    int root = open_mounted("/sys/kernel/tracing");
    if (root < 0)
        root = open_mounted("/sys/kernel/debug/tracing");
    if (root < 0)
        root = mount_detached();
    if (root < 0)
        tracefs_refused(errno, err);
    else
        file_close_with(arena, root);
    return root;
}

/* Names come from the user and become parts of a path. */
static bool is_name(const char *name)
{
    return name[0] != '\0' && name[0] != '.' && !strchr(name, '/');
}

StringList tracefs_events(Arena *arena, int root, const char *group)
{
    StringList events = {0};
    if (!is_name(group))
        return events;
    StringList files = proc_list_at(arena, root, arena_printf(arena, "events/%s", group));
    for (size_t i = 0; i < files.len; i++)
        if (strcmp(files.items[i], "enable") != 0 && strcmp(files.items[i], "filter") != 0)
            VEC_PUSH(arena, &events, files.items[i]);
    return events;
}

Bytes tracefs_event_file(Arena *arena, int root, const char *group, const char *name,
                         const char *file)
{
    errno = ENOENT;
    if (!is_name(group) || !is_name(name))
        return (Bytes){0};
    return proc_read_at(arena, root, arena_printf(arena, "events/%s/%s/%s", group, name, file));
}
