#include "base/os/trust.h"

#include "base/dynlib.h"
#include "base/os/windows/win32.h"

#define SECURITY_WIN32
#include <schannel.h>
#include <security.h>
#include <wincrypt.h>

// clang-format off
#define SESSION_FUNCTIONS(X) X(QueryContextAttributesW)
#define CERTIFICATE_FUNCTIONS(X) \
    X(CertGetCertificateChain) X(CertVerifyCertificateChainPolicy) X(CertFreeCertificateChain) \
    X(CertFreeCertificateContext)
// clang-format on
DYNLIB_DECLARE(Secur32, SESSION_FUNCTIONS);
DYNLIB_DECLARE(Crypt32, CERTIFICATE_FUNCTIONS);

const char *os_authorities_file(void)
{
    return NULL;
}

static bool is_trusted(const Crypt32 *crypt, PCCERT_CONTEXT certificate, wchar_t *host)
{
    char *uses[] = {szOID_PKIX_KP_SERVER_AUTH};
    CERT_CHAIN_PARA wanted = {
        .cbSize = sizeof wanted,
        .RequestedUsage.Usage = {.cUsageIdentifier = COUNT_OF(uses), .rgpszUsageIdentifier = uses}};
    PCCERT_CHAIN_CONTEXT chain;
    if (!crypt->CertGetCertificateChain(NULL, certificate, NULL, certificate->hCertStore, &wanted,
                                        0, NULL, &chain))
        return false;
    SSL_EXTRA_CERT_CHAIN_POLICY_PARA server = {
        .cbSize = sizeof server, .dwAuthType = AUTHTYPE_SERVER, .pwszServerName = host};
    CERT_CHAIN_POLICY_PARA policy = {.cbSize = sizeof policy, .pvExtraPolicyPara = &server};
    CERT_CHAIN_POLICY_STATUS status = {.cbSize = sizeof status};
    /* Wine's policy does not mind a chain that ends before any root, so the chain is asked too. */
    bool is_judged =
        chain->TrustStatus.dwErrorStatus == CERT_TRUST_NO_ERROR &&
        crypt->CertVerifyCertificateChainPolicy(CERT_CHAIN_POLICY_SSL, chain, &policy, &status);
    crypt->CertFreeCertificateChain(chain);
    return is_judged && status.dwError == 0;
}

bool os_trusts_server(void *session, const char *host)
{
    Secur32 security;
    Crypt32 crypt;
    Error absent;
    PCCERT_CONTEXT certificate = NULL;
    FREED wchar_t *name = win32_wide(host);
    if (!name || !DYNLIB_LOAD(&security, SESSION_FUNCTIONS, "secur32.dll", &absent) ||
        !DYNLIB_LOAD(&crypt, CERTIFICATE_FUNCTIONS, "crypt32.dll", &absent) ||
        security.QueryContextAttributesW(session, SECPKG_ATTR_REMOTE_CERT_CONTEXT, &certificate) !=
            SEC_E_OK ||
        !certificate)
        return false;
    bool ok = is_trusted(&crypt, certificate, name);
    crypt.CertFreeCertificateContext(certificate);
    return ok;
}
