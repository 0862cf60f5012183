/* Finding what to record, and recording it. */
#include "base/clock.h"
#include "base/subprocess.h"
#include "record/android/adb.h"
#include "record/android/android.h"
#include "record/ios/ios.h"
#include "serve/ui/order.h"
#include "serve/ui/routes.h"

#define PS_TIMEOUT (10 * NS_PER_SECOND)

/* `problem` is empty if it can be recorded. */
static void put_device(JsonWriter *json, const char *id, const char *platform, const char *name,
                       const char *problem)
{
    json_begin_object(json, NULL);
    json_put_string(json, "id", id);
    json_put_string(json, "platform", platform);
    json_put_string(json, "name", name);
    json_put_string(json, "problem", problem);
    json_end_object(json);
}

static bool list_devices(HttpCall *call, Error *err)
{
    (void)err;
    Arena *arena = call->arena;
    JsonWriter *json = &call->json;
    AndroidDevices devices = {0};
    SimulatorList simulators = {0};
    Error android_error;
    Error ios_error;
    bool has_android = android_list_devices(arena, &devices, &android_error);
    bool has_ios = !ios_has_tools(arena) || ios_list_booted(arena, &simulators, &ios_error);

    json_begin_object(json, NULL);
    json_begin_array(json, "devices");
    for (size_t i = 0; i < devices.len; i++) {
        const AndroidDevice *device = &devices.items[i];
        const char *name =
            device->api ? arena_printf(arena, "%s (Android %s)", device->model, device->release)
                        : device->serial;
        put_device(json, device->serial, "android", name, device->api ? "" : device->state);
    }
    for (size_t i = 0; i < simulators.len; i++) {
        const Simulator *simulator = &simulators.items[i];
        put_device(json, arena_printf(arena, ORDER_SIMULATOR "%s", simulator->udid), "simulator",
                   arena_printf(arena, "%s (%s simulator)", simulator->name, simulator->runtime),
                   "");
    }
    put_device(json, ORDER_HOST, "host", "This machine", "");
    json_end_array(json);
    json_begin_array(json, "notes");
    if (!has_android)
        json_put_string(json, NULL, android_error.message);
    if (!has_ios)
        json_put_string(json, NULL, ios_error.message);
    json_end_array(json);
    json_end_object(json);
    return true;
}

/* One a line: packages of a device, or "PID NAME" of this machine's processes. */
static bool find_apps(Arena *arena, const char *device, Bytes *lines, Error *err)
{
    if (bytes_starts_with(bytes_of(device), ORDER_SIMULATOR))
        return true;
    if (strcmp(device, ORDER_HOST) == 0) {
        const SubprocessSpec spec = {(const char *const[]){"ps", "-A", "-o", "pid=,comm=", NULL}};
        const Subprocess *ps = subprocess_run(arena, &spec, PS_TIMEOUT, err);
        *lines = ps ? out_contents(ps->output) : *lines;
        return ps || err->kind == ERROR_NOT_FOUND;
    }
    Adb adb;
    AdbReply reply;
    if (!adb_init(&adb, arena, NULL, err))
        return false;
    adb.serial = device;
    if (!adb_shell(&adb, "listing packages", "pm list packages", &reply, err))
        return false;
    *lines = reply.output;
    return true;
}

static bool list_apps(HttpCall *call, Error *err)
{
    Bytes lines = {0};
    if (!find_apps(call->arena, call->wildcards[0], &lines, err))
        return false;
    json_begin_array(&call->json, NULL);
    while (lines.len > 0) {
        Bytes line = bytes_trim(bytes_cut(&lines, '\n'));
        bytes_eat(&line, "package:");
        if (line.len > 0)
            json_put_text(&call->json, NULL, line);
    }
    json_end_array(&call->json);
    return true;
}

static bool send_status(HttpCall *call, Error *err)
{
    (void)err;
    Ui *ui = call->context;
    task_write_status(&ui->recorder, &call->json);
    return true;
}

static bool start(HttpCall *call, Error *err)
{
    Ui *ui = call->context;
    if (!task_start(&ui->recorder, order_read, call, order_record, err))
        return error_wrap(err, "starting to record");
    return send_status(call, err);
}

static bool stop(HttpCall *call, Error *err)
{
    Ui *ui = call->context;
    task_stop(&ui->recorder);
    return send_status(call, err);
}

const HttpRoute record_routes[] = {
    {"GET", "/api/devices", list_devices}, {"GET", "/api/devices/*/apps", list_apps},
    {"GET", "/api/recorder", send_status}, {"POST", "/api/recorder", start},
    {"POST", "/api/recorder/stop", stop},  {0},
};
