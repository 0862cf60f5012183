/* Serves the pages of web/ from the program itself. */
#pragma once

#include "serve/http.h"

/* The document of the page whose source is web/NAME/main.tsx. It asks for its script and its
 * style sheet at assets/NAME.js and assets/NAME.css, relative to its own address. */
bool pages_send_document(HttpCall *call, const char *name, const char *title);

/* The handler for the route of those assets, whose one wildcard is the file's name. */
bool pages_send_asset(HttpCall *call, Error *err);
