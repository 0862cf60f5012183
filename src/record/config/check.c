/* What a config means, as opposed to how it is spelled. */
#include "base/suggest.h"
#include "base/units.h"
#include "record/config/config.h"
#include "record/config/sources.h"

enum {
    MAX_BUFFERS = 128, /* The service's own limit. */
    LARGE_BUFFER_KB = 2 * 1024 * 1024,
    MIN_SHARED_MEMORY = 8192,
};

typedef struct {
    const Config *config;
    Monitor *monitor;
    size_t buffer_count;
} Checker;

static bool refuse(const Checker *checker, const ConfigNode *node, const char *why, Error *err)
{
    return error_set(err, ERROR_CORRUPT, "%s: %s", config_place(checker->config, node), why);
}

static void caution(const Checker *checker, const ConfigNode *node, const char *why)
{
    monitor_warn(checker->monitor, "%s: %s", config_place(checker->config, node), why);
}

static bool check_buffers(Checker *checker, Error *err)
{
    const Config *config = checker->config;
    CONFIG_EACH(buffer, config->root, "buffers")
    {
        uint64_t size_kb = config_number(buffer, "size_kb");
        if (size_kb == 0)
            return refuse(checker, buffer, "this buffer has no size\nAdd size_kb: 32768.", err);
        if (++checker->buffer_count > MAX_BUFFERS)
            return refuse(checker, buffer, "Perfetto allows no more than 128 buffers", err);
        if (size_kb > LARGE_BUFFER_KB)
            caution(checker, config_find(buffer, "size_kb"),
                    arena_printf(config->arena, "a buffer of %s is more than a device can spare",
                                 units_format(UNIT_BYTES, (double)size_kb * 1024).text));
    }
    return checker->buffer_count > 0 ||
           refuse(checker, config->root, "there is no buffer\nAdd buffers { size_kb: 32768 }.",
                  err);
}

static bool check_target_buffer(const Checker *checker, const ConfigNode *source, Error *err)
{
    const ConfigNode *index = config_find(source, "target_buffer");
    if (index && index->number >= checker->buffer_count) {
        refuse(checker, index, "there is no such buffer", err);
        return error_hint(err, "Buffers count from 0, so target_buffer can be %zu at most.",
                          checker->buffer_count - 1);
    }
    const ConfigNode *name = config_find(source, "target_buffer_name");
    if (!name)
        return true;
    CONFIG_EACH(buffer, checker->config->root, "buffers")
    {
        if (bytes_equal(config_text(buffer, "name"), name->text))
            return true;
    }
    return refuse(checker, name, "no buffer has this name", err);
}

static bool check_native_heap(const Checker *checker, const ConfigNode *source, Error *err)
{
    const ConfigNode *heap = config_find(source, "heapprofd_config");
    if (config_number(heap, "sampling_interval_bytes") == 0 &&
        !config_find(heap, "heap_sampling_intervals"))
        return refuse(checker, heap ? heap : source,
                      "heapprofd needs a sampling interval: zero can crash the app\n"
                      "Add sampling_interval_bytes: 4096 to heapprofd_config.",
                      err);
    uint64_t shared = config_number(heap, "shmem_size_bytes");
    if (shared && (shared < MIN_SHARED_MEMORY || (shared & (shared - 1))))
        return refuse(checker, config_find(heap, "shmem_size_bytes"),
                      "shmem_size_bytes must be a power of two, from 8192\nTry 8388608.", err);
    if (!config_find(heap, "process_cmdline") && !config_find(heap, "pid") &&
        !config_number(heap, "all"))
        caution(checker, heap, "no process is named, so none is profiled\nAdd process_cmdline.");
    return true;
}

/* The service says nothing about a data source that it does not have. */
static void check_source_name(const Checker *checker, const ConfigNode *source, Bytes name)
{
    const DataSource *known = data_source_named(name);
    Suggestion suggestion = {.typed = name};
    Arena *arena = checker->config->arena;
    for (const DataSource *other = data_sources; other->name; other++) {
        suggest_consider(&suggestion, other->name);
        const ConfigNode *section = other->section ? config_find(source, other->section) : NULL;
        if (known && section && !bytes_is(bytes_of(known->section), other->section)) {
            caution(checker, section,
                    arena_printf(arena, "%s ignores %s\nMove it to a data source named %s.",
                                 known->name, other->section, other->name));
            return;
        }
    }
    if (!known && suggestion.best && suggestion.distance <= 2)
        caution(checker, config_find(source, "name"),
                arena_printf(arena, "an unknown data source records nothing\nDid you mean %s?",
                             suggestion.best));
}

static bool check_source(const Checker *checker, const ConfigNode *entry, Error *err)
{
    const ConfigNode *source = config_find(entry, "config");
    Bytes name = config_text(source, "name");
    if (name.len == 0)
        return refuse(checker, entry,
                      "this data source has no name\n"
                      "Write data_sources { config { name: \"" SOURCE_FTRACE "\" } }.",
                      err);
    check_source_name(checker, source, name);
    return check_target_buffer(checker, source, err) &&
           (!bytes_is(name, SOURCE_NATIVE_HEAP) || check_native_heap(checker, source, err));
}

static bool check_session(const Checker *checker, Error *err)
{
    const ConfigNode *root = checker->config->root;
    const ConfigNode *triggers = config_find(root, "trigger_config");
    if (config_number(triggers, "trigger_mode")) {
        if (config_number(root, "duration_ms"))
            return refuse(checker, config_find(root, "duration_ms"),
                          "a trace with triggers cannot have a duration\n"
                          "Use trigger_timeout_ms instead.",
                          err);
        if (!config_number(triggers, "trigger_timeout_ms"))
            return refuse(checker, triggers, "triggers need trigger_timeout_ms", err);
    }
    if (config_number(root, "max_file_size_bytes") && !config_number(root, "write_into_file"))
        caution(checker, config_find(root, "max_file_size_bytes"),
                "this has no effect without write_into_file: true");
    return true;
}

bool config_check(const Config *config, Monitor *monitor, Error *err)
{
    Checker checker = {config, monitor};
    if (!config->root->first)
        return refuse(&checker, config->root,
                      "the config is empty\n`sonde record --dry-run` prints one to start from.",
                      err);
    if (!check_buffers(&checker, err))
        return false;
    CONFIG_EACH(entry, config->root, "data_sources")
    {
        if (!check_source(&checker, entry, err))
            return false;
    }
    if (!config_find(config->root, "data_sources"))
        return refuse(&checker, config->root,
                      "there is no data source, so nothing would be recorded\n"
                      "Add data_sources { config { name: \"" SOURCE_FTRACE "\" } }.",
                      err);
    return check_session(&checker, err);
}
