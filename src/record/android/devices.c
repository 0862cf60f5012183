#include "record/android/devices.h"

#define READY "device"

const char *devices_state_fix(const char *state)
{
    if (strcmp(state, "unauthorized") == 0 || strcmp(state, "authorizing") == 0)
        return "Unlock it and accept the \"Allow USB debugging?\" prompt.";
    if (strcmp(state, "no permissions") == 0)
        return "Join the plugdev group and install Android's udev rules, then plug it in again.";
    return "Start Android on it, then plug it in again or run `adb reconnect`.";
}

static bool list(Adb *adb, AndroidDevices *devices, Error *err)
{
    Bytes rest;
    if (!adb_run(adb, "listing devices", (const char *[]){"devices", NULL}, &rest, err))
        return false;
    while (rest.len) {
        Bytes line = bytes_cut(&rest, '\n');
        Bytes serial = bytes_cut(&line, '\t');
        Bytes state = bytes_starts_with(line, "no permissions") ? BYTES("no permissions") : line;
        if (state.len)
            VEC_PUSH(adb->arena, devices,
                     (AndroidDevice){arena_cstring(adb->arena, serial),
                                     arena_cstring(adb->arena, bytes_trim(state))});
    }
    return true;
}

static bool describe(Adb *adb, AndroidDevice *device, Error *err)
{
    static const char script[] =
        "for name in build.version.sdk build.version.release product.model product.cpu.abi "
        "debuggable kernel.qemu boot.qemu; do getprop ro.$name; done; id";
    AdbReply reply;
    adb->serial = device->serial;
    if (!adb_shell(adb, "asking the device what it is", script, &reply, err))
        return false;
    Bytes rest = reply.output;
    int64_t api;
    if (!bytes_to_int(bytes_cut(&rest, '\n'), &api) || api < 1 || api > INT16_MAX)
        return error_set(err, ERROR_UNSUPPORTED, "%s does not say which Android it runs: %.*s",
                         device->serial, BYTES_ARG(reply.output));
    device->api = (int)api;
    device->release = arena_cstring(adb->arena, bytes_cut(&rest, '\n'));
    device->model = arena_cstring(adb->arena, bytes_cut(&rest, '\n'));
    device->abi = arena_cstring(adb->arena, bytes_cut(&rest, '\n'));
    device->is_debug = bytes_is(bytes_cut(&rest, '\n'), "1");
    device->is_emulator = bytes_is(bytes_cut(&rest, '\n'), "1");
    device->is_emulator |= bytes_is(bytes_cut(&rest, '\n'), "1");
    device->is_root = bytes_starts_with(rest, "uid=0(");
    return true;
}

bool android_list_devices(Arena *arena, AndroidDevices *devices, Error *err)
{
    Adb adb;
    if (!adb_init(&adb, arena, NULL, err) || !list(&adb, devices, err))
        return false;
    for (size_t i = 0; i < devices->len; i++) {
        AndroidDevice *device = &devices->items[i];
        Error ignored;
        if (strcmp(device->state, READY) == 0 && !describe(&adb, device, &ignored))
            device->state = "unresponsive";
    }
    return true;
}

static bool fail_to_choose(Arena *arena, const AndroidDevices *devices, const char *serial,
                           Error *err)
{
    if (devices->len == 0)
        return error_set(err, ERROR_NOT_FOUND,
                         "no Android device is attached\nPlug one in with USB debugging on, or "
                         "start an emulator. To record this machine, add --host.");
    Out *serials = out_to_memory(arena);
    for (size_t i = 0; i < devices->len; i++)
        out_printf(serials, "%s%s", i ? ", " : "", devices->items[i].serial);
    if (serial)
        return error_set(err, ERROR_NOT_FOUND, "device %s is not attached\nThese are: %s", serial,
                         out_cstring(serials));
    return error_set(err, ERROR_NOT_FOUND,
                     "more than one device is attached\nChoose with --device or ANDROID_SERIAL: %s",
                     out_cstring(serials));
}

bool devices_choose(Adb *adb, const char *serial, AndroidDevice *device, Error *err)
{
    const char *usual = getenv("ANDROID_SERIAL");
    if (!serial && usual && *usual)
        serial = usual;
    AndroidDevices devices = {0};
    if (!list(adb, &devices, err))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < devices.len; i++) {
        if (!serial || strcmp(serial, devices.items[i].serial) == 0) {
            *device = devices.items[i];
            count++;
        }
    }
    if (count != 1)
        return fail_to_choose(adb->arena, &devices, serial, err);
    if (strcmp(device->state, READY) != 0)
        return error_set(err, ERROR_PERMISSION, "device %s cannot be used: adb says \"%s\"\n%s",
                         device->serial, device->state, devices_state_fix(device->state));
    return describe(adb, device, err);
}
