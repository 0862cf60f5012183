/* A profile's weight, grouped by any of its keys. */
#pragma once

#include "analysis/profile/profile.h"
#include "codec/rows.h"

typedef enum {
    REPORT_PROCESS,
    REPORT_COMM,
    REPORT_PID,
    REPORT_TID,
    REPORT_DSO,
    REPORT_SYMBOL,
    REPORT_LINE,
    REPORT_ADDRESS,
    REPORT_OWNER,
    REPORT_KEY_COUNT
} ReportKey;

typedef struct {
    ReportKey items[REPORT_KEY_COUNT];
    size_t len;
} ReportKeys;

/* `thread` and `function` are any one of those that the row groups. */
typedef struct {
    uint32_t thread, function;
    int64_t samples, weight;
    /* With callees. A sample counts once, however often the row is on its stack. */
    int64_t total_samples, total_weight;
} ReportRow;

typedef VEC(ReportRow) ReportRows;

typedef enum { REPORT_BY_SELF, REPORT_BY_TOTAL } ReportOrder;

/* Names such as "dso" and "symbol". Failures are ERROR_USAGE. */
bool report_parse_keys(StringList names, ReportKeys *keys, Error *err);
bool report_has_key(const ReportKeys *keys, ReportKey key);

/* Heaviest first, without excluded functions. Linear in the distinct stacks of each group of
 * threads, whatever their depth. */
ReportRows report_rows(Arena *arena, const Profile *profile, const ProfileMeasure *measure,
                       const ReportKeys *keys, ReportOrder order);

RowColumn report_key_column(ReportKey key);
Value report_key_value(const Profile *profile, const ReportRow *row, ReportKey key);
