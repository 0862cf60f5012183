/* Finding what to record, and recording it. */
#include "api/recording.h"
#include "record/android/android.h"
#include "record/android/packages.h"
#include "record/host/processes.h"
#include "record/ios/ios.h"
#include "record/request/review.h"
#include "serve/ui/record_params.h"
#include "serve/ui/routes.h"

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
        put_device(json, arena_printf(arena, DEVICE_SIMULATOR "%s", simulator->udid), "simulator",
                   arena_printf(arena, "%s (%s simulator)", simulator->name, simulator->runtime),
                   "");
    }
    put_device(json, DEVICE_HOST, "host", "This machine", "");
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

/* The packages of a device, or "PID NAME" for each of this machine's processes. */
static bool find_apps(Arena *arena, const char *device, StringList *apps, Error *err)
{
    if (bytes_starts_with(bytes_of(device), DEVICE_SIMULATOR))
        return true;
    if (strcmp(device, DEVICE_HOST) != 0)
        return android_list_packages(arena, device, apps, err);
    HostProcesses processes = host_list_processes(arena);
    for (size_t i = 0; i < processes.len; i++)
        VEC_PUSH(arena, apps,
                 arena_printf(arena, "%d %s", processes.items[i].pid, processes.items[i].name));
    return true;
}

static bool list_apps(HttpCall *call, Error *err)
{
    StringList apps = {0};
    if (!find_apps(call->arena, call->wildcards[0], &apps, err))
        return false;
    json_begin_array(&call->json, NULL);
    for (size_t i = 0; i < apps.len; i++)
        json_put_string(&call->json, NULL, apps.items[i]);
    json_end_array(&call->json);
    return true;
}

static void *read_request(Arena *arena, void *call, Error *err)
{
    RecordRequest *request = ARENA_NEW(arena, RecordRequest);
    RecordPlatform platform;
    bool ok = record_params_read(arena, call, request, err) &&
              record_check(arena, request, NULL, &platform, err);
    return ok ? request : NULL;
}

static const char *run_request(Arena *arena, void *request, Monitor *monitor, Error *err)
{
    RecordResult result;
    if (!record_run(arena, request, monitor, &result, err))
        return NULL;
    /* The page says why, if it cannot open the recording either. */
    Error ignored;
    const Model *model = record_needs_review(request, &result)
                             ? recording_open(arena, result.id, &(OpenOptions){0}, &ignored)
                             : NULL;
    if (model)
        record_review(arena, request, &result, model, monitor);
    return result.id;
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
    if (!task_start(&ui->recorder, read_request, call, run_request, err))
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
