#include "analysis/explain/accountant.h"

#include "analysis/android/binder_calls.h"
#include "analysis/android/contention.h"
#include "analysis/engines/game_threads.h"
#include "analysis/explain/core_speed.h"
#include "analysis/facts/blind_spots.h"
#include "analysis/facts/stable_names.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"

/* Each waiter goes over what others did in its wait: quadratic, if thousands wait at once. */
enum { BLAME_STEPS_A_ROW = 16, LEAST_BLAME_STEPS = 1 << 20 };

typedef struct {
    StrId general_name; /* Zero until the name is first met. */
    SliceRole role;     /* Only one that is a cause. */
    const SliceMeaning *meaning;
} NameFacts;

struct Accountant {
    Lookup *lookup;
    const Model *model;
    const Table *states;
    const SliceMeanings *meanings;
    CoreSpeeds *speeds;
    NameFacts *facts;        /* By the model's StrId. */
    uint8_t *thread_roles;   /* By utid: one more than the role, or zero until it is asked for. */
    size_t *state_positions; /* By utid: where among its states the last walk began. */
    Spans blind_spots;
    StrPool *names;
    Out *buffer;
    int64_t blame_steps_left; /* Once they are spent, waits keep their causes but go no deeper. */
};

typedef struct {
    Accountant *accountant;
    Budget *budget;
    Subject subject;
    uint32_t parent;
    int depth;
    const Charge *outer; /* Where the thread was that this one works for, if any. */
} Walk;

/* A stretch in which the thread's state and slice stay the same. */
typedef struct {
    TimeSpan span;
    RowId state, next_state; /* Either may be NO_ROW. */
    RowId slice;             /* The innermost. */
    SliceRole role;
    RowId role_slice;
    Charge charge; /* With its thread and slice filled in. */
} Moment;

static void walk_span(const Walk *walk, TimeSpan span);

Accountant *accountant_new(Lookup *lookup)
{
    Arena *arena = lookup->arena;
    Accountant *accountant = ARENA_NEW(arena, Accountant);
    int64_t rows = (int64_t)thread_state_row_count(lookup->model) + slice_row_count(lookup->model);
    *accountant = (Accountant){
        .lookup = lookup,
        .model = lookup->model,
        .states = lookup_state_table(lookup),
        .meanings = slice_meanings_of(lookup->model),
        .speeds = core_speeds_new(lookup),
        .facts = ARENA_ARRAY(arena, NameFacts, strpool_id_limit(lookup->model->store.strings)),
        .thread_roles = arena_alloc(arena, thread_row_count(lookup->model), 1),
        .state_positions = ARENA_ARRAY(arena, size_t, thread_row_count(lookup->model)),
        .blind_spots = blind_spots_find(arena, lookup->model),
        .names = strpool_new(arena),
        .buffer = out_to_memory(arena),
        .blame_steps_left = LEAST_BLAME_STEPS + BLAME_STEPS_A_ROW * rows,
    };
    return accountant;
}

Spans accountant_blind_spots(const Accountant *accountant)
{
    return accountant->blind_spots;
}

ThreadRole accountant_thread_role(Accountant *accountant, Utid utid)
{
    if (utid == NO_ROW)
        return THREAD_OWN;
    if (!accountant->thread_roles[utid])
        accountant->thread_roles[utid] = (uint8_t)(thread_role_of(accountant->model, utid) + 1);
    return (ThreadRole)(accountant->thread_roles[utid] - 1);
}

Bytes accountant_slice_name(const Accountant *accountant, StrId slice)
{
    return strpool_get(accountant->names, slice);
}

static NameFacts facts_of(Accountant *accountant, StrId id)
{
    NameFacts *facts = &accountant->facts[id.index];
    if (!facts->general_name.index) {
        Bytes general = stable_short_name(model_text(accountant->model, id), accountant->buffer);
        const SliceMeaning *meaning = slice_meaning(accountant->meanings, id);
        *facts = (NameFacts){.general_name = strpool_intern(accountant->names, general),
                             .role = slice_role_is_cause(meaning->role) ? meaning->role : ROLE_NONE,
                             .meaning = meaning};
    }
    return *facts;
}

static bool only_marks_a_wait(SliceRole role)
{
    return role == ROLE_BINDER || role == ROLE_MONITOR || role == ROLE_RUNTIME_LOCK;
}

/* Takes a slice as the place, or as the app's own around it. True once the place is settled. */
static bool name_place(Charge *charge, NameFacts facts, RowId slice, bool may_be_own)
{
    bool is_own = may_be_own && !facts.meaning->pattern;
    if (charge->slice.index && is_own) {
        charge->inner = charge->slice;
        charge->inner_example = charge->example;
    }
    if (!charge->slice.index || is_own) {
        charge->slice = facts.general_name;
        charge->example = slice;
    }
    return is_own || !may_be_own;
}

/* Finds the nearest slices with a role and with a topic, and those that say where the thread was.
 */
static void read_slices(Accountant *accountant, Moment *moment)
{
    ThreadRole thread = accountant_thread_role(accountant, moment->charge.thread);
    bool may_be_own = thread == THREAD_OWN || thread == THREAD_GAME_LOOP, is_placed = false;
    RowId slice = moment->slice;
    for (int i = 0; slice != NO_ROW && i < LOOKUP_MOST_ANCESTORS; i++) {
        NameFacts facts = facts_of(accountant, slice_name(accountant->model, slice));
        /* A monitor's slice encloses a runtime lock's, and says more. */
        if (facts.role &&
            (!moment->role || (moment->role == ROLE_RUNTIME_LOCK && facts.role == ROLE_MONITOR))) {
            moment->role = facts.role;
            moment->role_slice = slice;
        }
        /* A list measures and inflates its items, and the remedy lies with the list. */
        if (!moment->charge.topic || facts.meaning->topic == TOPIC_RECYCLER_VIEW)
            moment->charge.topic = facts.meaning->topic;
        if (!is_placed && !only_marks_a_wait(facts.role) && facts.meaning->role != ROLE_RESYNC)
            is_placed = name_place(&moment->charge, facts, slice, may_be_own);
        slice = slice_parent_id(accountant->model, slice);
    }
}

static uint32_t charge(const Walk *walk, const Moment *moment, Cause cause)
{
    Charge entry = moment->charge;
    entry.cause = cause;
    return budget_charge(walk->budget, walk->parent, &entry, moment->span);
}

/* Charges a wait, and below it what the awaited thread did during `busy`. */
static void charge_and_follow(const Walk *walk, Moment *moment, Cause cause, Utid other,
                              TimeSpan busy)
{
    moment->charge.other = other;
    Walk below = {walk->accountant, walk->budget, subject_of(other, CAUSE_WORK),
                  charge(walk, moment, cause), walk->depth + 1};
    if (other != NO_ROW && other != walk->subject.utid && below.depth <= ACCOUNTANT_MAX_DEPTH &&
        walk->accountant->blame_steps_left > 0)
        walk_span(&below, span_overlap(moment->span, busy));
}

static void charge_binder(const Walk *walk, Moment *moment, bool is_waiting)
{
    Lookup *lookup = walk->accountant->lookup;
    BinderCall call;
    if (!binder_calls_follow(lookup, moment->role_slice, &call)) {
        charge(walk, moment, CAUSE_BINDER);
        return;
    }
    Utid server = lookup_slice_thread(lookup, call.server);
    if (server != NO_ROW)
        moment->charge.peer = thread_upid(lookup->model, server);
    if (call.method != NO_ROW)
        moment->charge.detail = slice_name(lookup->model, call.method);
    TimeSpan service = is_waiting ? lookup_slice_span(lookup, call.server) : (TimeSpan){0};
    charge_and_follow(walk, moment, CAUSE_BINDER, server, service);
}

static Utid true_waker(const Walk *walk, const Moment *moment)
{
    const Accountant *accountant = walk->accountant;
    return moment->next_state == NO_ROW
               ? NO_ROW
               : thread_states_waker(accountant->model, accountant->states, moment->next_state);
}

static void charge_lock(const Walk *walk, Moment *moment)
{
    Lookup *lookup = walk->accountant->lookup;
    Contention contention;
    contention_parse(lookup_slice_name(lookup, moment->role_slice), &contention);
    Utid owner = contention.owner_tid > 0
                     ? lookup_find_thread(lookup, contention.owner_tid, moment->span.start)
                     : NO_ROW;
    /* The slice's name changes with the owner and the waiters, so a lock is known by its place. */
    Bytes place = contention.is_monitor ? contention.blocked_method.name : contention.lock;
    moment->charge.peer = strpool_intern(walk->accountant->names, place).index;
    moment->charge.lock = slice_name(lookup->model, moment->role_slice);
    charge_and_follow(walk, moment, CAUSE_LOCK, owner != NO_ROW ? owner : true_waker(walk, moment),
                      moment->span);
}

static Cause cause_of_role(SliceRole role, bool is_waiting)
{
    switch (role) {
    case ROLE_GC:
        return CAUSE_GC;
    case ROLE_RECLAIM:
        return CAUSE_MEMORY;
    case ROLE_SHADERS:
        return CAUSE_SHADERS;
    case ROLE_CLASS_LOADING:
        return is_waiting ? CAUSE_COUNT : CAUSE_CLASS_LOADING;
    case ROLE_GPU_WAIT:
        return is_waiting ? CAUSE_GPU : CAUSE_COUNT;
    case ROLE_BUFFER_WAIT:
        return is_waiting ? CAUSE_BACK_PRESSURE : CAUSE_COUNT;
    default:
        return CAUSE_COUNT;
    }
}

/* Before Android 12, a free buffer is awaited inside a call to SurfaceFlinger. */
static bool asks_for_a_buffer(Accountant *accountant, RowId call)
{
    RowId caller = slice_parent_id(accountant->model, call);
    return caller != NO_ROW &&
           facts_of(accountant, slice_name(accountant->model, caller)).role == ROLE_BUFFER_WAIT;
}

/* False if the slices do not tell the cause. */
static bool charge_by_role(const Walk *walk, Moment *moment, bool is_waiting)
{
    if (moment->role == ROLE_BINDER && asks_for_a_buffer(walk->accountant, moment->role_slice))
        moment->role = ROLE_BUFFER_WAIT;
    Cause cause = cause_of_role(moment->role, is_waiting);
    if (moment->role == ROLE_BINDER)
        charge_binder(walk, moment, is_waiting);
    else if (only_marks_a_wait(moment->role) && is_waiting)
        charge_lock(walk, moment);
    else if (cause != CAUSE_COUNT)
        charge(walk, moment, cause);
    else
        return false;
    return true;
}

static void count_samples(const Walk *walk, TimeSpan span)
{
    const Model *model = walk->accountant->model;
    RowSpan samples = lookup_samples(walk->accountant->lookup, walk->subject.utid);
    size_t i = lookup_count_until(perf_sample_table(model), samples, wrapping_sub(span.start, 1));
    for (; i < samples.len && perf_sample_ts(model, samples.rows[i]) < span.end; i++) {
        RowId callsite = perf_sample_callsite_id(model, samples.rows[i]);
        if (callsite != NO_ROW)
            ++*intmap_slot(walk->budget->arena, &walk->budget->samples_by_frame,
                           stack_profile_callsite_frame_id(model, callsite), NULL);
    }
}

static void charge_running(const Walk *walk, const Moment *whole)
{
    Accountant *accountant = walk->accountant;
    int64_t cpu = sonde_thread_state_cpu(accountant->states, whole->state);
    if (walk->parent == BUDGET_TOP)
        count_samples(walk, whole->span);

    for (int64_t ts = whole->span.start; ts < whole->span.end;) {
        CoreVerdict core = core_speeds_at(accountant->speeds, walk->subject.utid, cpu, ts);
        Moment part = *whole;
        part.span = (TimeSpan){ts, MIN_OF(core.until, whole->span.end)};
        ts = part.span.end;
        int64_t lost = (int64_t)((double)span_length(part.span) * core.lost_share);
        if (lost > 0) {
            Charge slow = {.cause = CAUSE_SLOW_CORE,
                           .slowness = core.slowness,
                           .peer = (uint32_t)cpu,
                           .thread = walk->subject.utid,
                           .other = NO_ROW,
                           .number = core.khz};
            if (core.is_assumed && walk->parent == BUDGET_TOP)
                walk->budget->inferred =
                    wrapping_add(walk->budget->inferred, span_length(part.span));
            part.span.end -= lost;
            budget_charge(walk->budget, walk->parent, &slow, (TimeSpan){part.span.end, ts});
        }
        if (!charge_by_role(walk, &part, false))
            charge(walk, &part, walk->subject.work);
    }
}

/* The threads of a pool are blamed together, but every app has binder threads of its own. */
static uint32_t pool_of(Accountant *accountant, Utid utid)
{
    const Model *model = accountant->model;
    Upid upid = thread_upid(model, utid);
    StrId program = upid == NO_ROW ? NO_STR : process_name(model, upid);
    return (uint32_t)hash_combine(facts_of(accountant, thread_name(model, utid)).general_name.index,
                                  program.index);
}

/* The threads to blame are those that ran on the CPU that this one got in the end. */
static void charge_runnable(const Walk *walk, const Moment *moment)
{
    Lookup *lookup = walk->accountant->lookup;
    const Model *model = lookup->model;
    bool blames = moment->next_state != NO_ROW && walk->accountant->blame_steps_left > 0;
    RowSpan runs = lookup_runs(
        lookup,
        blames ? sonde_thread_state_cpu(walk->accountant->states, moment->next_state) : CELL_NULL);
    size_t next = lookup_count_until(sched_table(model), runs, moment->span.start);

    for (int64_t ts = moment->span.start; ts < moment->span.end; next++) {
        Charge entry = {CAUSE_CPU_WAIT, .peer = NO_ROW, .thread = walk->subject.utid,
                        .other = NO_ROW};
        if (next > 0 && next <= runs.len) {
            entry.other = sched_utid(model, runs.rows[next - 1]);
            entry.peer = pool_of(walk->accountant, entry.other);
            entry.number = sched_priority(model, runs.rows[next - 1]);
        }
        int64_t until = next < runs.len ? sched_ts(model, runs.rows[next]) : INT64_MAX;
        until = MAX_OF(ts, MIN_OF(until, moment->span.end));
        budget_charge(walk->budget, walk->parent, &entry, (TimeSpan){ts, until});
        walk->accountant->blame_steps_left--;
        ts = until;
    }
}

static bool is_reclaim_function(Bytes name)
{
    static const char *const parts[] = {"reclaim", "compact", "swap", "shrink", "alloc_pages"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (bytes_contains(name, parts[i]))
            return true;
    return false;
}

/* Without the kernel's reason, an uninterruptible wait is taken for I/O, which it mostly is. */
static void charge_uninterruptible(const Walk *walk, Moment *moment)
{
    const Model *model = walk->accountant->model;
    int64_t io_wait = sonde_thread_state_io_wait(walk->accountant->states, moment->state);
    moment->charge.detail =
        sonde_thread_state_blocked_function(walk->accountant->states, moment->state);
    if (is_reclaim_function(model_text(model, moment->charge.detail)))
        charge(walk, moment, CAUSE_MEMORY);
    else if (io_wait == 0)
        charge_and_follow(walk, moment, CAUSE_KERNEL, true_waker(walk, moment), moment->span);
    else
        charge(walk, moment, CAUSE_IO);
}

/* The graphics driver's helpers do the render thread's work. */
static bool draws_for(const Walk *walk, Utid waker, ThreadRole role)
{
    return waker == walk->subject.render_thread ||
           (walk->subject.work == CAUSE_RENDER_WORK && role == THREAD_RENDER);
}

/* Counts the moment as whatever another thread did in it. */
static void hand_over(const Walk *walk, const Moment *moment, Subject subject)
{
    walk_span(&(Walk){walk->accountant, walk->budget, subject, walk->parent, walk->depth + 1,
                      &moment->charge},
              moment->span);
}

static void charge_woken(const Walk *walk, Moment *moment, Utid waker)
{
    const Model *model = walk->accountant->model;
    ThreadRole role = accountant_thread_role(walk->accountant, waker);
    bool is_kin = thread_upid(model, waker) == thread_upid(model, walk->subject.utid);
    if (is_kin && draws_for(walk, waker, role) && walk->depth < ACCOUNTANT_MAX_DEPTH) {
        Subject drawer = subject_of(waker, CAUSE_RENDER_WORK);
        drawer.follows_game_loop = walk->subject.follows_game_loop;
        hand_over(walk, moment, drawer);
    } else if (is_kin && walk->subject.follows_game_loop && role == THREAD_GAME_LOOP) {
        hand_over(walk, moment, subject_of(waker, CAUSE_WORK));
    } else if (role == THREAD_GC) {
        charge(walk, moment, CAUSE_GC);
    } else if (!is_kin && role == THREAD_BINDER && moment->slice != NO_ROW) {
        /* The driver's events were not recorded, but only a reply wakes a thread so. */
        moment->charge.peer = thread_upid(model, waker);
        charge_and_follow(walk, moment, CAUSE_BINDER, waker, moment->span);
    } else {
        moment->charge.peer = waker;
        charge_and_follow(walk, moment, is_kin ? CAUSE_LOCK : CAUSE_OTHER_PROCESS, waker,
                          moment->span);
    }
}

static void charge_sleep(const Walk *walk, Moment *moment)
{
    Utid waker = true_waker(walk, moment);
    Subject subject = walk->subject;
    bool is_idle = moment->slice == NO_ROW && subject.idle != CAUSE_SLEEP;
    if (is_idle && subject.idle == CAUSE_UNEXPLAINED && subject.render_thread != NO_ROW)
        hand_over(walk, moment,
                  (Subject){subject.render_thread, CAUSE_RENDER_WORK, CAUSE_UNEXPLAINED, NO_ROW});
    else if (is_idle)
        charge(walk, moment, subject.idle);
    else if (subject.follows_game_loop &&
             game_threads_waits_for_gpu(walk->accountant->lookup, moment->slice))
        charge(walk, moment, CAUSE_GPU);
    else if (waker == NO_ROW)
        charge(walk, moment, CAUSE_SLEEP);
    else
        charge_woken(walk, moment, waker);
}

/* A slice still shows where the time went, though not whether the thread ran. */
static void charge_without_state(const Walk *walk, Moment *moment)
{
    if (moment->slice == NO_ROW) {
        charge(walk, moment, CAUSE_UNEXPLAINED);
        return;
    }
    if (walk->parent == BUDGET_TOP)
        walk->budget->inferred = wrapping_add(walk->budget->inferred, span_length(moment->span));
    if (!charge_by_role(walk, moment, moment->role != ROLE_CLASS_LOADING))
        charge(walk, moment, walk->subject.work);
}

static void charge_moment(const Walk *walk, Moment *moment)
{
    const Model *model = walk->accountant->model;
    Bytes state =
        model_text(model, moment->state == NO_ROW
                              ? NO_STR
                              : sonde_thread_state_state(walk->accountant->states, moment->state));
    if (state.len == 0)
        charge_without_state(walk, moment);
    else if (bytes_is(state, "Running"))
        charge_running(walk, moment);
    else if (state.ptr[0] == 'R')
        charge_runnable(walk, moment);
    else if (thread_states_is_dead(
                 model, sonde_thread_state_state(walk->accountant->states, moment->state)))
        charge(walk, moment, CAUSE_UNEXPLAINED);
    else if (charge_by_role(walk, moment, true))
        return;
    else if (state.ptr[0] == 'D')
        charge_uninterruptible(walk, moment);
    else
        charge_sleep(walk, moment);
}

static void walk_span(const Walk *walk, TimeSpan span)
{
    Lookup *lookup = walk->accountant->lookup;
    const Table *table = walk->accountant->states;
    Utid utid = walk->subject.utid;
    RowSpan states = lookup_states(lookup, utid);
    size_t next = states.len ? lookup_count_from(table, states, span.start,
                                                 &walk->accountant->state_positions[utid])
                             : 0;

    for (int64_t ts = span.start; ts < span.end;) {
        while (next < states.len && sonde_thread_state_ts(table, states.rows[next]) <= ts)
            next++;
        Moment moment = {.state = NO_ROW,
                         .next_state = next < states.len ? states.rows[next] : NO_ROW,
                         .charge = {.peer = NO_ROW, .thread = utid, .other = NO_ROW}};
        int64_t until;
        moment.slice = lookup_slice_at(lookup, utid, ts, &until);
        until = MIN_OF(until, span.end);
        if (moment.next_state != NO_ROW)
            until = MIN_OF(until, sonde_thread_state_ts(table, moment.next_state));

        RowId last = next > 0 ? states.rows[next - 1] : NO_ROW;
        if (last != NO_ROW) {
            int64_t end = wrapping_add(sonde_thread_state_ts(table, last),
                                       sonde_thread_state_dur(table, last));
            if (end > ts) {
                moment.state = last;
                until = MIN_OF(until, end);
            }
        }
        moment.span = (TimeSpan){ts, until};
        read_slices(walk->accountant, &moment);
        if (!moment.charge.slice.index && walk->outer) {
            moment.charge.slice = walk->outer->slice;
            moment.charge.example = walk->outer->example;
            moment.charge.topic = walk->outer->topic;
        }
        charge_moment(walk, &moment);
        walk->accountant->blame_steps_left -= walk->depth > 0;
        ts = until;
    }
}

void accountant_account(Accountant *accountant, Budget *budget, Subject subject, TimeSpan span)
{
    Walk walk = {
        .accountant = accountant, .budget = budget, .subject = subject, .parent = BUDGET_TOP};
    if (span_set_overlap(accountant->blind_spots, span) == 0) {
        walk_span(&walk, span);
        return;
    }
    Spans seen = {0};
    span_set_subtract(budget->arena, accountant->blind_spots, span, &seen);
    for (size_t i = 0; i <= seen.len; i++) {
        TimeSpan part = i < seen.len ? seen.items[i] : (TimeSpan){span.end, span.end};
        Charge unseen = {
            .cause = CAUSE_UNEXPLAINED, .peer = NO_ROW, .thread = subject.utid, .other = NO_ROW};
        if (part.start > span.start)
            budget_charge(budget, BUDGET_TOP, &unseen, (TimeSpan){span.start, part.start});
        walk_span(&walk, part);
        span.start = part.end;
    }
}
