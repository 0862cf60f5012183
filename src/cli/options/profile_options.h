/* The options of every command that reads a profile. List `profile_options` among the command's
 * own, with `open_options` and `symbol_options`. */
#pragma once

#include "analysis/profile/annotate.h"
#include "cli/options/open_options.h"

extern const Option profile_options[];

bool profile_options_read(const Invocation *call, ProfileOptions *options, Error *err);

/* The name of one of them that was given, or NULL. */
const char *profile_options_any_given(const Invocation *call);

/* The merged profile of `recordings`, which are opened one at a time. Their warnings are also
 * added to `warnings`, unless that is NULL. NULL on failure. */
Profile *open_profile(const Invocation *call, StringList recordings, const ProfileOptions *options,
                      StringList *warnings, Error *err);

/* As open_profile, and also annotates the heaviest `most` of the functions that --annotate names.
 * The command must take source_options. */
Profile *open_annotated_profile(const Invocation *call, StringList recordings,
                                const ProfileOptions *options, StringList *warnings, size_t most,
                                const Annotations **annotations, Error *err);
