#include "record/config/ftrace_rules.h"

#include <ctype.h>

#include "base/suggest.h"

/* Whether a name has only letters, digits and this punctuation. */
static bool is_made_of(Bytes name, const char *punctuation)
{
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum(name.ptr[i]) && (!name.ptr[i] || !strchr(punctuation, name.ptr[i])))
            return false;
    return true;
}

static bool is_printable(Bytes name)
{
    for (size_t i = 0; i < name.len; i++)
        if (name.ptr[i] < ' ' || name.ptr[i] > '~')
            return false;
    return true;
}

/* Of a category or an app. */
static bool is_valid_atrace_name(Bytes name, int level)
{
    if (level >= API_ANDROID_12)
        return is_printable(name);
    return is_made_of(name, level >= API_ANDROID_10 ? "_.*" : "_.");
}

static bool is_valid_event_name(Bytes name, int level)
{
    if (level < API_ANDROID_10)
        return is_made_of(name, "_.");
    size_t slash = bytes_find_byte(name, '/'), star = bytes_find_byte(name, '*');
    bool has_stray_slash = slash != BYTES_NOT_FOUND && (slash == 0 || slash == name.len - 1 ||
                                                        slash != bytes_find_last_byte(name, '/'));
    return !has_stray_slash && (star == BYTES_NOT_FOUND || star == name.len - 1) &&
           (level >= API_ANDROID_12 ? is_printable(name) : is_made_of(name, "_/*"));
}

/* Before Android 12, production builds forbid the better event, and older kernels lack it. */
static void add_old_wakeups(const Builder *builder, ConfigNode *ftrace)
{
    if (builder->device->api >= API_ANDROID_12)
        return;
    bool has_waking = false, has_wakeup = false;
    CONFIG_EACH(category, ftrace, "atrace_categories")
    {
        has_waking |= bytes_is(category->text, "sched");
    }
    CONFIG_EACH(event, ftrace, "ftrace_events")
    {
        has_waking |= bytes_is(bytes_basename(event->text), "sched_waking");
        has_wakeup |= bytes_is(bytes_basename(event->text), "sched_wakeup");
    }
    if (has_waking && !has_wakeup)
        config_put_text(builder->config, ftrace, "ftrace_events", BYTES("sched/sched_wakeup"));
}

/* Android 9 knows events without their groups. Before Android 12, only "every app" takes in a
 * process with a colon in its name. */
static void rename_for_level(ConfigNode *ftrace, int level)
{
    CONFIG_EACH(event, ftrace, "ftrace_events")
    {
        Bytes bare = bytes_basename(event->text);
        if (level < API_ANDROID_10 && bare.len && is_valid_event_name(bare, level))
            event->text = bare;
    }
    CONFIG_EACH(app, ftrace, "atrace_apps")
    {
        if (level >= API_ANDROID_10 && level < API_ANDROID_12 && bytes_contains(app->text, ":"))
            app->text = BYTES("*");
    }
}

static bool is_refused(const ConfigNode *node, void *context)
{
    const Builder *builder = context;
    int level = presets_perfetto_level(builder);
    bool is_app = bytes_is(node->name, "atrace_apps");
    if (bytes_is(node->name, "ftrace_events")
            ? is_valid_event_name(node->text, level)
            : (!is_app && !bytes_is(node->name, "atrace_categories")) ||
                  is_valid_atrace_name(node->text, level))
        return false;
    monitor_warn(builder->monitor, "Android %d refuses the name %.*s, so %s left out",
                 android_version(builder->device->api), BYTES_ARG(node->text),
                 is_app ? "that app's own markers are" : "it is");
    return true;
}

/* Given one category that it lacks, atrace enables none. */
static bool is_missing_category(const ConfigNode *node, void *context)
{
    const Builder *builder = context;
    StringList known = builder->device->categories;
    if (!known.len || !bytes_is(node->name, "atrace_categories"))
        return false;
    Suggestion suggestion = {.typed = node->text};
    for (size_t i = 0; i < known.len; i++) {
        if (bytes_is(node->text, known.items[i]))
            return false;
        suggest_consider(&suggestion, known.items[i]);
    }
    monitor_warn(builder->monitor, "the device has no atrace category %.*s; it is left out%s",
                 BYTES_ARG(node->text),
                 suggestion.best
                     ? arena_printf(builder->config->arena, "\nDid you mean %s?", suggestion.best)
                     : "");
    return true;
}

void ftrace_rules_apply(const Builder *builder)
{
    CONFIG_EACH(entry, builder->config->root, "data_sources")
    {
        ConfigNode *ftrace = config_find(config_find(entry, "config"), "ftrace_config");
        if (!ftrace)
            continue;
        add_old_wakeups(builder, ftrace);
        rename_for_level(ftrace, presets_perfetto_level(builder));
        config_remove_if(ftrace, is_missing_category, (void *)builder);
        config_remove_if(ftrace, is_refused, (void *)builder);
    }
}
