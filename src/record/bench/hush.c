#include "record/bench/hush.h"

#include "base/hash.h"

static void on_progress(Monitor *monitor, const char *step, uint64_t done, uint64_t total)
{
    (void)step, (void)done, (void)total;
    Hush *hush = monitor->context;
    monitor_progress(&hush->listener, hush->step, 0, 0);
}

static void on_notice(Monitor *monitor, NoticeKind kind, const char *text)
{
    Hush *hush = monitor->context;
    if (kind == NOTICE_WARNING &&
        (*intmap_slot(hush->arena, &hush->warned, hash_bytes(bytes_of(text)), NULL))++ == 0)
        monitor_warn(&hush->listener, "%s", text);
}

static void give_callbacks(Monitor *to, const Monitor *from)
{
    to->on_progress = from->on_progress;
    to->on_notice = from->on_notice;
    to->context = from->context;
}

static void end(void *context)
{
    Hush *hush = context;
    give_callbacks(hush->monitor, &hush->listener);
    monitor_progress_end(hush->monitor);
}

void hush_begin(Hush *hush, Arena *arena, Monitor *monitor)
{
    *hush = (Hush){.arena = arena, .monitor = monitor, .step = "Preparing"};
    give_callbacks(&hush->listener, monitor);
    arena_on_free(arena, end, hush);
    give_callbacks(monitor,
                   &(Monitor){.on_progress = on_progress, .on_notice = on_notice, .context = hush});
}

void hush_show(Hush *hush, const char *step)
{
    hush->step = step;
    monitor_progress(&hush->listener, step, 0, 0);
}

void hush_say(Hush *hush, const char *text)
{
    monitor_info(&hush->listener, "%s", text);
}
