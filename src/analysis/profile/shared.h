/* The unfiltered profile of a recording, read once and then shared by all who ask.
 * Results last as long as the model. Exhaustion is not among the failures: see base/guard.h. */
#pragma once

#include "analysis/profile/tree.h"
#include "model/derived.h"

/* What profile_read gives with no option but `app`, which may be NULL. */
const Profile *profile_shared(const Model *model, const char *app, Error *err);
/* The same without heaps. It may have no entries. */
const Profile *profile_shared_samples(const Model *model, const char *app, Error *err);

/* The main measure of all processes, heaviest calls first, as sonde_call_tree shows it. */
const CallTree *profile_shared_tree(const Model *model, Error *err);

/* For `needs`. profile_shared_samples may ask for either of the first two. */
extern const Derivation profile_derivation, samples_derivation, call_tree_derived;
