#include "analysis/compare/directions.h"

#include <ctype.h>

/* The plural of a word counts too. */
static const char HIGHER[] = "fps framerate tps qps rps ops iops flops mflops gflops mips mbps "
                             "gbps kbps throughput bandwidth goodput score speed speedup hit "
                             "accuracy coverage uptime headroom life success ipc efficiency";
static const char LOWER[] = "time duration latency startup launch load delay wait elapsed ttid "
                            "ttfd ttff ns us ms millis size byte kb mb gb kib mib gib memory rss "
                            "pss heap leak leaked alloc allocation jank janky late slow frozen "
                            "drop dropped miss missed stall hitch overrun error failure fault "
                            "crash anr instruction cycle energy power cost";
/* With one of these a time or size may be either: "idle time", "free memory", "bytes a second". */
static const char DOUBTFUL[] = "free available idle remaining saved saving reduction between";
/* More of these in a given time is better. */
static const char WORK[] = "frame request query queries operation op item row event message "
                           "transaction token iteration";

typedef struct {
    bool higher, lower, doubtful, is_endurance, is_spare, is_rate, counts_work;
} Hints;

static bool is_listed(const char *list, Bytes word)
{
    for (Bytes rest = bytes_of(list), listed; (listed = bytes_cut_word(&rest)).len > 0;) {
        size_t same = 0;
        while (same < MIN_OF(word.len, listed.len) && tolower(word.ptr[same]) == listed.ptr[same])
            same++;
        Bytes ending = bytes_skip(word, same);
        if (same == listed.len && (ending.len == 0 || bytes_is_ignoring_case(ending, "s") ||
                                   bytes_is_ignoring_case(ending, "es")))
            return true;
    }
    return false;
}

/* The next run of letters, which in camelCase ends at a capital. */
static Bytes cut_letters(Bytes *rest)
{
    while (rest->len > 0 && !isalpha(rest->ptr[0]))
        *rest = bytes_skip(*rest, 1);
    size_t end = rest->len > 0;
    while (end < rest->len && isalpha(rest->ptr[end]) &&
           !(islower(rest->ptr[end - 1]) && isupper(rest->ptr[end])))
        end++;
    Bytes word = bytes_take(*rest, end);
    *rest = bytes_skip(*rest, end);
    return word;
}

/* "requests per minute" and "ops/ms" are rates, but "frame/ms" may only name its unit. */
static bool makes_rate(Bytes previous, Bytes word)
{
    bool is_short = is_listed("ns us ms milli millisecond", word);
    if (previous.len == 0 || (!is_short && !is_listed("s sec second min minute hour cycle", word)))
        return false;
    return is_listed("per", previous) ||
           (word.ptr[-1] == '/' && (!is_short || bytes_ends_with(previous, "s")));
}

/* Unlike a time to first frame, a "time to crash" or a "screen on time" may be better longer. */
static bool measures_endurance(Bytes first, Bytes second, Bytes third)
{
    return (is_listed("time", first) && is_listed("to until before", second) &&
            is_listed("crash failure anr oom empty drain throttle throttling", third)) ||
           (is_listed("screen", first) && is_listed("on", second) && is_listed("time", third));
}

static Hints read_name(Bytes name)
{
    Hints hints = {0};
    for (Bytes word, previous = {0}, earlier = {0}; (word = cut_letters(&name)).len > 0;
         earlier = previous, previous = word) {
        if (makes_rate(previous, word)) {
            hints.is_rate = true;
            continue;
        }
        hints.higher |=
            is_listed(HIGHER, word) || (is_listed("frame", previous) && is_listed("rate", word));
        hints.lower |= is_listed(LOWER, word);
        hints.doubtful |= is_listed(DOUBTFUL, word);
        hints.is_endurance |= measures_endurance(earlier, previous, word);
        hints.is_spare |= is_listed("free available remaining", word);
        hints.counts_work |= is_listed(WORK, word);
    }
    hints.higher |= hints.is_rate && hints.counts_work;
    hints.doubtful |= hints.is_rate || hints.is_endurance;
    return hints;
}

Direction directions_of_name(Bytes name, bool has_unit, bool *is_by_unit)
{
    Hints hints = read_name(name);
    *is_by_unit = !hints.higher && !hints.lower;
    if (hints.higher)
        return hints.lower || has_unit ? DIRECTION_UNKNOWN : DIRECTION_HIGHER;
    return !hints.doubtful && (hints.lower || has_unit) ? DIRECTION_LOWER : DIRECTION_UNKNOWN;
}

Bytes directions_metric_of(Bytes name)
{
    for (size_t at; (at = bytes_find(name, BYTES(": "))) != BYTES_NOT_FOUND;)
        name = bytes_skip(name, at + 2);
    return name;
}

Direction directions_of_metric(Bytes name, Unit unit)
{
    name = directions_metric_of(name);
    /* Most times are named after a section of code, so "idle" or "free" in one says nothing. */
    Hints hints = read_name(name);
    if (hints.is_endurance || (unit == UNIT_BYTES && hints.is_spare))
        return DIRECTION_UNKNOWN;
    if (unit != UNIT_COUNT || bytes_is(name, "batteryDiffMah"))
        return DIRECTION_LOWER;
    /* A count is of how often some work was done. But fewer frames may also mean more jank. */
    bool is_work = bytes_ends_with(name, "Count") && !hints.higher &&
                   !is_listed("framecount gfxframetotalcount", name);
    return is_work ? DIRECTION_LOWER : directions_of_name(name, false, &(bool){false});
}

Direction directions_of_figure(const Figure *figure)
{
    return figure->kind == FIGURE_BENCHMARK ? directions_of_metric(figure->name, figure->unit)
                                            : DIRECTION_LOWER;
}
