/* What a device lists of itself: its users, feature flags, game settings, interrupts and GPUs. */
#include "import/arg_writer.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

/* Each of these packets has its entries in this field. */
enum { ENTRIES = 1 };

static const Stat stat_failed = {"device_lists_unread", SEVERITY_ERROR,
                                 "lists of users, flags or games that the recorder could not read",
                                 true};

static const Words permissions = {.names = "unspecified read-only read-write"};
static const Words origins = {.names = "unspecified default server local"};
static const Words backends = {.names = "unspecified none aconfigd device_config"};
static const Words flag_types = {.names = "unspecified boolean integer"};

static const NamedField flag_fields[] = {
    {1, "flag_namespace", FORM_TEXT},
    {2, "name", FORM_TEXT},
    {3, "package", FORM_TEXT},
    {4, "container", FORM_TEXT},
    {5, "value", FORM_TEXT},
    {6, "staged_value", FORM_TEXT},
    {7, "permission", FORM_WORD, .words = &permissions},
    {8, "value_picked_from", FORM_WORD, .words = &origins},
    {9, "storage_backend", FORM_WORD, .words = &backends},
    {10, "type", FORM_WORD, .words = &flag_types},
    {0},
};
static const NamedField user_fields[] = {{1, "type", FORM_TEXT}, {2, "id"}, {0}};
static const NamedField interrupt_fields[] = {{1, "irq_id"}, {2, "name", FORM_TEXT}, {0}};
static const NamedField game_fields[] = {{1, "name", FORM_TEXT}, {2, "uid"}, {3, "mode"}, {0}};
static const NamedField mode_fields[] = {
    {1, "mode"}, {2, "use_angle"}, {3, "downscale", FORM_REAL}, {4, "fps", FORM_REAL}, {0}};
static const NamedField gpu_fields[] = {{1, "name", FORM_TEXT},
                                        {2, "vendor", FORM_TEXT},
                                        {3, "model", FORM_TEXT},
                                        {4, "architecture", FORM_TEXT},
                                        {5, "uuid", FORM_HEX},
                                        {7, "pci_bdf", FORM_TEXT},
                                        {0}};

static const struct {
    uint32_t field;
    const char *kind;
    const NamedField *fields;
} lists[] = {
    {PACKET_FLAGS, "flag", flag_fields},
    {PACKET_USERS, "user", user_fields},
    {PACKET_INTERRUPTS, "interrupt", interrupt_fields},
    {PACKET_GAMES, "game", game_fields},
    {PACKET_GPUS, "gpu", gpu_fields},
};

static void *start(TraceContext *trace)
{
    ArgWriter *writer = ARENA_NEW(trace->arena, ArgWriter);
    *writer = arg_writer_new(trace->arena, trace->model);
    return writer;
}

static void add_game_modes(ArgWriter *writer, Bytes game)
{
    enum { MODES = 4, MODE = 1 };
    static const char *const names[] = {"standard", "perf", "battery"};
    Bytes mode;
    for (ProtoReader all = proto_reader(game); message_next_bytes(&all, MODES, &mode);) {
        uint64_t index = proto_find(mode, MODE).value - 1;
        if (index < COUNT_OF(names))
            arg_writer_fields(writer, names[index], mode_fields, mode);
    }
}

static ArgSetId gpu_details(ArgWriter *writer, Bytes gpu)
{
    enum { DETAILS = 6, KEY = 1, VALUE = 2 };
    Message pair;
    for (ProtoReader all = proto_reader(gpu); message_next(&all, DETAILS, &pair);) {
        Arg arg = arg_text(model_intern(writer->model, message_bytes(&pair, KEY)),
                           model_intern(writer->model, message_bytes(&pair, VALUE)));
        VEC_PUSH(writer->arena, &writer->list, arg);
    }
    return arg_writer_take(writer);
}

static void read_list(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    ArgWriter *writer = state;
    size_t list = 0;
    while (lists[list].field != field)
        list++;
    int64_t count = 0;
    ProtoReader reader = proto_reader(contents);
    for (ProtoField entry; proto_next(&reader, &entry);) {
        /* All their other fields report errors. */
        if (entry.number != ENTRIES) {
            if (entry.value || entry.bytes.len)
                stats_add(writer->model, &stat_failed, 1);
            continue;
        }
        ArgSetId details = field == PACKET_GPUS ? gpu_details(writer, entry.bytes) : NO_ROW;
        if (field == PACKET_GPUS) {
            arg_writer_int(writer, "gpu", count);
            arg_writer_int(writer, "ugpu", count++);
        } else if (field == PACKET_GAMES) {
            add_game_modes(writer, entry.bytes);
        }
        arg_writer_fields(writer, NULL, lists[list].fields, entry.bytes);
        arg_writer_list(writer, lists[list].kind, packet->ts, details);
    }
}

const PacketModule listings_module = {
    .fields = {PACKET_FLAGS, PACKET_USERS, PACKET_INTERRUPTS, PACKET_GAMES, PACKET_GPUS},
    .start = start,
    .read = read_list,
};
