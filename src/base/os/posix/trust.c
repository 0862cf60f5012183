#include "base/os/trust.h"

#include <unistd.h>

#include "base/bytes.h"

const char *os_authorities_file(void)
{
    /* Red Hat's, and SUSE's. */
    static const char *const files[] = {"/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem"};
    if (access("/etc/ssl/certs/ca-certificates.crt", F_OK) == 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (access(files[i], F_OK) == 0)
            return files[i];
    return NULL;
}

bool os_trusts_server(void *session, const char *host)
{
    (void)session, (void)host;
    return false;
}
