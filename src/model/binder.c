#include "model/binder.h"

#include "base/intmap.h"
#include "base/out.h"
#include "model/words.h"

enum { FLAG_ONE_WAY = 0x01, TRANSACTION_ARG_COUNT = 7, DESTINATION_ARG_COUNT = 2 };

/* From the kernel's binder_driver_return_protocol. */
enum {
    RETURN_DEAD_REPLY = 0x7205,
    RETURN_FAILED_REPLY = 0x7211,
    RETURN_FROZEN_REPLY = 0x7212,
};

#define BINDER_WORDS(X)                                                                            \
    X(category, "binder")                                                                          \
    X(call, "binder transaction")                                                                  \
    X(async_call, "binder transaction async")                                                      \
    X(reply, "binder reply")                                                                       \
    X(async_receive, "binder async rcv")                                                           \
    X(lock_waiting, "binder lock waiting")                                                         \
    X(lock_held, "binder lock held")                                                               \
    X(id, "transaction id")                                                                        \
    X(node, "destination node")                                                                    \
    X(process, "destination process")                                                              \
    X(thread, "destination thread")                                                                \
    X(thread_name, "destination name")                                                             \
    X(is_reply, "reply transaction?")                                                              \
    X(flags, "flags")                                                                              \
    X(code, "code")                                                                                \
    X(caller, "calling tid")                                                                       \
    X(data_size, "data size")                                                                      \
    X(offsets_size, "offsets size")

typedef struct {
    Utid utid;
    RowId slice;
    StrId flags_text, code_text;
} Sending;

typedef struct {
    BinderTransaction transaction;
    Sending sending;
} InFlight;

typedef struct {
    BinderLock lock;
    /* Whether its latest transaction is a call that still awaits a reply. */
    bool is_calling;
} BinderThread;

struct Binder {
    Trackers *trackers;
    struct {
        BINDER_WORDS(WORD_FIELD)
    } words;
    Out *text;
    IntMap code_texts, flag_texts;
    IntMap in_flight_index; /* By transaction id. */
    VEC(InFlight) in_flight;
    VEC(uint32_t) free_indexes;
    VEC(BinderThread) threads;
};

Binder *binder_new(Trackers *trackers)
{
    Binder *binder = ARENA_NEW(trackers->arena, Binder);
    binder->trackers = trackers;
    binder->text = out_to_memory(trackers->arena);
    WORDS_INTERN(trackers->model, &binder->words, BINDER_WORDS);
    return binder;
}

static BinderThread *thread_of(Binder *binder, Utid utid)
{
    VEC_EXTEND_TO(binder->trackers->arena, &binder->threads, (size_t)utid + 1);
    return &binder->threads.items[utid];
}

/* Queries match these texts, so they are Perfetto's to the letter. */
static void describe_flags(Out *out, uint32_t flags)
{
    static const struct {
        uint32_t bit;
        const char *text;
    } meanings[] = {
        {FLAG_ONE_WAY, "this is a one-way call: async, no return; "},
        {0x04, "contents are the components root object; "},
        {0x08, "contents are a 32-bit status code; "},
        {0x10, "allow replies with file descriptors; "},
    };
    if (flags == 0)
        out_text(out, "No Flags Set");
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (flags & meanings[i].bit)
            out_text(out, meanings[i].text);
}

static void describe_code(Out *out, uint32_t code)
{
    (void)code;
    out_text(out, "Java Layer Dependent");
}

static inline StrId described(Binder *binder, IntMap *texts, uint32_t value,
                              void (*describe)(Out *, uint32_t))
{
    const uint64_t *known = intmap_find(texts, value);
    if (LIKELY(known))
        return (StrId){(uint32_t)*known};
    binder->text->len = 0;
    out_printf(binder->text, "0x%02x ", value);
    describe(binder->text, value);
    StrId text = model_intern(binder->trackers->model, out_contents(binder->text));
    intmap_put(binder->trackers->arena, texts, value, text.index);
    return text;
}

static void transaction_args(Binder *binder, const BinderTransaction *sent, const Sending *sending,
                             Arg *args)
{
    args[0] = arg_int(binder->words.id, sent->id);
    args[1] = arg_int(binder->words.node, sent->target_node);
    args[2] = arg_int(binder->words.process, sent->to_pid);
    args[3] = arg_bool(binder->words.is_reply, sent->is_reply);
    args[4] = arg_text(binder->words.flags, sending->flags_text);
    args[5] = arg_text(binder->words.code, sending->code_text);
    args[6] = arg_unsigned(binder->words.caller,
                           (uint64_t)thread_tid(binder->trackers->model, sending->utid));
}

static inline SliceEvent event_on(Binder *binder, int64_t ts, Utid utid, StrId name)
{
    return (SliceEvent){ts, tracks_of_thread(binder->trackers->tracks, utid), name,
                        binder->words.category};
}

/* Notes on the sender's open slice which thread it reached. */
static void add_destination(Binder *binder, Utid sender, StrId slice_name, Utid destination)
{
    Model *model = binder->trackers->model;
    StrId name = thread_name(model, destination);
    Arg args[DESTINATION_ARG_COUNT] = {
        arg_int(binder->words.thread, thread_tid(model, destination)),
        arg_text(binder->words.thread_name, name),
    };
    SliceEvent event = event_on(binder, 0, sender, slice_name);
    event.args = args;
    event.arg_count = name.index ? DESTINATION_ARG_COUNT : 1;
    slices_add_args(binder->trackers->slices, &event);
}

static void remember(Binder *binder, const BinderTransaction *sent, const Sending *sending)
{
    Arena *arena = binder->trackers->arena;
    bool added;
    uint64_t *index = intmap_slot(arena, &binder->in_flight_index, (uint32_t)sent->id, &added);
    if (added && binder->free_indexes.len)
        *index = binder->free_indexes.items[--binder->free_indexes.len];
    else if (added)
        *index = binder->in_flight.len;
    VEC_EXTEND_TO(arena, &binder->in_flight, *index + 1);
    binder->in_flight.items[*index] = (InFlight){*sent, *sending};
}

void binder_transaction(Binder *binder, int64_t ts, Utid utid, const BinderTransaction *sent)
{
    Trackers *trackers = binder->trackers;
    Sending sending = {.utid = utid};
    sending.flags_text = described(binder, &binder->flag_texts, sent->flags, describe_flags);
    sending.code_text = described(binder, &binder->code_texts, sent->code, describe_code);
    Arg args[TRANSACTION_ARG_COUNT];
    transaction_args(binder, sent, &sending, args);
    SliceEvent event = event_on(binder, ts, utid, binder->words.call);
    event.args = args;
    event.arg_count = TRANSACTION_ARG_COUNT;
    thread_of(binder, utid)->is_calling = !sent->is_reply && !(sent->flags & FLAG_ONE_WAY);
    if (sent->is_reply) {
        add_destination(binder, utid, binder->words.reply,
                        threads_get(trackers->threads, sent->to_tid));
        event.name = event.category = NO_STR;
        sending.slice = slices_end(trackers->slices, &event);
    } else if (sent->flags & FLAG_ONE_WAY) {
        event.name = binder->words.async_call;
        sending.slice = slices_complete(trackers->slices, &event, 0);
    } else {
        sending.slice = slices_begin(trackers->slices, &event);
    }
    remember(binder, sent, &sending);
}

void binder_received(Binder *binder, int64_t ts, Utid utid, int32_t id)
{
    Trackers *trackers = binder->trackers;
    const uint64_t *index = intmap_find(&binder->in_flight_index, (uint32_t)id);
    if (!index)
        return;
    InFlight call = binder->in_flight.items[*index];
    VEC_PUSH(trackers->arena, &binder->free_indexes, (uint32_t)*index);
    intmap_remove(&binder->in_flight_index, (uint32_t)id);

    SliceEvent event = event_on(binder, ts, utid, binder->words.reply);
    if (call.transaction.is_reply) {
        thread_of(binder, utid)->is_calling = false;
        slices_end(trackers->slices, &(SliceEvent){ts, event.track});
    } else if (call.transaction.flags & FLAG_ONE_WAY) {
        Arg args[TRANSACTION_ARG_COUNT];
        transaction_args(binder, &call.transaction, &call.sending, args);
        event.name = binder->words.async_receive;
        event.args = args;
        event.arg_count = TRANSACTION_ARG_COUNT;
        flows_link(trackers->model, call.sending.slice,
                   slices_complete(trackers->slices, &event, 0));
    } else {
        add_destination(binder, call.sending.utid, binder->words.call, utid);
        flows_link(trackers->model, call.sending.slice, slices_begin(trackers->slices, &event));
    }
}

void binder_buffer(Binder *binder, Utid utid, uint64_t data_size, uint64_t offsets_size)
{
    Arg args[] = {arg_unsigned(binder->words.data_size, data_size),
                  arg_unsigned(binder->words.offsets_size, offsets_size)};
    SliceEvent event = event_on(binder, 0, utid, binder->words.call);
    event.args = args;
    event.arg_count = COUNT_OF(args);
    slices_add_args(binder->trackers->slices, &event);
}

void binder_return(Binder *binder, int64_t ts, Utid utid, uint32_t command)
{
    bool failed = command == RETURN_DEAD_REPLY || command == RETURN_FAILED_REPLY ||
                  command == RETURN_FROZEN_REPLY;
    if (!failed || utid >= binder->threads.len || !binder->threads.items[utid].is_calling)
        return;
    thread_of(binder, utid)->is_calling = false;
    SliceEvent event = event_on(binder, ts, utid, binder->words.call);
    slices_end(binder->trackers->slices, &event);
}

void binder_lock(Binder *binder, int64_t ts, Utid utid, BinderLock state)
{
    Slices *slices = binder->trackers->slices;
    BinderThread *thread = thread_of(binder, utid);
    SliceEvent waiting = event_on(binder, ts, utid, binder->words.lock_waiting);
    SliceEvent held = event_on(binder, ts, utid, binder->words.lock_held);
    if (state == BINDER_LOCK_WAITING) {
        slices_begin(slices, &waiting);
    } else if (state == BINDER_LOCK_HELD && thread->lock == BINDER_LOCK_WAITING) {
        slices_end(slices, &waiting);
        slices_begin(slices, &held);
    } else if (state == BINDER_LOCK_NONE && thread->lock == BINDER_LOCK_HELD) {
        slices_end(slices, &held);
    }
    thread->lock = state;
}
