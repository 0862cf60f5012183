#include "trend/direction.h"

static Direction direction_of_name(const FigureName *figure, bool *is_by_unit)
{
    Bytes name = bytes_of(figure->name);
    /* What comes before a query's column is data, such as the name of a slice. */
    return directions_of_name(strcmp(figure->kind, RUN_KIND_SQL) == 0 ? bytes_basename(name) : name,
                              figure->unit == UNIT_NS || figure->unit == UNIT_BYTES ||
                                  units_is_electric(figure->unit),
                              is_by_unit);
}

Direction direction_of(const FigureName *figure, Direction budgeted)
{
    if (figure->direction != DIRECTION_UNKNOWN)
        return figure->direction;
    bool is_metric = strcmp(figure->kind, figures_kind_name(FIGURE_BENCHMARK)) == 0;
    if (run_kind_is_recorded(figure->kind) && !is_metric)
        return DIRECTION_LOWER;
    bool is_by_unit = false;
    Direction named = is_metric ? directions_of_metric(bytes_of(figure->name), figure->unit)
                                : direction_of_name(figure, &is_by_unit);
    if (budgeted == DIRECTION_UNKNOWN || budgeted == named ||
        (is_metric && figure->unit != UNIT_COUNT && named != DIRECTION_UNKNOWN))
        return named;
    /* `startup >= 1ms` may only guard against a run that did nothing. */
    return named == DIRECTION_UNKNOWN || is_by_unit ? budgeted : DIRECTION_UNKNOWN;
}
