#include "import/perfetto/writer_losses.h"

#include "model/stats.h"

static const Stat stat_gaps = {"traced_buf_sequence_packet_loss", SEVERITY_DATA_LOSS,
                               "gaps in what a data source wrote", true};

/* These only say more of losses that are counted already, so the summary leaves them out. */
static const Stat stat_unread = {"traced_buf_incremental_sequences_dropped", SEVERITY_INFO,
                                 "data sources whose packets all depend on ones that were lost"};

#define CAUSE(name, description)                                                                   \
    {                                                                                              \
        "traced_buf_data_loss_" name, SEVERITY_INFO, "gaps " description, true                     \
    }

/* By their bit, from the second on. */
static const Stat cause_stats[] = {
    CAUSE("read_gap", "where chunks were missing when the buffer was read"),
    CAUSE("chunk_corrupted", "from a malformed chunk"),
    CAUSE("orphan_continuation", "from the end of a packet without its start"),
    CAUSE("reassembly_gap", "from a packet without its middle"),
    CAUSE("reassembly_broken_chain", "from a packet whose next chunk did not continue it"),
    CAUSE("overwrite", "from the ring buffer wrapping"),
    CAUSE("writer_abort", "where a writer gave up on a packet"),
    CAUSE("smb_full", "because a producer's shared memory was full"),
};

typedef struct {
    int64_t buffer, gaps, causes[COUNT_OF(cause_stats)];
    bool has_started, has_skips;
} Writer;

struct WriterLosses {
    Arena *arena;
    IntMap index_of_id;
    VEC(Writer) writers;
};

WriterLosses *writer_losses_new(Arena *arena)
{
    WriterLosses *losses = ARENA_NEW(arena, WriterLosses);
    losses->arena = arena;
    return losses;
}

static Writer *writer_of(WriterLosses *losses, uint32_t id)
{
    bool added;
    uint64_t *index = intmap_slot(losses->arena, &losses->index_of_id, id, &added);
    if (added) {
        *index = losses->writers.len;
        VEC_PUSH(losses->arena, &losses->writers, (Writer){.buffer = STAT_NO_INDEX});
    }
    return &losses->writers.items[*index];
}

void writer_losses_add_gap(WriterLosses *losses, uint32_t writer, uint64_t causes)
{
    Writer *counts = writer_of(losses, writer);
    counts->gaps++;
    for (size_t i = 0; i < COUNT_OF(cause_stats); i++)
        counts->causes[i] += (int64_t)(causes >> (i + 1) & 1);
}

void writer_losses_add_start(WriterLosses *losses, uint32_t writer)
{
    writer_of(losses, writer)->has_started = true;
}

void writer_losses_add_skip(WriterLosses *losses, uint32_t writer)
{
    writer_of(losses, writer)->has_skips = true;
}

void writer_losses_place(WriterLosses *losses, uint32_t writer, uint32_t buffer)
{
    writer_of(losses, writer)->buffer = buffer;
}

void writer_losses_finish(const WriterLosses *losses, Model *model)
{
    for (size_t at = 0; at < losses->writers.len; at++) {
        const Writer *writer = &losses->writers.items[at];
        bool is_unread = writer->has_skips && !writer->has_started;
        if (writer->gaps || writer->buffer != STAT_NO_INDEX)
            stats_add_at(model, &stat_gaps, writer->buffer, writer->gaps);
        if (is_unread || writer->buffer != STAT_NO_INDEX)
            stats_add_at(model, &stat_unread, writer->buffer, is_unread);
        for (size_t i = 0; i < COUNT_OF(cause_stats); i++)
            if (writer->causes[i])
                stats_add_at(model, &cause_stats[i], writer->buffer, writer->causes[i]);
    }
}
