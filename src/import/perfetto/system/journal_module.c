/* systemd's journal. Its priorities are syslog's, so it stays out of Android's log. */
#include "import/arg_writer.h"
#include "import/perfetto/module.h"
#include "model/notes.h"
#include "model/stats.h"

enum { ENTRY_PID = 1, ENTRY_TID = 2, COUNT_TOTAL = 20, COUNT_FAILED = 21 };

static const Stat stat_total = {"systemd_journal_num_total", SEVERITY_INFO, "journal entries read",
                                true};
static const Stat stat_failed = {"systemd_journal_num_failed", SEVERITY_DATA_LOSS,
                                 "journal entries that the recorder could not read", true};

static const NamedField columns[] = {
    {5, "prio"}, {6, "tag", FORM_TEXT}, {7, "msg", FORM_TEXT}, {0}};
static const NamedField details[] = {{3, "uid"},
                                     {4, "gid"},
                                     {8, "comm", FORM_TEXT},
                                     {9, "exe", FORM_TEXT},
                                     {10, "systemd_unit", FORM_TEXT},
                                     {11, "hostname", FORM_TEXT},
                                     {12, "transport", FORM_TEXT},
                                     {0}};

typedef struct {
    Threads *threads;
    ArgWriter args;
    TimeSpan span;
} Journal;

static void *start(TraceContext *trace)
{
    Journal *journal = ARENA_NEW(trace->arena, Journal);
    *journal = (Journal){.threads = trace->trackers->threads,
                         .args = arg_writer_new(trace->arena, trace->model),
                         .span = {INT64_MAX, INT64_MIN}};
    return journal;
}

static void replay(void *state, const Queued *queued)
{
    Journal *journal = state;
    Model *model = journal->args.model;
    Message entry;
    message_read(&entry, queued->payload);
    if (message_has(&entry, COUNT_TOTAL) || message_has(&entry, COUNT_FAILED)) {
        stats_set_at(model, &stat_total, STAT_NO_INDEX, message_int(&entry, COUNT_TOTAL));
        stats_set_at(model, &stat_failed, STAT_NO_INDEX, message_int(&entry, COUNT_FAILED));
        return;
    }
    arg_writer_message(&journal->args, details, &entry);
    ArgSetId set = arg_writer_take(&journal->args);
    uint32_t pid = message_u32(&entry, ENTRY_PID), tid = message_u32(&entry, ENTRY_TID);
    if (pid || tid)
        arg_writer_int(&journal->args, "utid",
                       threads_get_task_in(journal->threads, tid ? tid : pid, pid));
    arg_writer_message(&journal->args, columns, &entry);
    arg_writer_list(&journal->args, "journal", queued->ts, set);
    journal->span = (TimeSpan){MIN_OF(journal->span.start, queued->ts), queued->ts};
}

static void finish(void *state)
{
    Journal *journal = state;
    notes_cover(journal->args.model, journal->span);
}

const PacketModule journal_module = {
    .fields = {PACKET_JOURNAL}, .start = start, .replay = replay, .finish = finish};
