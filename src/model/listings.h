/* What a trace lists beside its timeline, such as its GPUs, users or input events. Only SQL reads
 * these, so they share one table: a row is a set of args, and a view gives each kind its columns.
 */
#pragma once

#include "model/args.h"

// clang-format off
#define LISTING_COLUMNS(X, T) \
    X(T, kind,       Text, COL_INDEXED,  "What is listed") \
    X(T, ts,         Int,  COL_NULLABLE, "When, if it happened at some time") \
    X(T, arg_set_id, Ref,  COL_NULLABLE, "Its columns") \
    X(T, details_id, Ref,  COL_NULLABLE, "The args that its view shows as such")
// clang-format on

MODEL_TABLE(listing, ListingRow, LISTING_COLUMNS)
