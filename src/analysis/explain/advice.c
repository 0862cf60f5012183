#include "analysis/explain/advice.h"

static const char *const by_topic[TOPIC_COUNT] = {
    [TOPIC_COMPOSE] = "Recompose less: keep parameters stable, read changing state late, and give "
                      "lazy lists keys. "
                      "A baseline profile speeds up the first composition.",
    [TOPIC_RECYCLER_VIEW] =
        "Do less when an item is created or bound, update the list with DiffUtil, and let items "
        "be recycled: few view types, and a shared pool for nested lists.",
    [TOPIC_INFLATION] = "Inflate less here: reuse the views, flatten the layout, put hidden parts "
                        "in a ViewStub, or "
                        "use AsyncLayoutInflater.",
    [TOPIC_LAYOUT] =
        "Lay out less: flatten the hierarchy, avoid nested weights, and do not call requestLayout "
        "while animating.",
    [TOPIC_PREFERENCES] =
        "Use apply() and not commit() on SharedPreferences, keep the file small and write it "
        "rarely, or move to DataStore.",
    [TOPIC_DATABASE] = "Run the query on another thread, and check that an index serves it.",
    [TOPIC_DECODING] = "Decode images on another thread, at the size at which they are shown.",
    [TOPIC_UPLOAD] = "Keep bitmaps unchanged from frame to frame, make them no larger than they "
                     "are shown, and call "
                     "prepareToDraw or use hardware bitmaps.",
    [TOPIC_LIBRARIES] =
        "Load native libraries and WebView when they are first needed, or on another thread.",
};

static const char *const by_slowness[SLOWNESS_COUNT] = {
    [SLOW_LITTLE_CORE] = "The scheduler chose a small core. Check the thread's priority and "
                         "affinity, and report its "
                         "work with a performance hint session.",
    [SLOW_RAMP] = "The core's frequency rose too slowly after a rest. Even out the work from frame "
                  "to frame, or "
                  "announce it with a performance hint session.",
    [SLOW_THERMAL] = "The device was throttled for heat. Let it cool and record again. If the app "
                     "itself heats it, "
                     "lower its sustained load.",
    [SLOW_CAPPED] = "Heat, battery saving or a policy limited the core. Let the device cool, turn "
                    "off battery saving "
                    "and record again, with the thermal category to tell them apart.",
};

/* Waiting for a CPU, a server or the collector needs the same remedy wherever it happens. */
static bool depends_on_place(Cause cause, SliceTopic topic)
{
    bool is_storage = topic == TOPIC_PREFERENCES || topic == TOPIC_DATABASE;
    return cause == CAUSE_WORK || cause == CAUSE_UI_WORK || cause == CAUSE_RENDER_WORK ||
           (cause == CAUSE_IO &&
            (is_storage || topic == TOPIC_DECODING || topic == TOPIC_LIBRARIES)) ||
           (cause == CAUSE_LOCK && is_storage);
}

const char *advice_for(const Budget *budget, Cause cause)
{
    int64_t topics[TOPIC_COUNT] = {0}, slownesses[SLOWNESS_COUNT] = {0};
    for (size_t i = 0; i < budget->items.len; i++) {
        const BudgetItem *item = &budget->items.items[i];
        if (item->parent != BUDGET_TOP || item->charge.cause != cause)
            continue;
        topics[item->charge.topic] = wrapping_add(topics[item->charge.topic], item->dur);
        slownesses[item->charge.slowness] =
            wrapping_add(slownesses[item->charge.slowness], item->dur);
    }
    int64_t half = budget->by_cause[cause] / 2;
    for (Slowness slowness = SLOW_NONE + 1; slowness < SLOWNESS_COUNT; slowness++)
        if (slownesses[slowness] > half)
            return by_slowness[slowness];
    for (SliceTopic topic = TOPIC_NONE + 1; topic < TOPIC_COUNT; topic++)
        if (topics[topic] > half && depends_on_place(cause, topic))
            return by_topic[topic];
    return cause_advice(cause);
}
