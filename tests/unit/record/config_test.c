#include "record/config/request.h"
#include "support/test.h"

enum { MUTATIONS = 3000 };

static const TraceDevice newest = {.api = API_NEWEST};

/* Gives every field of the schema a value. */
static void fill(Config *config, ConfigNode *message)
{
    for (const ConfigField *field = message->field->fields; field->name; field++) {
        if (field->type == FIELD_MESSAGE)
            fill(config, config_put_message(config, message, field->name));
        else if (field->type == FIELD_TEXT)
            config_put_text(config, message, field->name, BYTES("a\"\\\n\0\xff"));
        else
            config_put_number(config, message, field->name, field->type == FIELD_INT32 ? -1 : 1);
    }
}

static Config *read_back(Arena *arena, Bytes contents)
{
    Error err;
    Config *config = config_read(arena, "c", contents, NULL, &err);
    if (!config)
        fail_msg("%s", err.message);
    return config;
}

static void every_field_survives_both_forms(void **state)
{
    Config *full = config_new(*state, "full");
    fill(full, full->root);
    Bytes text = config_print(full), binary = config_encode(full);
    assert_true(bytes_equal(config_encode(read_back(*state, text)), binary));
    assert_true(bytes_equal(config_print(read_back(*state, binary)), text));
}

static Config *everything(Arena *arena, const TraceDevice *device)
{
    static const char *apps[] = {"com.example.app"};
    TraceRequest request = {
        .presets = PRESET_CPU | PRESET_FRAMES | PRESET_MEMORY | PRESET_STARTUP,
        .apps = {apps, 1},
        .sample_hz = 100,
        .logcat.enabled = true,
    };
    Error err;
    return trace_request_config(arena, &request, device, NULL, &err);
}

static void presets_use_only_what_each_level_has(void **state)
{
    for (int api = API_ANDROID_9; api <= API_NEWEST; api++) {
        const Config *config = everything(*state, &(TraceDevice){.api = api});
        Error err;
        assert_true(config_check(config, NULL, &err));
        for (const DataSource *source = data_sources; source->name; source++)
            assert_true(api >= source->since || !config_find_source(config, source->name));
    }
}

static void names_android_versions(__attribute__((unused)) void **state)
{
    static const int versions[][2] = {{21, 5}, {22, 5},  {25, 7},  {27, 8},
                                      {28, 9}, {32, 12}, {33, 13}, {36, 16}};
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        assert_int_equal(android_version(versions[i][0]), versions[i][1]);
}

/* Whatever is accepted must print as text that is accepted too. */
static void try_damaged(Arena *parent, Bytes contents)
{
    Arena *arena = arena_new(parent);
    Error err = {0};
    TraceRequest request = {.config_name = "c", .config = contents};
    const Config *config = trace_request_config(arena, &request, &newest, NULL, &err);
    if (config)
        read_back(arena, config_print(config));
    else
        assert_int_not_equal(err.kind, ERROR_NONE);
    arena_free(arena);
}

static void damage_gives_a_config_or_an_error(void **state)
{
    const Config *config = everything(*state, &newest);
    Bytes forms[] = {config_print(config), config_encode(config)};
    uint64_t seed = 1;
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        Bytes whole = forms[form];
        for (size_t size = 0; size < whole.len; size++)
            try_damaged(*state, bytes_take(whole, size));
        uint8_t *copy = arena_alloc(*state, whole.len, 1);
        for (int i = 0; i < MUTATIONS && whole.len; i++) {
            memcpy(copy, whole.ptr, whole.len);
            copy[test_random(&seed) % whole.len] = (uint8_t)test_random(&seed);
            try_damaged(*state, (Bytes){copy, whole.len});
        }
    }
}

TEST_MAIN(TEST(every_field_survives_both_forms), TEST(presets_use_only_what_each_level_has),
          TEST(names_android_versions), TEST(damage_gives_a_config_or_an_error))
