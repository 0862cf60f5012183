#include "model/listings.h"

TABLE_DEFINE(listing, LISTING_COLUMNS, "What the trace lists, for the views that show each kind")
