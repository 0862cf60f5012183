#include "serve/trace_processor/summary/messages.h"

/* clang-format off */
static const char *const comparisons[] = {
    "UNKNOWN", "EQUAL", "NOT_EQUAL", "LESS_THAN", "LESS_THAN_EQUAL", "GREATER_THAN",
    "GREATER_THAN_EQUAL", "GLOB", "IS_NULL", "IS_NOT_NULL", NULL,
};

static const char *const aggregations[] = {
    "UNSPECIFIED", "COUNT", "SUM", "MIN", "MAX", "MEAN", "MEDIAN", "DURATION_WEIGHTED_MEAN",
    "PERCENTILE", "COUNT_DISTINCT", "CUSTOM", NULL,
};

static const char *const directions[] = {
    "UNSPECIFIED", "ASC", "DESC", NULL,
};

static const char *const types[] = {
    "DIMENSION_TYPE_UNSPECIFIED", "STRING", "INT64", "DOUBLE", "BOOLEAN", NULL,
};

static const char *const uniquenesses[] = {
    "DIMENSION_UNIQUENESS_UNSPECIFIED", "NOT_UNIQUE", "UNIQUE", NULL,
};

static const char *const polarities[] = {
    "POLARITY_UNSPECIFIED", "HIGHER_IS_BETTER", "LOWER_IS_BETTER", "NOT_APPLICABLE", NULL,
};

static const char *const units[] = {
    "METRIC_UNIT_UNSPECIFIED", "COUNT", "TIME_NANOS", "TIME_MICROS", "TIME_MILLIS", "TIME_SECONDS",
    "TIME_HOURS", "TIME_DAYS", "BYTES", "KILOBYTES", "MEGABYTES", "SECONDS_PER_HOUR",
    "BOUNDED_PERCENTAGE", "PERCENTAGE", "MINUTES_PER_DAY", "MILLI_AMPS", "PERCENT_PER_HOUR",
    "MILLI_AMP_HOURS", "PERCENT_PER_HOUR_LEGACY", "MILLI_WATTS", "COUNT_PER_SECOND",
    "KILOBYTES_PER_HOUR", "MILLI_WATT_HOURS", "COUNT_PER_HOUR", "COUNT_DELTA_PER_HOUR",
    "BYTES_DELTA_PER_HOUR", "CORRELATION_COEFFICIENT", "MILLI_VOLTS", "CELSIUS", "MICRO_AMP_HOURS",
    "TIME_MINS", "DECIBEL_MILLIWATTS", "KILOBYTES_PER_SECOND", NULL,
};
/* clang-format on */

/* A query may hold others. */
enum { QUERY_FIELD_COUNT = 14 };
static const ConfigField query[QUERY_FIELD_COUNT + 1];

static const ConfigField table[] = {
    {"table_name", 1, ONE, FIELD_TEXT},
    {"module_name", 2, ONE, FIELD_TEXT},
    {"column_names", 3, MANY, FIELD_TEXT},
    {0},
};

static const ConfigField dependency[] = {
    {"alias", 1, ONE, FIELD_TEXT},
    {"query", 2, ONE, FIELD_MESSAGE, query},
    {0},
};

static const ConfigField sql[] = {
    {"sql", 1, ONE, FIELD_TEXT},
    {"column_names", 2, MANY, FIELD_TEXT},
    {"preamble", 3, ONE, FIELD_TEXT},
    {"dependencies", 4, MANY, FIELD_MESSAGE, dependency},
    {0},
};

static const ConfigField slices[] = {
    {"slice_name_glob", 1, ONE, FIELD_TEXT},
    {"thread_name_glob", 2, ONE, FIELD_TEXT},
    {"process_name_glob", 3, ONE, FIELD_TEXT},
    {"track_name_glob", 4, ONE, FIELD_TEXT},
    {0},
};

static const ConfigField intersection[] = {
    {"base", 1, ONE, FIELD_MESSAGE, query},
    {"interval_intersect", 2, MANY, FIELD_MESSAGE, query},
    {"partition_columns", 3, MANY, FIELD_TEXT},
    {0},
};

static const ConfigField filter[] = {
    {"column_name", 1, ONE, FIELD_TEXT}, {"op", 2, ONE, FIELD_ENUM, .values = comparisons},
    {"string_rhs", 3, MANY, FIELD_TEXT}, {"double_rhs", 4, MANY, FIELD_DOUBLE},
    {"int64_rhs", 5, MANY, FIELD_INT64}, {0},
};

static const ConfigField aggregate[] = {
    {"column_name", 1, ONE, FIELD_TEXT},
    {"op", 2, ONE, FIELD_ENUM, .values = aggregations},
    {"result_column_name", 3, ONE, FIELD_TEXT},
    {"percentile", 4, ONE, FIELD_DOUBLE},
    {"custom_sql_expression", 5, ONE, FIELD_TEXT},
    {0},
};

static const ConfigField grouping[] = {
    {"column_names", 1, MANY, FIELD_TEXT},
    {"aggregates", 2, MANY, FIELD_MESSAGE, aggregate},
    {0},
};

static const ConfigField selection[] = {
    {"column_name", 1, ONE, FIELD_TEXT},
    {"alias", 2, ONE, FIELD_TEXT},
    {"column_name_or_expression", 3, ONE, FIELD_TEXT},
    {0},
};

static const ConfigField ordering[] = {
    {"column_name", 1, ONE, FIELD_TEXT},
    {"direction", 2, ONE, FIELD_ENUM, .values = directions},
    {0},
};

static const ConfigField order[] = {
    {"ordering_specs", 1, MANY, FIELD_MESSAGE, ordering},
    {0},
};

static const ConfigField query[QUERY_FIELD_COUNT + 1] = {
    {"id", 1, ONE, FIELD_TEXT},
    {"table", 2, ONE, FIELD_MESSAGE, table},
    {"sql", 3, ONE, FIELD_MESSAGE, sql},
    {"simple_slices", 4, ONE, FIELD_MESSAGE, slices},
    {"inner_query", 5, ONE, FIELD_MESSAGE, query},
    {"inner_query_id", 6, ONE, FIELD_TEXT},
    {"interval_intersect", 7, ONE, FIELD_MESSAGE, intersection},
    {"filters", 8, MANY, FIELD_MESSAGE, filter},
    {"group_by", 9, ONE, FIELD_MESSAGE, grouping},
    {"select_columns", 10, MANY, FIELD_MESSAGE, selection},
    {"referenced_modules", 11, MANY, FIELD_TEXT},
    {"limit", 12, ONE, FIELD_INT64},
    {"offset", 13, ONE, FIELD_INT64},
    {"order_by", 14, ONE, FIELD_MESSAGE, order},
    {0},
};

static const ConfigField column[] = {
    {"name", 1, ONE, FIELD_TEXT},         {"type", 2, ONE, FIELD_ENUM, .values = types},
    {"display_name", 3, ONE, FIELD_TEXT}, {"display_help", 4, ONE, FIELD_TEXT},
    {"doc_link", 5, ONE, FIELD_TEXT},     {0},
};

static const ConfigField interned_spec[] = {
    {"key_column_spec", 1, ONE, FIELD_MESSAGE, column},
    {"data_column_specs", 2, MANY, FIELD_MESSAGE, column},
    {"query", 3, ONE, FIELD_MESSAGE, query},
    {0},
};

static const ConfigField metric[] = {
    {"id", 1, ONE, FIELD_TEXT},
    {"dimensions", 2, MANY, FIELD_TEXT},
    {"value", 3, ONE, FIELD_TEXT},
    {"query", 4, ONE, FIELD_MESSAGE, query},
    {"dimensions_specs", 5, MANY, FIELD_MESSAGE, column},
    {"dimension_uniqueness", 6, ONE, FIELD_ENUM, .values = uniquenesses},
    {"bundle_id", 7, ONE, FIELD_TEXT},
    {"unit", 8, ONE, FIELD_ENUM, .values = units},
    {"custom_unit", 9, ONE, FIELD_TEXT},
    {"polarity", 10, ONE, FIELD_ENUM, .values = polarities},
    {"interned_dimension_specs", 11, MANY, FIELD_MESSAGE, interned_spec},
    {0},
};

static const ConfigField value_column[] = {
    {"name", 1, ONE, FIELD_TEXT},         {"unit", 2, ONE, FIELD_ENUM, .values = units},
    {"custom_unit", 3, ONE, FIELD_TEXT},  {"polarity", 4, ONE, FIELD_ENUM, .values = polarities},
    {"display_name", 5, ONE, FIELD_TEXT}, {"display_help", 6, ONE, FIELD_TEXT},
    {"doc_link", 7, ONE, FIELD_TEXT},     {0},
};

static const ConfigField metric_template[] = {
    {"id_prefix", 1, ONE, FIELD_TEXT},
    {"dimensions", 2, MANY, FIELD_TEXT},
    {"value_columns", 3, MANY, FIELD_TEXT},
    {"query", 4, ONE, FIELD_MESSAGE, query},
    {"dimensions_specs", 5, MANY, FIELD_MESSAGE, column},
    {"dimension_uniqueness", 6, ONE, FIELD_ENUM, .values = uniquenesses},
    {"disable_auto_bundling", 7, ONE, FIELD_BOOL},
    {"value_column_specs", 8, MANY, FIELD_MESSAGE, value_column},
    {"interned_dimension_specs", 9, MANY, FIELD_MESSAGE, interned_spec},
    {0},
};

static const ConfigField spec[] = {
    {"metric_spec", 1, MANY, FIELD_MESSAGE, metric},
    {"query", 2, MANY, FIELD_MESSAGE, query},
    {"metric_template_spec", 3, MANY, FIELD_MESSAGE, metric_template},
    {0},
};

static const ConfigField nothing[] = {{0}};

static const ConfigField value[] = {
    {"null_value", 1, ONE, FIELD_MESSAGE, nothing},
    {"double_value", 2, ONE, FIELD_DOUBLE},
    {0},
};

static const ConfigField dimension[] = {
    {"string_value", 1, ONE, FIELD_TEXT},   {"int64_value", 2, ONE, FIELD_INT64},
    {"double_value", 3, ONE, FIELD_DOUBLE}, {"null_value", 4, ONE, FIELD_MESSAGE, nothing},
    {"bool_value", 5, ONE, FIELD_BOOL},     {0},
};

static const ConfigField row[] = {
    {"values", 1, MANY, FIELD_MESSAGE, value},
    {"dimension", 2, MANY, FIELD_MESSAGE, dimension},
    {0},
};

static const ConfigField interned_row[] = {
    {"key_dimension_value", 1, ONE, FIELD_MESSAGE, dimension},
    {"interned_dimension_values", 2, MANY, FIELD_MESSAGE, dimension},
    {0},
};

static const ConfigField interned[] = {
    {"interned_dimension_rows", 2, MANY, FIELD_MESSAGE, interned_row},
    {0},
};

static const ConfigField bundle[] = {
    {"bundle_id", 1, ONE, FIELD_TEXT},
    {"row", 2, MANY, FIELD_MESSAGE, row},
    {"specs", 3, MANY, FIELD_MESSAGE, metric},
    {"interned_dimension_bundles", 4, MANY, FIELD_MESSAGE, interned},
    {0},
};

static const ConfigField pair[] = {
    {"key", 1, ONE, FIELD_TEXT},
    {"value", 2, ONE, FIELD_TEXT},
    {0},
};

static const ConfigField summary[] = {
    {"metadata", 2, MANY, FIELD_MESSAGE, pair},
    {"metric_bundles", 3, MANY, FIELD_MESSAGE, bundle},
    {0},
};

const ConfigField summary_spec_message = {.name = "", .type = FIELD_MESSAGE, .fields = spec};
const ConfigField summary_message = {.name = "", .type = FIELD_MESSAGE, .fields = summary};
