#include "model/schema_symbols.h"

TABLE_DEFINE(added_name, ADDED_NAME_COLUMNS, "Names that came from symbol and mapping files")
