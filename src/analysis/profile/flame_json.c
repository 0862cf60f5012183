/* What the flame graph's page draws. Columns of numbers, since those parse fastest. */
#include "analysis/profile/annotate.h"
#include "analysis/profile/flame.h"
#include "analysis/profile/health.h"
#include "analysis/profile/overlay.h"

enum { FORMAT_VERSION = 1, MOST_ACTIVE_THREADS = 200 };

/* Entry 0 of the page's stacks is the empty one, so each index is one more than the profile's.
 * That also turns PROFILE_ROOT into 0. */
static uint32_t page_stack(uint32_t stack)
{
    return stack + 1;
}

static void write_functions(Arena *scratch, const Profile *profile, JsonWriter *json)
{
    const ProfileFunction *functions = profile->functions.items;
    size_t count = profile->functions.len;
    IntMap libraries = {0};
    json_begin_array(json, "libraries");
    for (size_t i = 0; i < count; i++) {
        if (intmap_find(&libraries, functions[i].library.index))
            continue;
        intmap_put(scratch, &libraries, functions[i].library.index, libraries.len);
        json_put_text(json, NULL, profile_text(profile, functions[i].library));
    }
    json_end_array(json);

    json_begin_object(json, "functions");
    json_begin_array(json, "name");
    for (size_t i = 0; i < count; i++)
        json_put_text(json, NULL, profile_text(profile, functions[i].name));
    json_end_array(json);
    json_begin_array(json, "library");
    for (size_t i = 0; i < count; i++)
        json_put_int(json, NULL, (int64_t)intmap_get(&libraries, functions[i].library.index, 0));
    json_end_array(json);
    json_begin_array(json, "origin");
    for (size_t i = 0; i < count; i++)
        json_put_int(json, NULL, functions[i].owner);
    json_end_array(json);
    json_end_object(json);
}

static void write_stacks(const Profile *profile, JsonWriter *json)
{
    json_begin_object(json, "stacks");
    json_begin_array(json, "parent");
    json_put_int(json, NULL, 0);
    for (size_t i = 0; i < profile->stacks.len; i++)
        json_put_int(json, NULL, page_stack(profile->stacks.items[i].parent));
    json_end_array(json);
    json_begin_array(json, "function");
    json_put_int(json, NULL, -1);
    for (size_t i = 0; i < profile->stacks.len; i++)
        json_put_int(json, NULL, profile->stacks.items[i].function);
    json_end_array(json);
    json_end_object(json);
}

static void write_threads(const Profile *profile, JsonWriter *json)
{
    json_begin_array(json, "threads");
    for (size_t i = 0; i < profile->threads.len; i++) {
        const ProfileThread *thread = &profile->threads.items[i];
        json_begin_object(json, NULL);
        json_put_int(json, "pid", thread->pid);
        json_put_int(json, "tid", thread->tid);
        json_put_text(json, "process", profile_text(profile, thread->process));
        json_put_text(json, "name", profile_text(profile, thread->name));
        json_end_object(json);
    }
    json_end_array(json);
}

typedef enum { FIELD_STACK, FIELD_THREAD, FIELD_WEIGHT, FIELD_SAMPLES, FIELD_DUMP } Field;

static void write_field(const ProfileMeasure *measure, Field field, JsonWriter *json,
                        const char *key)
{
    json_begin_array(json, key);
    for (size_t dump = 0; dump < MAX_OF(measure->dumps.len, 1); dump++) {
        const ProfileEntries *entries =
            measure->dumps.len ? &measure->dumps.items[dump].entries : &measure->entries;
        for (size_t i = 0; i < entries->len; i++) {
            const ProfileEntry *entry = &entries->items[i];
            const int64_t values[] = {page_stack(entry->stack), entry->thread, entry->weight,
                                      entry->samples, (int64_t)dump};
            json_put_int(json, NULL, values[field]);
        }
    }
    json_end_array(json);
}

typedef struct {
    uint32_t thread;
    double weight;
} ActiveThread;

static int compare_active(const void *left, const void *right)
{
    const ActiveThread *a = left;
    const ActiveThread *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->thread, b->thread);
}

/* A thread cannot take more time than a step has. What a sample has beyond that goes to the steps
 * that follow, which spreads a long wait and evens out the beat of samples against steps. */
static void write_steps(const double *steps, double most_a_step, JsonWriter *json)
{
    const double largest = 0x1p62;
    double carried = 0;
    json_begin_array(json, "weights");
    for (size_t step = 0; step < PROFILE_ACTIVITY_STEPS; step++) {
        carried += steps[step];
        double weight = MAX_OF(0, MIN_OF(carried, most_a_step > 0 ? most_a_step : largest));
        json_put_int(json, NULL, (int64_t)weight);
        carried -= weight;
    }
    json_end_array(json);
}

static void write_activity(Arena *scratch, const Profile *profile, const ProfileMeasure *measure,
                           JsonWriter *json)
{
    size_t count = profile->threads.len;
    ActiveThread *threads = ARENA_ARRAY(scratch, ActiveThread, count);
    for (uint32_t i = 0; i < count; i++)
        threads[i].thread = i;
    const ProfileActivity *activity = measure->activity.items;
    for (size_t i = 0; i < measure->activity.len; i++)
        threads[activity[i].thread].weight += (double)activity[i].weight;
    qsort(threads, count, sizeof *threads, compare_active);

    double **steps = ARENA_ARRAY(scratch, double *, profile->threads.len);
    count = MIN_OF(count, (size_t)MOST_ACTIVE_THREADS);
    for (size_t i = 0; i < count; i++)
        steps[threads[i].thread] = ARENA_ARRAY(scratch, double, PROFILE_ACTIVITY_STEPS);
    for (size_t i = 0; i < measure->activity.len; i++) {
        if (steps[activity[i].thread])
            steps[activity[i].thread][activity[i].step] += (double)activity[i].weight;
    }

    int64_t duration = wrapping_sub(profile->span.end, profile->span.start);
    bool spread = measure->unit == UNIT_NS;
    json_begin_object(json, "activity");
    json_put_int(json, "duration", duration);
    json_begin_array(json, "threads");
    for (size_t i = 0; i < count && threads[i].weight > 0; i++) {
        json_begin_object(json, NULL);
        json_put_int(json, "thread", threads[i].thread);
        write_steps(steps[threads[i].thread],
                    spread ? (double)duration / PROFILE_ACTIVITY_STEPS : 0, json);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_strings(StringList strings, JsonWriter *json, const char *key)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < strings.len; i++)
        json_put_string(json, NULL, strings.items[i]);
    json_end_array(json);
}

static void write_health(Arena *scratch, const Profile *profile, const ProfileMeasure *measure,
                         JsonWriter *json)
{
    ProfileHealth health = health_check(scratch, profile, measure);
    StringList notes = {0};
    health_describe(scratch, measure, &health, &notes);
    write_strings(notes, json, "notes");
    json_begin_array(json, "false_roots");
    for (size_t i = 0; i < profile->stacks.len; i++) {
        if (health.false_roots[i])
            json_put_int(json, NULL, profile->stacks.items[i].function);
    }
    json_end_array(json);
}

static void write_measure(Arena *scratch, const Profile *profile, const ProfileMeasure *measure,
                          const ProfileMeasure *baseline, JsonWriter *json)
{
    json_begin_object(json, NULL);
    json_put_text(json, "name", profile_text(profile, measure->name));
    json_put_string(json, "label", profile_label(profile, measure));
    json_put_string(json, "unit",
                    units_name(measure->unit == UNIT_NONE ? UNIT_COUNT : measure->unit));
    write_health(scratch, profile, measure, json);

    json_begin_object(json, "rows");
    write_field(measure, FIELD_STACK, json, "stack");
    write_field(measure, FIELD_THREAD, json, "thread");
    write_field(measure, FIELD_WEIGHT, json, "weight");
    if (measure->is_sampled)
        write_field(measure, FIELD_SAMPLES, json, "samples");
    if (measure->dumps.len > 0)
        write_field(measure, FIELD_DUMP, json, "dump");
    if (baseline)
        write_field(baseline, FIELD_WEIGHT, json, "baseline");
    json_end_object(json);

    if (measure->activity.len > 0)
        write_activity(scratch, profile, measure, json);
    if (measure->dumps.len > 0) {
        json_put_bool(json, "cumulative", measure->dumps_are_changes);
        json_begin_array(json, "dumps");
        for (size_t i = 0; i < measure->dumps.len; i++)
            json_put_text(json, NULL, profile_text(profile, measure->dumps.items[i].label));
        json_end_array(json);
    }
    json_end_object(json);
}

void flame_write_json(Arena *arena, const Flame *flame, JsonWriter *json, const char *key)
{
    Arena *scratch = arena_new(arena);
    const Profile *profile = flame->profile;
    const ProfileMeasure *first = flame_measure(flame);
    json_begin_object(json, key);
    json_put_int(json, "version", FORMAT_VERSION);
    json_put_string(json, "title", flame->title ? flame->title : "");
    write_strings(flame->notes, json, "notes");
    json_put_text(json, "measure", profile_text(profile, first ? first->name : NO_STR));
    if (flame->baseline) {
        double scale = flame->baseline_scale > 0 ? flame->baseline_scale : 1;
        profile = overlay_profiles(scratch, profile, flame->baseline, scale);
    }
    write_functions(scratch, profile, json);
    write_stacks(profile, json);
    write_threads(profile, json);
    json_begin_array(json, "measures");
    for (size_t i = 0; i < profile->measures.len; i += flame->baseline ? 2 : 1) {
        const ProfileMeasure *measure = &profile->measures.items[i];
        if (measure->entries.len > 0 || measure->dumps.len > 0)
            write_measure(scratch, profile, measure, flame->baseline ? measure + 1 : NULL, json);
    }
    json_end_array(json);
    if (flame->annotations)
        annotations_write_json(flame->annotations, json, "annotations");
    json_end_object(json);
    arena_free(scratch);
}
