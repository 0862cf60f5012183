#include "import/perfetto/envelope.h"

bool envelope_open(Bytes packet, Envelope *envelope)
{
    memset(envelope, 0, offsetof(Envelope, data));
    envelope->bytes = packet;
    ProtoReader reader = proto_reader(packet);
    for (ProtoField field; proto_next(&reader, &field);) {
        switch (field.number) {
        case PACKET_TIMESTAMP:
            envelope->timestamp = (int64_t)field.value;
            envelope->has_timestamp = true;
            break;
        case PACKET_SEQUENCE_ID:
            envelope->sequence_id = (uint32_t)field.value;
            break;
        case PACKET_SEQUENCE_FLAGS:
            envelope->flags |= (uint32_t)field.value;
            break;
        case PACKET_STATE_CLEARED:
            envelope->flags |= field.value ? SEQUENCE_STATE_CLEARED : 0;
            break;
        case PACKET_PREVIOUS_DROPPED:
            envelope->follows_loss = field.value != 0;
            break;
        case PACKET_CLOCK_ID:
            envelope->clock = (uint32_t)field.value;
            break;
        case PACKET_TRUSTED_PID:
            envelope->trusted_pid = (int32_t)field.value;
            break;
        case PACKET_MACHINE_ID:
            envelope->machine = (uint32_t)field.value;
            break;
        case PACKET_INTERNED_DATA:
            envelope->interned = field.bytes;
            break;
        case PACKET_DEFAULTS:
            envelope->defaults = field.bytes;
            envelope->has_defaults = true;
            break;
        case PACKET_FIRST_ON_SEQUENCE:
            envelope->is_first = field.value != 0;
            break;
        case PACKET_TRUSTED_UID:
        case PACKET_SYNC_MARKER:
            break;
        default:
            if (envelope->data_count < ENVELOPE_MAX_DATA_FIELDS)
                envelope->data[envelope->data_count++] = field;
        }
    }
    return !reader.failed;
}
