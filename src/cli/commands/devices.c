#include "cli/command.h"
#include "record/android/android.h"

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

static bool run(Invocation *call, Error *err)
{
    AndroidDevices devices = {0};
    if (!android_list_devices(call->arena, &devices, err))
        return false;
    if (devices.len == 0) {
        monitor_info(call->monitor, "No device is attached. Plug one in with USB debugging on, or "
                                    "start an emulator or a simulator.");
        if (call->style.format == OUTPUT_TABLE)
            return true;
    }
    RowWriter *rows = rows_begin(call->arena, call->out, call->style, columns, COUNT_OF(columns));
    for (size_t i = 0; i < devices.len; i++)
        add_android(rows, &devices.items[i]);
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
