/* The derivations that SQL can read; model/derived.h says what one is. To add one, write a file
 * NAME_derived.c under src/analysis that defines `const Derivation NAME_derived`, without a key.
 *
 * SQL knows each table by its spec's name, and adds an `id` column of row numbers unless the spec
 * has one. The reference lists it under the derivation's `module`, such as "android.binder".
 * A name that starts with "_" stays out of the reference: use that for a table that only a
 * module's views read. */
#pragma once

#include "model/derived.h"

/* The module of the facts that every command shares. */
#define FACTS_MODULE "sonde.facts"

extern const Derivation *const all_derivations[]; /* Ends with NULL. */
