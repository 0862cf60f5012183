#include "cli/command.h"
#include "cli/options/target_options.h"
#include "cli/terminal.h"
#include "codec/escape.h"
#include "record/android/android.h"
#include "record/check.h"
#include "record/ios/ios.h"
#include "record/request/self_test.h"
#include "sonde.h"

static const Option OPTIONS[] = {
    {"host", 0, OPTION_FLAG, NULL, "Check only this machine"},
    {"device", 0, OPTION_TEXT, "SERIAL", "Check only this device"},
    {"app", 'a', OPTION_TEXT, "PACKAGE", "Also check that this app can be profiled"},
    {"user", 0, OPTION_TEXT, "ID", "The Android user whose app it is, such as a work profile"},
    {"test", 0, OPTION_FLAG, NULL,
     "Make a short recording of each kind on the device, and check it"},
    {"duration", 't', OPTION_DURATION, "TIME", "How long each of those lasts (default: 3s)"},
    {0},
};

static const RowColumn columns[] = {{"target"}, {"check"}, {"ok"}, {"detail"}, {"fix"}};

enum { NAME_WIDTH = 26 };

typedef struct {
    const Invocation *call;
    RowWriter *rows; /* NULL for a report to read: a table would cut the fixes short. */
    bool has_printed;
} Report;

static void print_check(Out *out, const HostCheck *check)
{
    size_t width = strlen(check->name);
    out_text(out, check->ok ? "  ok  " : "  no  ");
    escape_terminal(out, bytes_of(check->name));
    out_repeat(out, ' ', width < NAME_WIDTH ? NAME_WIDTH - width : 1);
    escape_terminal(out, bytes_of(check->detail));
    out_byte(out, '\n');
    for (Bytes fix = bytes_of(check->fix); fix.len;) {
        out_text(out, "        ");
        escape_terminal(out, bytes_cut(&fix, '\n'));
        out_byte(out, '\n');
    }
}

static void begin_rows(Report *report)
{
    const Invocation *call = report->call;
    if (call->style.format != OUTPUT_TABLE)
        report->rows = rows_begin(call->arena, call->out, call->style, columns, COUNT_OF(columns));
}

static void add_checks(Report *report, const char *target, const char *title,
                       const HostCheck *checks, size_t count)
{
    Out *out = report->call->out;
    if (!report->rows) {
        out_text(out, report->has_printed ? "\n" : "");
        escape_terminal(out, bytes_of(title));
        out_byte(out, '\n');
        report->has_printed = true;
    }
    for (const HostCheck *check = checks; check < checks + count; check++) {
        if (report->rows)
            rows_add(report->rows, (Value[]){value_string(target), value_string(check->name),
                                             value_bool(check->ok), value_string(check->detail),
                                             value_string(check->fix)});
        else
            print_check(out, check);
    }
}

static void add_problem(Report *report, const char *name, const char *message)
{
    HostCheck check = check_failed(report->call->arena, name, message);
    add_checks(report, "android", "Android", &check, 1);
}

static void check_instruments(Report *report)
{
    Arena *arena = report->call->arena;
    if (!ios_has_tools(arena))
        return;
    HostCheck check = {"Instruments", true, "Developer Mode is on"};
    Error failure;
    if (!ios_check_developer_mode(arena, &failure))
        check = check_failed(arena, check.name, failure.message);
    add_checks(report, "ios-simulator", "iOS simulators", &check, 1);
}

static void check_devices(Report *report)
{
    const Invocation *call = report->call;
    const char *wanted = option_text(call, "device", NULL);
    AndroidDevices devices = {0};
    Error failure;
    if (!android_list_devices(call->arena, &devices, &failure)) {
        add_problem(report, "adb", failure.message);
        return;
    }
    bool found = false;
    for (size_t i = 0; i < devices.len; i++) {
        const AndroidDevice *device = &devices.items[i];
        if (wanted && strcmp(wanted, device->serial) != 0)
            continue;
        found = true;
        HostChecks checks = android_check(call->arena, device, option_text(call, "app", NULL),
                                          option_text(call, "user", NULL));
        const char *title =
            device->api
                ? arena_printf(call->arena, "%s: %s, Android %s (API %d), %s", device->serial,
                               device->model, device->release, device->api, device->abi)
                : device->serial;
        add_checks(report, device->serial, title, checks.items, checks.len);
    }
    if (!found)
        add_problem(report, wanted ? wanted : "Devices",
                    "not attached\nPlug a device in with USB debugging on, or start an emulator.");
}

static bool test_device(Report *report, Error *err)
{
    const Invocation *call = report->call;
    RecordRequest base = {0};
    if (!target_options_read(call, &base, err))
        return false;
    if (base.target.host || (base.has_duration && base.duration_ns == 0))
        return error_set(err, ERROR_USAGE, "--test needs a device, and recordings that end");
    terminal_catch_interrupts();
    SelfTest test;
    if (!self_test_run(call->arena, &base, call->monitor, &test, err))
        return false;
    const char *title = arena_printf(call->arena, "Sonde %s on %s", sonde_version(), test.device);
    begin_rows(report);
    add_checks(report, title, title, test.checks.items, test.checks.len);
    return true;
}

static bool check_all(Report *report, Error *err)
{
    const Invocation *call = report->call;
    bool only_devices = option_given(call, "device") || option_given(call, "app");
    if (only_devices && option_given(call, "host"))
        return error_set(err, ERROR_USAGE, "give --host, or --device and --app, not both");
    if (option_given(call, "user") && !option_given(call, "app"))
        return error_set(err, ERROR_USAGE, "--user says whose app is meant\nAdd --app PACKAGE.");
    if (option_given(call, "duration"))
        return error_set(err, ERROR_USAGE, "--duration is for --test");
    begin_rows(report);
    if (!only_devices) {
        HostChecks checks = host_check(call->arena);
        add_checks(report, "host", "This machine", checks.items, checks.len);
        check_instruments(report);
    }
    if (!option_given(call, "host"))
        check_devices(report);
    return true;
}

static bool run(Invocation *call, Error *err)
{
    Report report = {.call = call};
    if (!(option_given(call, "test") ? test_device : check_all)(&report, err))
        return false;
    if (report.rows)
        rows_end(report.rows);
    return true;
}

const Command doctor_command = {
    .name = "doctor",
    .group = GROUP_TARGET,
    .summary = "Say what can be recorded here and on each device, and how to fix the rest",
    .usage = "[options]",
    .description = "It exits with 0 whatever it finds, and without --test it changes nothing. "
                   "--test restarts the app several times. Its report leaves out the device's "
                   "serial and the app's name, so that it can be attached to a bug.",
    .examples = "sonde doctor\nsonde doctor --app com.example.app\nsonde doctor --test --app "
                "com.example.app",
    .options = {OPTIONS, format_options},
    .run = run,
};
