#include "record/request/review.h"

#include "analysis/trace/evidence.h"
#include "analysis/trace/recorder_setup.h"
#include "model/notes.h"
#include "model/schema_profile.h"
#include "model/schema_trace.h"

#define SEE_THE_LOG "Look for the cause in `adb logcat -s perfetto`."

/* The likely cause on Android, where the trace itself names none. */
static const char *const usual_causes[EVIDENCE_COUNT] = {
    [EVIDENCE_SCHEDULING] = "another program probably holds the kernel's tracing\n"
                            "End System Tracing on the device, or run `adb shell atrace "
                            "--async_stop`.",
    [EVIDENCE_WAKEUPS] = "this build of Android does not allow their events",
    [EVIDENCE_BLOCKED_REASONS] = "the device's kernel probably lacks sched_blocked_reason",
    [EVIDENCE_FREQUENCY] = "they did not change, or this is an emulator",
    [EVIDENCE_PROCESS_NAMES] = "Perfetto could not read them\n" SEE_THE_LOG,
    [EVIDENCE_SLICES] = "nothing was drawn, or atrace failed\n"
                        "Keep the screen on and use the app. If you did, look for atrace's error "
                        "in `adb logcat -s perfetto`.",
    [EVIDENCE_FRAME_TIMELINE] = "nothing was drawn\nKeep the screen on and use the app.",
    [EVIDENCE_BINDER] = "no call was made, or the device's binder driver does not report them",
    [EVIDENCE_MEMORY] = "Perfetto polls them only from Android 10",
    [EVIDENCE_SAMPLES] = "the app was idle, or is neither debuggable nor profileable",
    [EVIDENCE_ENERGY] = "the device has no meters that Perfetto can read",
};

typedef struct {
    Arena *arena;
    const RecordRequest *request;
    const Model *model;
    Monitor *monitor;
    bool on_host;
    bool is_whole;
} Review;

static void warn_of(Review *review, const char *what, const char *cause)
{
    review->is_whole = false;
    monitor_warn(review->monitor, "%s are missing: %s", what, cause);
}

static const char *refusal_of(const Review *review, Bytes event)
{
    EventRefusal refusal = recorder_setup_refusal(review->model, event);
    if (refusal == EVENT_NOT_REFUSED)
        return NULL;
    return arena_printf(review->arena,
                        refusal == EVENT_UNKNOWN
                            ? "the device's kernel lacks %.*s, or this build of Android hides it"
                            : "this build of Android does not allow %.*s",
                        BYTES_ARG(event));
}

static const char *cause_of(const Review *review, EvidenceKind kind)
{
    Bytes word = evidence_key_word(kind);
    if (review->on_host)
        return kind == EVIDENCE_FREQUENCY
                   ? "they did not change, or this is a virtual machine"
                   : "the recording was too short, or this machine's kernel does not give them";
    Bytes atrace_errors = recorder_setup_atrace_errors(review->model);
    if (word.len && !bytes_contains(word, "/") && atrace_errors.len)
        return arena_printf(review->arena, "atrace said: %.*s", BYTES_ARG(atrace_errors));
    const char *refusal = word.len ? refusal_of(review, word) : NULL;
    return refusal ? refusal : usual_causes[kind];
}

/* This machine's traces do not hold their config, and none says whether memory was polled. */
static bool was_asked(const Review *review, const Evidence *evidence, EvidenceKind kind)
{
    const EvidenceSpec *spec = &evidence_specs[kind];
    unsigned presets = trace_request_presets(&review->request->trace);
    return evidence->was_asked[kind] || (presets & spec->purposes && !spec->needs_android);
}

static void review_evidence(Review *review)
{
    Evidence evidence = evidence_find(review->model);
    bool lacks_kernel_events =
        was_asked(review, &evidence, EVIDENCE_SCHEDULING) && !evidence.has[EVIDENCE_SCHEDULING];
    if (lacks_kernel_events)
        warn_of(review, "the kernel's events", cause_of(review, EVIDENCE_SCHEDULING));
    for (EvidenceKind kind = 0; kind < EVIDENCE_COUNT; kind++) {
        const EvidenceSpec *spec = &evidence_specs[kind];
        if (evidence.has[kind] || !was_asked(review, &evidence, kind) || spec->is_occasional ||
            (lacks_kernel_events && spec->words))
            continue;
        /* Many a healthy machine has none to give. */
        if (kind == EVIDENCE_FREQUENCY)
            monitor_info(review->monitor, "%s are missing: %s.", spec->title,
                         cause_of(review, kind));
        else
            warn_of(review, spec->title, cause_of(review, kind));
    }
}

static void review_event(Review *review, Bytes event)
{
    const char *refusal = refusal_of(review, event);
    if (refusal)
        warn_of(review, "some events", refusal);
}

/* Only the events that the user named: a preset asks for more than most kernels have. */
static void review_named_events(Review *review)
{
    const TraceRequest *trace = &review->request->trace;
    for (size_t i = 0; i < trace->categories.len; i++)
        if (strchr(trace->categories.items[i], '/'))
            review_event(review, bytes_of(trace->categories.items[i]));
    Error ignored;
    const Config *config = trace->config_name ? config_read(review->arena, trace->config_name,
                                                            trace->config, NULL, &ignored)
                                              : NULL;
    const ConfigNode *source = config ? config_find_source(config, SOURCE_FTRACE) : NULL;
    CONFIG_EACH(event, config_find(source, "ftrace_config"), "ftrace_events")
    {
        review_event(review, event->text);
    }
}

bool record_needs_review(const RecordRequest *request, const RecordResult *result)
{
    return request->kind == RECORD_TRACE || result->instruments.has_samples;
}

bool record_review(Arena *arena, const RecordRequest *request, const RecordResult *result,
                   const Model *model, Monitor *monitor)
{
    Review review = {.arena = arena,
                     .request = request,
                     .model = model,
                     .monitor = monitor,
                     .on_host = result->platform == PLATFORM_HOST,
                     .is_whole = true};
    if (result->instruments.has_samples && perf_sample_row_count(model) == 0)
        warn_of(&review, "the samples", "the target was idle\nUse the app while it is recorded.");
    if (request->kind != RECORD_TRACE)
        return review.is_whole;
    review_evidence(&review);
    review_named_events(&review);
    if (recorder_setup_has_source(model, SOURCE_LOGCAT) && android_logs_row_count(model) == 0)
        warn_of(&review, "logcat's messages",
                "none passed the filters, or this is a production build, which may leave them out");
    return review.is_whole;
}
