#include "base/monitor.h"

#include <stdarg.h>
#include <stdio.h>

void monitor_progress(Monitor *monitor, const char *step, uint64_t done, uint64_t total)
{
    if (monitor && monitor->on_progress)
        monitor->on_progress(monitor, step, done, total);
}

void monitor_progress_end(Monitor *monitor)
{
    monitor_progress(monitor, NULL, 0, 0);
}

__attribute__((format(printf, 3, 0))) static void notify(Monitor *monitor, NoticeKind kind,
                                                         const char *format, va_list args)
{
    if (!monitor || !monitor->on_notice)
        return;
    char text[ERROR_MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, args);
    monitor->on_notice(monitor, kind, text);
}

void monitor_info(Monitor *monitor, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    notify(monitor, NOTICE_INFO, format, args);
    va_end(args);
}

void monitor_warn(Monitor *monitor, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    notify(monitor, NOTICE_WARNING, format, args);
    va_end(args);
}

bool monitor_stop_requested(const Monitor *monitor)
{
    return monitor && atomic_load((atomic_bool *)&monitor->stop_requested);
}

bool monitor_continue(const Monitor *monitor, Error *err)
{
    return !monitor_stop_requested(monitor) || error_set(err, ERROR_CANCELLED, "cancelled");
}
