#include "record/android/screen.h"

#include <inttypes.h>

#include "base/clock.h"

#define LEAVING_TIME NS_PER_SECOND
#define COASTING_TIME (500 * NS_PER_MS)

enum { FLINGS_EACH_WAY = 3, FLING_MS = 150, LARGEST_SIDE = 1 << 16 };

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
