/* The frame of an HTML page that needs no network: a bundle from web/, around JSON that it reads.
 */
#pragma once

#include "base/out.h"

/* `bundle` is the page's folder in web/. `without_script` says what to use instead. */
void page_begin(Out *out, const char *bundle, const char *title, const char *without_script);
/* Write one JSON value between these two. */
void page_begin_data(Out *out, const char *id);
void page_end_data(Out *out);
void page_end(Out *out, const char *bundle);
