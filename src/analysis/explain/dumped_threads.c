/* Follows a thread dump's main thread to whatever it waits for, and finds deadlocks. */
#include "analysis/explain/explainer.h"
#include "analysis/facts/identity.h"
#include "analysis/profile/owner.h"
#include "analysis/reports/thread_waits.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"

enum { MOST_FRAMES_SHOWN = 4, MOST_STEPS_SHOWN = 16 };

typedef struct {
    Explainer *explainer;
    Arena *arena;
    const Model *model;
    const ThreadWait *waits;
    uint32_t *walk_of; /* By row: which walk reached it first, from 1. */
    uint32_t walks;
} Search;

typedef struct {
    Cause cause;
    const char *doing, *advice;
} Activity;

static bool is_java(const Model *model, RowId callsite)
{
    RowId frame = stack_profile_callsite_frame_id(model, callsite);
    return stack_profile_mapping_kind(model, stack_profile_frame_mapping(model, frame)) ==
           MAPPING_DEX;
}

/* The innermost Java frame, or else the innermost of all. */
static RowId top_of(const Model *model, RowId leaf)
{
    for (RowId at = leaf; at != NO_ROW; at = stack_profile_callsite_parent_id(model, at))
        if (is_java(model, at))
            return at;
    return leaf;
}

static Activity activity_of(const Search *search, RowId row)
{
    static const struct {
        const char *method;
        Activity activity;
    } known[] = {
        {"android.os.MessageQueue.nativePollOnce",
         {CAUSE_UNEXPLAINED, "is idle",
          "The dump came too late, or the system was the slow one. Do not blame this stack; "
          "`sonde record` shows the seconds before an ANR."}},
        {"java.lang.Thread.sleep", {CAUSE_SLEEP, "sleeps"}},
        {"sun.misc.Unsafe.park", {CAUSE_LOCK, "waits for another thread"}},
        {"jdk.internal.misc.Unsafe.park", {CAUSE_LOCK, "waits for another thread"}},
        {"android.graphics.HardwareRenderer.n", {CAUSE_RENDER_WORK, "waits for the RenderThread"}},
        {"android.view.ThreadedRenderer.n", {CAUSE_RENDER_WORK, "waits for the RenderThread"}},
        {"android.database.sqlite.", {CAUSE_IO, "uses a database"}},
        {"java.io.File", {CAUSE_IO, "uses a file"}},
        {"java.io.UnixFileSystem.", {CAUSE_IO, "uses a file"}},
        {"libcore.io.", {CAUSE_IO, "uses a file or socket"}},
        {"java.net.", {CAUSE_IO, "uses the network"}},
    };
    const Model *model = search->model;
    DumpedThreadRow thread = dumped_thread_row(model, row);
    if (thread.waits_for == WAITS_FOR_LOCK)
        return (Activity){.cause = CAUSE_LOCK, .doing = "waits for a lock"};
    if (thread.waits_for == WAITS_FOR_BINDER)
        return (Activity){.cause = CAUSE_BINDER, .doing = "waits for a binder call"};
    Bytes state = model_text(model, thread.state);
    if (bytes_contains(state, "Gc"))
        return (Activity){.cause = CAUSE_GC, .doing = "waits for garbage collection"};
    RowId top = top_of(model, thread.callsite_id);
    for (size_t at = 0; top != NO_ROW && at < COUNT_OF(known); at++)
        if (bytes_starts_with(thread_waits_frame_name(model, top), known[at].method))
            return known[at].activity;
    if (thread.waits_for == WAITS_FOR_NOTIFY)
        return (Activity){.cause = CAUSE_LOCK, .doing = "waits for another thread"};
    if (bytes_is_ignoring_case(state, "Runnable"))
        return (Activity){.cause = CAUSE_WORK, .doing = "is running"};
    return (Activity){.cause = CAUSE_UNEXPLAINED,
                      .doing = top == NO_ROW                  ? "has no stack"
                               : bytes_is(state, "Suspended") ? "was paused by the runtime"
                                                              : "is in native code",
                      .advice =
                          "One stack cannot tell work from waiting here; `sonde record` can."};
}

static bool is_own_code(const Model *model, RowId callsite)
{
    return is_java(model, callsite) &&
           owner_of(MAPPING_DEX, BYTES(""), thread_waits_frame_name(model, callsite), (Bytes){0}) ==
               CODE_APP;
}

static void write_retraced(const Model *model, RowId set, Out *out)
{
    for (RowId row = set; row < stack_profile_symbol_row_count(model) &&
                          stack_profile_symbol_symbol_set_id(model, row) == set;
         row++)
        out_printf(out, "\n  at %s (line %lld)",
                   model_cstring(model, stack_profile_symbol_name(model, row)),
                   (long long)MAX_OF(stack_profile_symbol_line_number(model, row), 0));
}

static void write_frame(const Model *model, RowId callsite, Out *out)
{
    FrameRow frame =
        stack_profile_frame_row(model, stack_profile_callsite_frame_id(model, callsite));
    Bytes name = thread_waits_frame_name(model, callsite);
    Bytes library = model_text(model, stack_profile_mapping_name(model, frame.mapping));
    RowId set = frame.symbol_set_id;
    if (set != NO_ROW && !stack_profile_symbol_source_file(model, set).index) {
        write_retraced(model, set, out);
        return;
    }
    out_printf(out, "\n  at %.*s", BYTES_ARG(name.len ? name : bytes_basename(library)));
    /* R8 renumbers lines, so that of a frame with only its name restored would mislead. */
    if (set != NO_ROW && !frame.deobfuscated_name.index)
        out_printf(out, " (%s:%lld)",
                   model_cstring(model, stack_profile_symbol_source_file(model, set)),
                   (long long)MAX_OF(stack_profile_symbol_line_number(model, set), 0));
}

/* The innermost few frames, and then the app's own if none of those is. */
static void write_stack(const Model *model, RowId leaf, Out *out)
{
    size_t depth = 0;
    bool has_own = false;
    for (RowId at = top_of(model, leaf); at != NO_ROW && (depth < MOST_FRAMES_SHOWN || !has_own);
         at = stack_profile_callsite_parent_id(model, at), depth++) {
        bool is_own = is_own_code(model, at);
        if (is_own && depth > MOST_FRAMES_SHOWN)
            out_text(out, "\n  …");
        if (is_own || depth < MOST_FRAMES_SHOWN)
            write_frame(model, at, out);
        has_own |= is_own;
    }
}

static const char *name_of(const Search *search, RowId row)
{
    return identity_describe_thread(search->arena, search->model,
                                    dumped_thread_utid(search->model, row),
                                    search->explainer->upid);
}

static const char *describe_step(const Search *search, RowId row)
{
    const Model *model = search->model;
    DumpedThreadRow thread = dumped_thread_row(model, row);
    ThreadWait wait = search->waits[row];
    bool is_call = thread.waits_for == WAITS_FOR_BINDER;
    const char *what = is_call ? thread_waits_binder_call(search->arena, model, thread.callsite_id)
                               : model_cstring(model, thread.lock_class);
    Out *text = out_to_memory(search->arena);
    out_printf(text, "%s %s", name_of(search, row), activity_of(search, row).doing);
    if (what && *what)
        out_printf(text, " (%s)", what);
    if (wait.blocker != NO_ROW)
        out_printf(text, ", %s by %s",
                   !is_call           ? "held"
                   : wait.is_inferred ? "probably served"
                                      : "served",
                   name_of(search, wait.blocker));
    else if (is_call || thread.waits_for == WAITS_FOR_LOCK)
        out_text(text, "; the dump does not show which thread has it");
    out_byte(text, ':');
    write_stack(model, thread.callsite_id, text);
    return out_cstring(text);
}

/* Marks the threads from `first` on. Returns the last new one. */
static RowId walk(Search *search, RowId first)
{
    search->walks++;
    RowId last = first;
    for (RowId row = first; row != NO_ROW && !search->walk_of[row];
         row = search->waits[row].blocker)
        search->walk_of[last = row] = search->walks;
    return last;
}

static bool closes_circle(const Search *search, RowId last)
{
    RowId next = search->waits[last].blocker;
    return next != NO_ROW && search->walk_of[next] == search->walks;
}

static void report(const Search *search, RowId first, RowId last)
{
    Arena *arena = search->arena;
    Activity start = activity_of(search, first), end = activity_of(search, last);
    bool is_deadlock = closes_circle(search, last);
    Finding finding = {.kind = is_deadlock ? FINDING_DEADLOCK : FINDING_MAIN_THREAD_STACK,
                       .cause = start.cause,
                       .utid = dumped_thread_utid(search->model, first),
                       .count = 1,
                       .is_snapshot = true};
    Out *ids = out_to_memory(arena);
    for (RowId row = first;; row = search->waits[row].blocker) {
        finding.is_inferred |= search->waits[row].is_inferred;
        if (finding.notes.len < MOST_STEPS_SHOWN || row == last) {
            VEC_PUSH(arena, &finding.notes, describe_step(search, row));
            out_printf(ids, "%s%u", ids->len ? ", " : "", row);
        }
        if (row == last)
            break;
    }
    finding.title =
        is_deadlock ? arena_printf(arena, "%s: %s waits on threads that wait for each other",
                                   finding.is_inferred ? "Probable deadlock" : "Deadlock",
                                   name_of(search, first))
        : first == last
            ? arena_printf(arena, "The main thread %s", start.doing)
            : arena_printf(arena, "The main thread %s; in the end that depends on %s, which %s",
                           start.doing, name_of(search, last), end.doing);
    finding.next_step =
        is_deadlock
            ? "Take these locks in the same order everywhere, and hold none during a binder call."
        : first == last && start.advice ? start.advice
                                        : cause_advice(start.cause);
    finding.evidence =
        arena_printf(arena,
                     "SELECT d.id, name, state, waits_for, lock_class, blocker_id FROM "
                     "sonde_dumped_thread d JOIN thread USING (utid) WHERE d.id IN (%s)",
                     out_cstring(ids));
    VEC_PUSH(arena, &search->explainer->explanation->findings, finding);
}

/* In the app's first dump that has it. */
static RowId find_main_thread(const Search *search)
{
    const Model *model = search->model;
    for (RowId row = 0; row < dumped_thread_row_count(model); row++) {
        ThreadRow thread = thread_row(model, dumped_thread_utid(model, row));
        if ((search->explainer->upid == NO_ROW || thread.upid == search->explainer->upid) &&
            (thread.is_main_thread == 1 || bytes_is(model_text(model, thread.name), "main")))
            return row;
    }
    return NO_ROW;
}

void explainer_dumped_threads(Explainer *explainer)
{
    const Model *model = explainer->model;
    Explanation *explanation = explainer->explanation;
    RowId count = dumped_thread_row_count(model);
    Search search = {.explainer = explainer,
                     .arena = explainer->arena,
                     .model = model,
                     .waits = thread_waits_find(explainer->arena, model),
                     .walk_of = ARENA_ARRAY(explainer->arena, uint32_t, count)};
    RowId main_thread = find_main_thread(&search);
    if (main_thread != NO_ROW) {
        report(&search, main_thread, walk(&search, main_thread));
        VEC_PUSH(search.arena, &explanation->tested, "the main thread");
    }
    for (RowId row = 0; row < count; row++) {
        RowId last = walk(&search, row);
        if (closes_circle(&search, last))
            report(&search, search.waits[last].blocker, last);
    }
    VEC_PUSH(search.arena, &explanation->tested, "deadlocks");
    Bytes subject = notes_text(model, METADATA_ANR_SUBJECT);
    if (subject.len)
        VEC_PUSH(search.arena, &explanation->notes,
                 arena_printf(search.arena, "Android's reason: %.*s", BYTES_ARG(subject)));
    VEC_PUSH(search.arena, &explanation->notes,
             "A dump shows one moment, and not how long any of it had lasted.");
}
