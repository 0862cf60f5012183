/* The keys and values that a recorder attached to the trace. */
#include "codec/perfetto/packet_fields.h"
#include "import/perfetto/module.h"
#include "model/attributes.h"

static void read_attributes(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    (void)packet, (void)field;
    const TraceContext *trace = state;
    attributes_read(trace->model, contents);
}

const PacketModule attributes_module = {.fields = {PACKET_ATTRIBUTES}, .read = read_attributes};
