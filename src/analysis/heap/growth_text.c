/* The sentences of growth.h. */
#include "analysis/heap/dumps.h"
#include "analysis/heap/growth.h"
#include "base/out.h"
#include "base/units.h"
#include "model/notes.h"

/* A gap between requested and resident bytes is worth a sentence from this size and ratio on. */
enum { WIDE_GAP_BYTES = 8 * 1024 * 1024, WIDE_GAP_FACTOR = 2 };

static UnitText size(double bytes)
{
    return units_format(UNIT_BYTES, bytes);
}

static UnitText time_between(int64_t start, int64_t end)
{
    return units_format(UNIT_NS, (double)wrapping_sub(end, start));
}

static void write_shape(Out *out, const Model *model, const GrowthPool *pool)
{
    const GrowthFit *fit = &pool->fit;
    UnitText rate = size(fit->bytes_per_minute);
    switch (fit->kind) {
    case GROWTH_STEADY:
        out_printf(out, "climbs steadily by %s a minute", rate.text);
        break;
    case GROWTH_UNEVEN:
        out_printf(out, "climbs unevenly, by %s a minute overall", rate.text);
        break;
    case GROWTH_GREW:
        out_printf(out, "grew by %s a minute, though two measurements show no shape", rate.text);
        break;
    case GROWTH_STEP:
        out_printf(out, "rose in one step, %s into the recording",
                   time_between(notes_bounds(model).start, fit->step_ts).text);
        break;
    case GROWTH_PLATEAU:
        out_text(out, "rose and then levelled off");
        break;
    case GROWTH_CHURN:
        out_printf(out, "does not grow, but %s passed through it",
                   size((double)pool->allocated_bytes).text);
        break;
    default:
        out_text(out, fit->kind == GROWTH_SHRINKING ? "shrinks" : "does not grow");
    }
}

const char *growth_describe(Arena *arena, const Model *model, const GrowthPool *pool)
{
    const GrowthFit *fit = &pool->fit;
    const char *process = heap_process_label(arena, model, pool->upid);
    bool is_heap = pool->kind < POOL_ANONYMOUS;
    Out *out = out_to_memory(arena);
    out_printf(out, "The %s%s%s%s ", pool->name, pool->kind == POOL_NATIVE_HEAP ? " heap" : "",
               process ? " of " : "", process ? process : "");
    if (is_heap && !pool->reports_frees) {
        out_printf(out, "allocated %s; it does not report what was collected.",
                   size((double)pool->allocated_bytes).text);
    } else if (fit->kind == GROWTH_UNKNOWN) {
        out_printf(out, "holds %s; growth needs several dumps.",
                   size((double)fit->last_bytes).text);
    } else {
        write_shape(out, model, pool);
        out_printf(out, ": from %s to %s in %s", size((double)fit->first_bytes).text,
                   size((double)fit->last_bytes).text,
                   time_between(fit->start_ts, fit->end_ts).text);
        out_printf(out, is_heap ? ", over %zu dumps." : ".",
                   pool->measurements - pool->was_freed_at_end);
        if (pool->was_freed_at_end)
            out_text(out, " Most of it was then freed, as when a program exits.");
    }
    return out_cstring(out);
}

const char *growth_describe_rss(Arena *arena, const GrowthPool *pool)
{
    if (pool->kind != POOL_NATIVE_HEAP || !pool->reports_frees || pool->last_rss_bytes == CELL_NULL)
        return NULL;
    double requested = (double)pool->final_bytes, resident = (double)pool->last_rss_bytes;
    if (requested > resident * WIDE_GAP_FACTOR && requested - resident > WIDE_GAP_BYTES)
        return arena_printf(arena,
                            "%s has %s requested, but the process has only %s resident: most of it "
                            "was never touched, and takes address space rather than memory.",
                            pool->name, size(requested).text, size(resident).text);
    double heap_rise = requested - (double)pool->fit.first_bytes;
    double rise = resident - (double)pool->first_rss_bytes;
    if (rise > heap_rise * WIDE_GAP_FACTOR && rise - MAX_OF(heap_rise, 0) > WIDE_GAP_BYTES)
        return arena_printf(
            arena,
            "RSS rose by %s while %s changed by %s. The rest is another heap, memory "
            "mapped directly, an engine's own pools, stacks or fragmentation.",
            size(rise).text, pool->name, size(heap_rise).text);
    return NULL;
}
