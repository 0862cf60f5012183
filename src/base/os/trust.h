/* Which servers this system trusts, for base/web_client.h. */
#pragma once

#include <stdbool.h>

/* The file of certificate authorities, where a libcurl built on Debian would not find it. Otherwise
 * NULL. */
const char *os_authorities_file(void);

/* Whether the system vouches for the certificate of `host`. `session` is Schannel's handle of a
 * connection, so only Windows ever does. */
bool os_trusts_server(void *session, const char *host);
