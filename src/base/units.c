#include "base/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    const char *name;
    double size;
} Scale;

static const char *const unit_names[] = {"",      "count", "ns", "timestamp", "bytes",
                                         "share", "J",     "W",  "Ah"};

static const Scale energies[] = {{"µJ", 1e-6}, {"mJ", 1e-3}, {"J", 1}, {"kJ", 1e3}};
static const Scale powers[] = {{"µW", 1e-6}, {"mW", 1e-3}, {"W", 1}};
static const Scale charges[] = {{"µAh", 1e-6}, {"mAh", 1e-3}, {"Ah", 1}};

const char *units_name(Unit unit)
{
    return unit_names[unit];
}

Unit units_from_name(Bytes name)
{
    for (size_t unit = 0; unit < COUNT_OF(unit_names); unit++)
        if (bytes_is(name, unit_names[unit]))
            return (Unit)unit;
    return UNIT_NONE;
}

/* About three significant digits, in the largest scale that leaves a whole part. */
static UnitText format_scaled(double value, const Scale *scales, size_t count)
{
    size_t at = 0;
    while (at + 1 < count && fabs(value) >= scales[at + 1].size * 0.9995)
        at++;
    double scaled = value / scales[at].size;
    int decimals = at == 0 || fabs(scaled) >= 99.95 ? 0 : fabs(scaled) >= 9.995 ? 1 : 2;
    UnitText result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, scaled, scales[at].name);
    return result;
}

static UnitText format_count(double value)
{
    UnitText result = {0};
    if (fabs(value) < 1000 && value != trunc(value)) {
        int decimals = fabs(value) < 0.01 ? 4 : fabs(value) < 0.1 ? 3 : fabs(value) < 10 ? 2 : 1;
        snprintf(result.text, sizeof result.text, "%.*f", decimals, value);
        return result;
    }
    char digits[24];
    size_t count = (size_t)snprintf(digits, sizeof digits, "%.0f", fabs(value));
    char *at = result.text;
    if (value < 0)
        *at++ = '-';
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return result;
}

UnitText units_format(Unit unit, double value)
{
    static const Scale times[] = {{"ns", 1}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    static const Scale sizes[] = {
        {"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    UnitText result;
    switch (fabs(value) < 1e20 ? unit : UNIT_NONE) {
    case UNIT_COUNT:
        return format_count(value);
    case UNIT_NS:
        return format_scaled(value, times, COUNT_OF(times));
    case UNIT_BYTES:
        return format_scaled(value, sizes, COUNT_OF(sizes));
    case UNIT_JOULES:
        return format_scaled(value, energies, COUNT_OF(energies));
    case UNIT_WATTS:
        return format_scaled(value, powers, COUNT_OF(powers));
    case UNIT_AMPERE_HOURS:
        return format_scaled(value, charges, COUNT_OF(charges));
    case UNIT_TIMESTAMP:
        snprintf(result.text, sizeof result.text, "%.6f s", value / 1e9);
        return result;
    case UNIT_SHARE:
        snprintf(result.text, sizeof result.text, "%.1f%%", value * 100);
        return result;
    default:
        snprintf(result.text, sizeof result.text, "%.*g", value == trunc(value) ? 15 : 6, value);
        return result;
    }
}

static bool split_quantity(Bytes text, double *number, Bytes *suffix)
{
    text = bytes_trim(text);
    size_t digits = 0;
    while (digits < text.len && (isdigit(text.ptr[digits]) || text.ptr[digits] == '.'))
        digits++;
    *suffix = bytes_trim(bytes_skip(text, digits));
    bytes_eat(suffix, "\u00a0");
    return bytes_to_real(bytes_take(text, digits), number);
}

static bool parse_scaled(Bytes text, const Scale *scales, size_t count, int64_t *result)
{
    double number;
    Bytes suffix;
    if (!split_quantity(text, &number, &suffix))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (bytes_is_ignoring_case(suffix, scales[i].name) && number * scales[i].size < 0x1p62) {
            *result = llround(number * scales[i].size);
            return true;
        }
    }
    return false;
}

bool units_parse_duration(Bytes text, int64_t *ns, Error *err)
{
    static const Scale scales[] = {
        {"", 1e9},    {"ns", 1},   {"us", 1e3},   {"µs", 1e3},   {"ms", 1e6},    {"s", 1e9},
        {"sec", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9},
    };
    return parse_scaled(text, scales, COUNT_OF(scales), ns) ||
           error_set(err, ERROR_USAGE, "\"%.*s\" is not a duration such as 250ms, 10s or 2m",
                     BYTES_ARG(text));
}

bool units_parse_electric(Bytes text, double *value, Unit *unit)
{
    static const struct {
        Unit unit;
        const Scale *scales;
        size_t count;
    } kinds[] = {{UNIT_JOULES, energies, COUNT_OF(energies)},
                 {UNIT_WATTS, powers, COUNT_OF(powers)},
                 {UNIT_AMPERE_HOURS, charges, COUNT_OF(charges)}};
    double number;
    Bytes suffix;
    if (!split_quantity(text, &number, &suffix))
        return false;
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        for (size_t i = 0; i < kinds[k].count; i++) {
            if (bytes_is_ignoring_case(suffix, kinds[k].scales[i].name)) {
                *value = number * kinds[k].scales[i].size;
                *unit = kinds[k].unit;
                return true;
            }
        }
    }
    return false;
}

bool units_parse_size(Bytes text, int64_t *bytes, Error *err)
{
    static const Scale scales[] = {
        {"", 1},         {"b", 1},       {"k", 0x1p10},   {"kb", 0x1p10},
        {"kib", 0x1p10}, {"m", 0x1p20},  {"mb", 0x1p20},  {"mib", 0x1p20},
        {"g", 0x1p30},   {"gb", 0x1p30}, {"gib", 0x1p30},
    };
    return parse_scaled(text, scales, COUNT_OF(scales), bytes) ||
           error_set(err, ERROR_USAGE, "\"%.*s\" is not a size such as 512kb, 64mb or 1gb",
                     BYTES_ARG(text));
}
