/* Says whose code a function is, from the path of its library. */
#pragma once

#include "analysis/profile/profile.h"
#include "model/schema_profile.h"

/* `package` is that of the app that was profiled, and may be empty. */
CodeOwner owner_of(MappingKind kind, Bytes library, Bytes function, Bytes package);

/* Whether this is ART's own code, which lies between Java methods on a stack. */
bool owner_is_art(Bytes library);
