#include "record/android/screen.h"

#include <inttypes.h>

#include "base/clock.h"

#define LEAVING_TIME NS_PER_SECOND
#define COASTING_TIME (500 * NS_PER_MS)

#define TIMEOUT_SETTING "system screen_off_timeout"
#define PUT_TIMEOUT_SCRIPT "settings put " TIMEOUT_SETTING " %" PRId64

enum { FLINGS_EACH_WAY = 3, FLING_MS = 150, LARGEST_SIDE = 1 << 16 };

bool screen_keep_on(Session *session, int64_t duration, Error *err)
{
    static const char step[] = "keeping the screen on";
    AdbReply reply;
    if (!adb_shell(&session->adb, step, "settings get " TIMEOUT_SETTING, &reply, err))
        return false;
    int64_t usual_ms;
    if (bytes_to_int(reply.output, &usual_ms) && usual_ms == (int32_t)usual_ms) {
        /* It counts from the last touch, which may have been nearly `usual_ms` ago. */
        int64_t wanted_ms = MIN_OF(MAX_OF(usual_ms, 0) + duration / NS_PER_MS, (int64_t)INT32_MAX);
        const char *undo = arena_printf(session->arena, PUT_TIMEOUT_SCRIPT, usual_ms);
        const char *script = arena_printf(session->arena, PUT_TIMEOUT_SCRIPT, wanted_ms);
        if (!session_on_exit(session, arena_printf(session->arena, "%s 2>/dev/null", undo), err) ||
            !adb_shell(&session->adb, step, script, &reply, err))
            return false;
        if (reply.status == 0)
            return true;
    }
    monitor_warn(session->monitor, "the screen's timeout cannot be changed, and may end a run\n"
                                   "Turn on \"Stay awake\" in the developer options.");
    return true;
}

bool screen_go_home(Session *session, Error *err)
{
    if (!adb_shell_ok(&session->adb, "leaving the app", "input keyevent KEYCODE_HOME", err))
        return false;
    session_sleep(session, LEAVING_TIME);
    return true;
}

/* "Physical size: 1080x2400", which an "Override size" on the next line replaces. */
static bool find_shorter_side(Session *session, int64_t *side, Error *err)
{
    AdbReply reply;
    if (!adb_shell(&session->adb, "measuring the screen", "wm size", &reply, err))
        return false;
    Bytes size = bytes_skip(reply.output, bytes_find_last_byte(reply.output, ' ') + 1);
    int64_t width, height;
    if (!bytes_to_int(bytes_cut(&size, 'x'), &width) || !bytes_to_int(size, &height) ||
        MIN_OF(width, height) <= 0 || MAX_OF(width, height) > LARGEST_SIDE)
        return error_set(err, ERROR_IO, "the device does not give its screen's size: %.*s",
                         BYTES_ARG(reply.output));
    *side = MIN_OF(width, height);
    return true;
}

/* The finger stays within a square of the shorter side, which is on the screen however that is
 * turned, and clear of the edges that the system takes gestures from. */
bool screen_scroll(Session *session, Error *err)
{
    int64_t side = 0;
    if (!find_shorter_side(session, &side, err))
        return false;
    int64_t x = side / 2, top = side * 2 / 5, bottom = side * 17 / 20;
    for (int i = 0; i < 2 * FLINGS_EACH_WAY; i++) {
        bool goes_down = i < FLINGS_EACH_WAY;
        const char *script = arena_printf(
            session->arena, "input swipe %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %d", x,
            goes_down ? bottom : top, x, goes_down ? top : bottom, FLING_MS);
        if (!adb_shell_ok(&session->adb, "scrolling", script, err))
            return false;
        session_sleep(session, COASTING_TIME);
    }
    return true;
}
