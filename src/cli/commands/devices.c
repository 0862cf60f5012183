#include "cli/command.h"
#include "record/android/android.h"
#include "record/ios/ios.h"

static const RowColumn columns[] = {
    {"serial"}, {"platform"}, {"state"}, {"model"}, {"version"}, {"api"}, {"abi"}, {"root"},
};

static void add_android(RowWriter *rows, const AndroidDevice *device)
{
    Value row[] = {
        value_string(device->serial),
        value_string("android"),
        value_string(device->api ? "ready" : device->state),
        value_string(device->model),
        value_string(device->release),
        device->api ? value_int(device->api) : value_null(),
        value_string(device->abi),
        device->api ? value_bool(device->is_root) : value_null(),
    };
    rows_add(rows, row);
}

static void add_simulator(RowWriter *rows, const Simulator *simulator)
{
    Value row[COUNT_OF(columns)] = {
        value_string(simulator->udid), value_string("ios-simulator"),    value_string("ready"),
        value_string(simulator->name), value_string(simulator->runtime),
    };
    rows_add(rows, row);
}

/* Where both platforms' tools may be, the failure of one must not hide the other's devices. */
static bool find_all(const Invocation *call, AndroidDevices *devices, SimulatorList *simulators,
                     Error *err)
{
    bool has_android = android_list_devices(call->arena, devices, err);
    if (!ios_has_tools(call->arena))
        return has_android;
    if (!has_android)
        monitor_warn(call->monitor, "%s", err->message);
    bool has_ios = ios_list_booted(call->arena, simulators, err);
    if (has_android && !has_ios)
        monitor_warn(call->monitor, "%s", err->message);
    return has_android || has_ios;
}

static bool run(Invocation *call, Error *err)
{
    AndroidDevices devices = {0};
    SimulatorList simulators = {0};
    if (!find_all(call, &devices, &simulators, err))
        return false;
    if (devices.len + simulators.len == 0) {
        monitor_info(call->monitor, "No device is attached. Plug one in with USB debugging on, or "
                                    "start an emulator or a simulator.");
        if (call->style.format == OUTPUT_TABLE)
            return true;
    }
    RowWriter *rows = rows_begin(call->arena, call->out, call->style, columns, COUNT_OF(columns));
    for (size_t i = 0; i < devices.len; i++)
        add_android(rows, &devices.items[i]);
    for (size_t i = 0; i < simulators.len; i++)
        add_simulator(rows, &simulators.items[i]);
    rows_end(rows);
    return true;
}

const Command devices_command = {
    .name = "devices",
    .group = GROUP_TARGET,
    .summary = "List Android devices and booted iOS simulators",
    .usage = "[options]",
    .description =
        "The first column is what --device takes. `sonde doctor` says what each can record.",
    .examples = "sonde devices\nsonde devices --format json",
    .options = {format_options},
    .run = run,
};
