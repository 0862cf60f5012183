/* What simctl says about simulators and their apps. */
#include <jansson.h>

#include "base/suggest.h"
#include "record/ios/xcrun.h"

/* "com.apple.CoreSimulator.SimRuntime.iOS-17-0"; older versions say "iOS 12.1" already. */
static const char *runtime_title(Arena *arena, const char *identifier)
{
    Bytes name = bytes_of(identifier);
    bool is_identifier = bytes_eat(&name, "com.apple.CoreSimulator.SimRuntime.");
    char *title = arena_cstring(arena, name);
    char separator = ' ';
    for (char *dash; is_identifier && (dash = strchr(title, '-')); separator = '.')
        *dash = separator;
    return title;
}

static const char *text_at(Arena *arena, const json_t *object, const char *key)
{
    return arena_cstring(arena, bytes_of(json_string_value(json_object_get(object, key))));
}

static void release_json(void *value)
{
    json_decref(value);
}

static bool parse_json(Arena *arena, Bytes text, SimulatorList *simulators)
{
    json_t *root = json_loadb((const char *)text.ptr, text.len, 0, NULL);
    arena_on_free(arena, release_json, root);
    json_t *runtimes = json_object_get(root, "devices");
    for (void *at = json_object_iter(runtimes); at; at = json_object_iter_next(runtimes, at)) {
        const json_t *devices = json_object_iter_value(at);
        for (size_t i = 0; i < json_array_size(devices); i++) {
            const json_t *device = json_array_get(devices, i);
            if (strcmp(text_at(arena, device, "state"), "Booted") == 0 &&
                !json_is_false(json_object_get(device, "isAvailable")))
                VEC_PUSH(arena, simulators,
                         (Simulator){text_at(arena, device, "udid"), text_at(arena, device, "name"),
                                     runtime_title(arena, json_object_iter_key(at))});
        }
    }
    return json_is_object(runtimes);
}

/* "-- iOS 17.0 --", then lines of "NAME (UDID) (Booted)". */
static bool parse_listing(Arena *arena, Bytes text, SimulatorList *simulators)
{
    if (!bytes_starts_with(bytes_trim(text), "== Devices =="))
        return false;
    const char *runtime = "";
    while (text.len > 0) {
        Bytes line = bytes_trim(bytes_cut(&text, '\n'));
        if (bytes_ends_with(line, " --") && bytes_eat(&line, "--"))
            runtime = arena_cstring(arena, bytes_trim(bytes_take(line, line.len - strlen("--"))));
        if (!bytes_ends_with(line, ") (Booted)"))
            continue;
        line.len -= strlen(") (Booted)");
        size_t bracket = bytes_find_last_byte(line, '(');
        VEC_PUSH(arena, simulators,
                 (Simulator){arena_cstring(arena, bytes_skip(line, bracket + 1)),
                             arena_cstring(arena, bytes_trim(bytes_take(line, bracket))), runtime});
    }
    return true;
}

bool ios_list_booted(Arena *arena, SimulatorList *simulators, Error *err)
{
    const char *argv[] = {"xcrun", "simctl", "list", "devices", "--json", NULL};
    Bytes text;
    return xcrun_ask(arena, argv, 0, &text, err) &&
           (parse_listing(arena, text, simulators) || parse_json(arena, text, simulators) ||
            error_set(err, ERROR_CORRUPT, "simctl's list of devices cannot be read"));
}

bool simulator_choose(Arena *arena, const char *wanted, Simulator *simulator, Error *err)
{
    SimulatorList booted = {0};
    if (!ios_list_booted(arena, &booted, err))
        return false;
    size_t matches = 0;
    for (size_t i = 0; i < booted.len; i++) {
        const Simulator *each = &booted.items[i];
        if (!wanted || bytes_is_ignoring_case(bytes_of(each->udid), wanted) ||
            bytes_is_ignoring_case(bytes_of(each->name), wanted)) {
            *simulator = *each;
            matches++;
        }
    }
    if (matches == 1)
        return true;
    if (booted.len == 0)
        return error_set(err, ERROR_NOT_FOUND,
                         "no simulator is booted\nStart one from Xcode, or: xcrun simctl boot %s",
                         wanted ? wanted : "UDID");
    if (matches == 0)
        error_set(err, ERROR_NOT_FOUND, "%s is not a booted simulator", wanted);
    else
        error_set(err, ERROR_USAGE, "several simulators are booted");
    error_hint(err, "Choose one with --device:");
    for (size_t i = 0; i < booted.len; i++)
        error_hint(err, "  %s  %s (%s)", booted.items[i].udid, booted.items[i].name,
                   booted.items[i].runtime);
    return false;
}

/* Its lines are "PID STATUS UIKitApplication:BUNDLE[...]", with a dash for no pid. */
bool simulator_find_app(Arena *arena, const Simulator *simulator, const char *app, int64_t *pid,
                        Error *err)
{
    const char *argv[] = {"xcrun", "simctl", "spawn", simulator->udid, "launchctl", "list", NULL};
    Bytes text;
    if (!xcrun_ask(arena, argv, 0, &text, err))
        return false;
    Suggestion suggestion = {.typed = bytes_of(app)};
    while (text.len > 0) {
        Bytes line = bytes_cut(&text, '\n');
        bool is_running = bytes_to_int(bytes_cut_word(&line), pid);
        bytes_cut_word(&line);
        Bytes label = bytes_trim(line);
        if (!is_running || !bytes_eat(&label, "UIKitApplication:"))
            continue;
        Bytes bundle = bytes_cut(&label, '[');
        if (bytes_is(bundle, app))
            return true;
        suggest_consider(&suggestion, arena_cstring(arena, bundle));
    }
    error_set(err, ERROR_NOT_FOUND, "%s is not running on %s\nStart it, or add --launch.", app,
              simulator->name);
    return suggest_hint(&suggestion, err);
}
