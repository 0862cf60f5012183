#include "record/android/users.h"

#include "record/config/sources.h"

static bool read_id(Bytes text, int *id)
{
    int64_t value;
    if (!bytes_to_int(text, &value) || value < 0 || value > INT32_MAX)
        return false;
    *id = (int)value;
    return true;
}

bool users_list(Adb *adb, int api, Users *users, Error *err)
{
    static const char step[] = "listing the device's users";
    *users = (Users){0};
    AdbReply reply = {0};
    if (api >= API_ANDROID_7 && !adb_shell(adb, step, "pm list users", &reply, err))
        return false;
    /* Lines are like "UserInfo{10:Work profile:1030} running". */
    while (reply.output.len) {
        Bytes line = bytes_trim(bytes_cut(&reply.output, '\n'));
        int id;
        if (bytes_eat(&line, "UserInfo{") && read_id(bytes_cut(&line, ':'), &id))
            VEC_PUSH(adb->arena, &users->ids, id);
    }
    if (users->ids.len == 0)
        VEC_PUSH(adb->arena, &users->ids, 0);
    if (users->ids.len == 1)
        return true;
    if (!adb_shell(adb, step, "am get-current-user", &reply, err))
        return false;
    read_id(reply.output, &users->current);
    return true;
}

/* An app's owner is like "u10_a57". Any other, such as "system", belongs to user 0. */
static int user_of(Bytes owner)
{
    int user = 0;
    if (bytes_eat(&owner, "u"))
        read_id(bytes_cut(&owner, '_'), &user);
    return user;
}

bool users_find_processes(Adb *adb, int api, const char *name, UserProcesses *processes, Error *err)
{
    /* Older releases have no pidof that can be trusted, and their ps lists every process. */
    const char *script = arena_printf(
        adb->arena,
        api >= API_ANDROID_8 ? "for p in $(pidof %s); do ps -p $p; done"
                             : "ps | while read -r l; do case $l in *[\\ /]%s) echo \"$l\";; esac; "
                               "done",
        adb_quote(adb, name));
    AdbReply reply;
    if (!adb_shell(adb, "looking for the app's process", script, &reply, err))
        return false;
    *processes = (UserProcesses){0};
    while (reply.output.len) {
        Bytes line = bytes_cut(&reply.output, '\n');
        Bytes owner = bytes_cut_word(&line);
        int pid;
        if (read_id(bytes_cut_word(&line), &pid))
            VEC_PUSH(adb->arena, processes, (UserProcess){.pid = pid, .user = user_of(owner)});
    }
    return true;
}
