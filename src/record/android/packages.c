#include "record/android/packages.h"

#include "record/android/adb.h"

bool android_list_packages(Arena *arena, const char *serial, StringList *names, Error *err)
{
    Adb adb;
    if (!adb_init(&adb, arena, NULL, err))
        return false;
    adb.serial = serial;
    AdbReply reply;
    if (!adb_shell(&adb, "listing packages", "pm list packages", &reply, err))
        return false;
    while (reply.output.len) {
        Bytes line = bytes_cut(&reply.output, '\n');
        if (bytes_eat(&line, "package:"))
            VEC_PUSH(arena, names, arena_cstring(arena, line));
    }
    return true;
}
