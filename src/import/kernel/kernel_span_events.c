/* Events that simply begin or end a slice: interrupts, work queues, reclaim, signals and more. */
#include "base/out.h"
#include "import/kernel/kernel_event.h"

enum { MAX_SPAN_ARGS = 3 };

typedef enum { SPAN_BEGIN, SPAN_END, SPAN_INSTANT } SpanAction;

/* How a field's value is shown. */
typedef enum {
    SHOW_SIGNED,
    SHOW_UNSIGNED,
    SHOW_HEX,
    SHOW_TEXT,
    SHOW_SYMBOL,
    SHOW_SOFTIRQ,
    SHOW_IRQ_RESULT,
    SHOW_CPU, /* The event's own CPU, whatever the field. */
} Show;

typedef struct {
    const char *text; /* An arg's key, or a name, in which "%s" is where the field goes. */
    uint8_t field;
    Show show;
} Part;

typedef struct {
    FtraceId id;
    SpanAction action;
    const char *category;
    Part name;
    Part args[MAX_SPAN_ARGS];
    const TrackKind *track; /* NULL for the thread's own. */
    /* The field with the track's thread, CPU or number. Zero means the event's own. */
    uint8_t owner;
    uint8_t unless; /* The event is ignored if this field is not zero. */
} SpanRule;

/* A rule with its constant strings interned. */
typedef struct {
    Out *text;
    StrId category, name, keys[MAX_SPAN_ARGS];
} SpanWords;

static const TrackKind irqs = {"cpu_irq", "Irq Cpu %o", TRACK_OF_CPU};
static const TrackKind softirqs = {"cpu_softirq", "SoftIrq Cpu %o", TRACK_OF_CPU};
static const TrackKind timers = {"cpu_hrtimer", "Hrtimer Cpu %o", TRACK_OF_CPU};
static const TrackKind hotplug = {"cpu_hotplug", "CPU Hotplug %o", TRACK_OF_CPU};
static const TrackKind thread_calls = {"thread_funcgraph", "Funcgraph", TRACK_OF_THREAD};
static const TrackKind idle_calls = {"cpu_funcgraph", "swapper%o -funcgraph", TRACK_OF_CPU};
static const TrackKind vblanks = {"drm_vblank", "vblank-%n", .number_key = "drm_crtc"};
static const TrackKind block_io = {"block_io", .number_key = "block_device"};

// clang-format off
static const SpanRule span_rules[] = {
    {FTRACE_IRQ_HANDLER_ENTRY, SPAN_BEGIN, "irq", {"IRQ (%s)", 2, SHOW_TEXT}, .track = &irqs},
    {FTRACE_IRQ_HANDLER_EXIT, SPAN_END, "irq", .args = {{"ret", 2, SHOW_IRQ_RESULT}}, &irqs},
    {FTRACE_LOCAL_TIMER_ENTRY, SPAN_BEGIN, "irq", {"IRQ (LocalTimer)"}, .track = &irqs},
    {FTRACE_LOCAL_TIMER_EXIT, SPAN_END, "irq", .track = &irqs},
    {FTRACE_SOFTIRQ_ENTRY, SPAN_BEGIN, "irq", {"%s", 1, SHOW_SOFTIRQ}, .track = &softirqs},
    {FTRACE_SOFTIRQ_EXIT, SPAN_END, "irq", .args = {{"vec", 1}}, &softirqs},
    {FTRACE_HRTIMER_EXPIRE_ENTRY, SPAN_BEGIN, "hrtimer", {"%s", 3, SHOW_SYMBOL}, .track = &timers},
    {FTRACE_HRTIMER_EXPIRE_EXIT, SPAN_END, "hrtimer", .track = &timers},
    {FTRACE_WORKQUEUE_EXECUTE_START, SPAN_BEGIN, "workqueue", {"%s", 2, SHOW_SYMBOL},
     {{"cpu", .show = SHOW_CPU}}},
    {FTRACE_WORKQUEUE_EXECUTE_END, SPAN_END, "workqueue"},
    {FTRACE_FUNCGRAPH_ENTRY, SPAN_BEGIN, NULL, {"%s", 2, SHOW_SYMBOL}, .track = &thread_calls},
    {FTRACE_FUNCGRAPH_EXIT, SPAN_END, NULL, {"%s", 3, SHOW_SYMBOL}, .track = &thread_calls},
    {FTRACE_SCM_CALL_START, SPAN_BEGIN, NULL, {"scm id=%s", 2, SHOW_HEX}},
    {FTRACE_SCM_CALL_END, SPAN_END},

    {FTRACE_MM_VMSCAN_DIRECT_RECLAIM_BEGIN, SPAN_BEGIN, NULL, {"mm_vmscan_direct_reclaim"},
     {{"direct_reclaim_order", 1}, {"direct_reclaim_may_writepage", 2},
      {"direct_reclaim_gfp_flags", 3, SHOW_UNSIGNED}}},
    {FTRACE_MM_VMSCAN_DIRECT_RECLAIM_END, SPAN_END,
     .args = {{"direct_reclaim_nr_reclaimed", 1, SHOW_UNSIGNED}}},
    {FTRACE_MM_VMSCAN_MEMCG_RECLAIM_BEGIN, SPAN_BEGIN, NULL, {"mm_vmscan_memcg_reclaim"},
     {{"memcg_reclaim_order", 1}, {"memcg_reclaim_may_writepage", 2},
      {"memcg_reclaim_gfp_flags", 3, SHOW_UNSIGNED}}},
    {FTRACE_MM_VMSCAN_MEMCG_RECLAIM_END, SPAN_END,
     .args = {{"memcg_reclaim_nr_reclaimed", 1, SHOW_UNSIGNED}}},
    {FTRACE_MM_SHRINK_SLAB_START, SPAN_BEGIN, NULL, {"mm_vmscan_shrink_slab"},
     {{"shrink_name", 8, SHOW_SYMBOL}, {"total_scan", 9, SHOW_UNSIGNED}, {"priority", 11}}},
    {FTRACE_MM_SHRINK_SLAB_END, SPAN_END, .args = {{"freed", 2}}},
    {FTRACE_PIXEL_MM_KSWAPD_WAKE, SPAN_BEGIN, NULL, {"kswapd_efficiency"}},
    {FTRACE_PIXEL_MM_KSWAPD_DONE, SPAN_END, NULL, {"kswapd_efficiency"},
     {{"pages scanned", 1, SHOW_UNSIGNED}, {"pages reclaimed", 2, SHOW_UNSIGNED},
      {"pages allocated", 3, SHOW_UNSIGNED}}},
    {FTRACE_MARK_VICTIM, SPAN_INSTANT, NULL, {"mem.oom_kill"}, .owner = 1},

    {FTRACE_SIGNAL_GENERATE, SPAN_INSTANT, NULL, {"signal_generate"}, {{"signal.sig", 6}},
     .owner = 4},
    {FTRACE_SIGNAL_DELIVER, SPAN_INSTANT, NULL, {"signal_deliver"}, {{"signal.sig", 3}}},

    {FTRACE_DMA_FENCE_WAIT_START, SPAN_BEGIN, NULL, {"dma_fence_wait"},
     {{"fence context", 1, SHOW_UNSIGNED}, {"fence seqno", 3, SHOW_UNSIGNED}}},
    {FTRACE_DMA_FENCE_WAIT_END, SPAN_END},
    {FTRACE_DRM_VBLANK_EVENT, SPAN_INSTANT, NULL, {"signal"},
     {{"vblank seqno", 3, SHOW_UNSIGNED}}, &vblanks, 1},
    {FTRACE_DRM_VBLANK_EVENT_DELIVERED, SPAN_INSTANT, NULL, {"deliver"},
     {{"vblank seqno", 3, SHOW_UNSIGNED}}, &vblanks, 1},

    {FTRACE_BLOCK_IO_START, SPAN_BEGIN, NULL, {"block_io"}, {{"sector", 2, SHOW_UNSIGNED}},
     &block_io, 1},
    {FTRACE_BLOCK_IO_DONE, SPAN_END, NULL, {"block_io"}, {{"sector", 2, SHOW_UNSIGNED}},
     &block_io, 1},

    /* One result ends a whole transfer of several messages. */
    {FTRACE_I2C_READ, SPAN_BEGIN, NULL, {"i2c-%s", 1}, .unless = 2},
    {FTRACE_I2C_WRITE, SPAN_BEGIN, NULL, {"i2c-%s", 1}, .unless = 2},
    {FTRACE_I2C_RESULT, SPAN_END, NULL, {"i2c-%s", 1}},

    {FTRACE_CPUHP_ENTER, SPAN_BEGIN, "cpu", {"cpuhp(%s)", 3},
     {{"action_cpu", .show = SHOW_CPU}, {"cpuhp_idx", 3}}, &hotplug, 1},
    {FTRACE_CPUHP_MULTI_ENTER, SPAN_BEGIN, "cpu", {"cpuhp(%s)", 3},
     {{"action_cpu", .show = SHOW_CPU}, {"cpuhp_idx", 3}}, &hotplug, 1},
    {FTRACE_CPUHP_EXIT, SPAN_END, .track = &hotplug, 1},
};
// clang-format on

static void write_field(Out *out, const KernelEvent *event, const Part *part)
{
    static const char *const softirq_names[] = {
        "HI",           "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
        "BLOCK_IOPOLL", "TASKLET", "SCHED",  "HRTIMER", "RCU",
    };
    uint64_t value = event_uint(event, part->field);
    StrId symbol = part->show == SHOW_SYMBOL ? event_symbol(event, part->field) : NO_STR;
    if (symbol.index)
        out_bytes(out, model_text(event->model, symbol));
    else if (part->show == SHOW_TEXT)
        out_bytes(out, message_bytes(&event->fields, part->field));
    else if (part->show == SHOW_HEX || part->show == SHOW_SYMBOL)
        out_printf(out, "%#llx", (unsigned long long)value);
    else if (part->show == SHOW_SOFTIRQ && value < COUNT_OF(softirq_names))
        out_text(out, softirq_names[value]);
    else if (part->show == SHOW_IRQ_RESULT)
        out_text(out, value == 1 ? "handled" : "unhandled");
    else
        out_int(out, (int64_t)value);
}

static StrId text_of(const KernelEvent *event, const char *pattern, const Part *part)
{
    Out *out = ((const SpanWords *)event->state)->text;
    const char *slot = strchr(pattern, '%');
    out->len = 0;
    out_write(out, pattern, (size_t)(slot - pattern));
    write_field(out, event, part);
    out_text(out, slot + strlen("%s"));
    return model_intern(event->model, out_contents(out));
}

static Arg arg_of(const KernelEvent *event, StrId key, const Part *part)
{
    switch (part->show) {
    case SHOW_SIGNED:
        return arg_int(key, event_int(event, part->field));
    case SHOW_UNSIGNED:
        return arg_unsigned(key, event_uint(event, part->field));
    case SHOW_CPU:
        return arg_int(key, event->cpu);
    default:
        return arg_text(key, text_of(event, "%s", part));
    }
}

static bool is_known(const KernelEvent *event, const Part *part)
{
    return !event->is_from_text || part->show == SHOW_CPU ||
           message_has(&event->fields, part->field);
}

static RowId track_of(const KernelEvent *event, const SpanRule *rule)
{
    Tracks *tracks = event->trackers->tracks;
    if (!rule->track)
        return tracks_of_thread(tracks,
                                rule->owner ? event_thread(event, rule->owner) : event->utid);
    /* Every CPU has its own idle thread, but they share a row. */
    if (rule->track == &thread_calls && event->utid == IDLE_UTID)
        return tracks_get(tracks, (TrackKey){&idle_calls, event->cpu});
    TrackKey key = {rule->track};
    if (rule->track->scope == TRACK_OF_THREAD)
        key.owner = event->utid;
    else if (rule->track->scope == TRACK_OF_CPU)
        key.owner = rule->owner ? event_u32(event, rule->owner) : event->cpu;
    else
        key.number = event_int(event, rule->owner);
    return tracks_get(tracks, key);
}

static void apply(Slices *slices, const SliceEvent *slice, SpanAction action)
{
    if (action == SPAN_BEGIN)
        slices_begin(slices, slice);
    else if (action == SPAN_END)
        slices_end(slices, slice);
    else
        slices_complete(slices, slice, 0);
}

static void on_span(const KernelEvent *event)
{
    const SpanRule *rule = event->rule;
    const SpanWords *words = event->state;
    if (rule->unless && event_uint(event, rule->unless))
        return;
    Arg args[MAX_SPAN_ARGS];
    SliceEvent slice = {event->ts, track_of(event, rule), words->name, words->category, args};
    if (rule->name.field)
        slice.name = text_of(event, rule->name.text, &rule->name);
    for (size_t i = 0; i < MAX_SPAN_ARGS && rule->args[i].text; i++)
        if (is_known(event, &rule->args[i]))
            args[slice.arg_count++] = arg_of(event, words->keys[i], &rule->args[i]);
    apply(event->trackers->slices, &slice, rule->action);
}

static void on_kprobe(const KernelEvent *event)
{
    enum { NAME = 1, TYPE = 2 };
    static const SpanAction actions[] = {SPAN_BEGIN, SPAN_END, SPAN_INSTANT};
    uint64_t index = event_uint(event, TYPE) - 1;
    SliceEvent slice = {event->ts, tracks_of_thread(event->trackers->tracks, event->utid),
                        event_text(event, NAME)};
    if (index < COUNT_OF(actions))
        apply(event->trackers->slices, &slice, actions[index]);
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    Model *model = trackers->model;
    Out *text = out_to_memory(trackers->arena);
    for (const SpanRule *rule = span_rules; rule < span_rules + COUNT_OF(span_rules); rule++) {
        SpanWords *words = ARENA_NEW(trackers->arena, SpanWords);
        words->text = text;
        words->category = model_intern_cstring(model, rule->category);
        words->name = model_intern_cstring(model, rule->name.field ? NULL : rule->name.text);
        for (size_t i = 0; i < MAX_SPAN_ARGS; i++)
            words->keys[i] = model_intern_cstring(model, rule->args[i].text);
        routes[rule->id] = (KernelRoute){on_span, words, rule};
    }
    routes[FTRACE_KPROBE_EVENT].handle = on_kprobe;
}

const KernelGroup kernel_span_events = {start};
