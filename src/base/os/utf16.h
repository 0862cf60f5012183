/* The system's own conversion from UTF-16. */
#pragma once

#include "base/out.h"

/* Writes UTF-8. `text` starts with a byte order mark, which is dropped. Half of a surrogate pair
 * becomes U+FFFD. */
void os_write_from_utf16(Out *out, Bytes text);
