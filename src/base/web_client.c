#include "base/web_client.h"

#include <curl/curl.h>

#include "base/dynlib.h"
#include "base/file.h"
#include "base/guard.h"
#include "base/os/system.h"
#include "base/os/trust.h"
#include "base/out.h"

// clang-format off
#define CURL_FUNCTIONS(X) \
    X(curl_easy_init) X(curl_easy_cleanup) X(curl_easy_setopt) X(curl_easy_perform) \
    X(curl_easy_getinfo) X(curl_easy_strerror) X(curl_slist_append) X(curl_slist_free_all) \
    X(curl_url) X(curl_url_cleanup) X(curl_url_set) X(curl_url_get) X(curl_free)
// clang-format on
/* These two are also macros that check their arguments. */
#undef curl_easy_setopt
#undef curl_easy_getinfo
DYNLIB_DECLARE(Libcurl, CURL_FUNCTIONS);

enum { CONNECT_SECONDS = 10, SILENT_SECONDS = 300 };

struct WebClient {
    Libcurl curl;
    CURL *handle;
    struct curl_slist *headers;
    WebClientOptions options;
    const char *authorities; /* A file of them, or NULL for the system's. */

    WebRequest request;
    bool is_distrusted;
    uint64_t file_bytes_sent;
    Out *answer;
    Bytes piece; /* The part of the answer in hand. */
};

static bool append_piece(void *context, Error *err)
{
    WebClient *client = context;
    if (client->piece.len > client->options.most_answer_bytes - client->answer->len)
        return error_set(err, ERROR_LIMIT, "the answer is too long");
    out_bytes(client->answer, client->piece);
    return true;
}

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    WebClient *client = context;
    Error told_by_libcurl;
    client->piece = (Bytes){(const uint8_t *)data, size * count};
    return guard_run(append_piece, client, &told_by_libcurl) ? client->piece.len : 0;
}

static size_t send_file(char *buffer, size_t size, size_t count, void *context)
{
    WebClient *client = context;
    int64_t got = file_read_at(client->request.file, client->file_bytes_sent, buffer, size * count);
    if (got < 0)
        return CURL_READFUNC_ABORT;
    client->file_bytes_sent += (uint64_t)got;
    return (size_t)got;
}

static int check_for_stop(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                          curl_off_t sent)
{
    (void)to_get;
    (void)got;
    (void)to_send;
    (void)sent;
    return monitor_stop_requested(((WebClient *)context)->options.monitor);
}

static bool has_trusted_session(WebClient *client, void *session)
{
    const Libcurl *curl = &client->curl;
    CURLU *url = curl->curl_url();
    char *host = NULL;
    bool ok = session && url &&
              curl->curl_url_set(url, CURLUPART_URL, client->request.url, 0) == CURLUE_OK &&
              curl->curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK;
    if (ok && host[0] == '[') /* An IPv6 address. */
        host[strlen(host) - 1] = '\0';
    ok = ok && os_trusts_server(session, host + (host[0] == '['));
    curl->curl_free(host);
    curl->curl_url_cleanup(url);
    return ok;
}

/* Runs once connected, before anything is sent. Given no file of authorities, libcurl asks Schannel
 * to check the certificate. Wine's ignores that request, so the check is also made here. */
static int check_server(void *context, char *address, char *own_address, int port, int own_port)
{
    (void)address, (void)own_address, (void)port, (void)own_port;
    WebClient *client = context;
    struct curl_tlssessioninfo *tls = NULL;
    client->curl.curl_easy_getinfo(client->handle, CURLINFO_TLS_SSL_PTR, &tls);
    client->is_distrusted = tls && tls->backend == CURLSSLBACKEND_SCHANNEL &&
                            !client->authorities &&
                            strncasecmp(client->request.url, "https:", strlen("https:")) == 0 &&
                            !has_trusted_session(client, tls->internals);
    return client->is_distrusted ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static void close_client(void *context)
{
    WebClient *client = context;
    client->curl.curl_easy_cleanup(client->handle);
    client->curl.curl_slist_free_all(client->headers);
}

static void add_header(Arena *arena, WebClient *client, const char *start, const char *value)
{
    if (!value)
        return;
    struct curl_slist *headers =
        client->curl.curl_slist_append(client->headers, arena_printf(arena, "%s %s", start, value));
    if (!headers)
        guard_escape("out of memory");
    client->headers = headers;
}

static void configure(WebClient *client)
{
    __typeof__(client->curl.curl_easy_setopt) set = client->curl.curl_easy_setopt;
    CURL *handle = client->handle;
    set(handle, CURLOPT_HTTPHEADER, client->headers);
    set(handle, CURLOPT_USERNAME, client->options.user);
    set(handle, CURLOPT_PASSWORD, client->options.password);
    set(handle, CURLOPT_NOSIGNAL, 1L);
    set(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    set(handle, CURLOPT_TIMEOUT, client->options.most_seconds);
    set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(handle, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
    set(handle, CURLOPT_WRITEFUNCTION, receive);
    set(handle, CURLOPT_WRITEDATA, client);
    set(handle, CURLOPT_READFUNCTION, send_file);
    set(handle, CURLOPT_READDATA, client);
    set(handle, CURLOPT_XFERINFOFUNCTION, check_for_stop);
    set(handle, CURLOPT_XFERINFODATA, client);
    set(handle, CURLOPT_NOPROGRESS, 0L);
    set(handle, CURLOPT_PREREQFUNCTION, check_server);
    set(handle, CURLOPT_PREREQDATA, client);
    /* Or Windows would refuse a company's own authority that lists no revoked certificates. */
    set(handle, CURLOPT_SSL_OPTIONS, (long)CURLSSLOPT_REVOKE_BEST_EFFORT);
    const char *chosen = os_setting("CURL_CA_BUNDLE");
    client->authorities = chosen ? chosen : os_authorities_file();
    if (client->authorities)
        set(handle, CURLOPT_CAINFO, client->authorities);
}

WebClient *web_client_open(Arena *arena, const WebClientOptions *options, Error *err)
{
    WebClient *client = ARENA_NEW(arena, WebClient);
    *client = (WebClient){.options = *options, .answer = out_to_memory(arena)};
    if (!DYNLIB_LOAD(&client->curl, CURL_FUNCTIONS, SONDE_LIBCURL, err))
        return NULL;
    arena_on_free(arena, close_client, client);
    if (!(client->handle = client->curl.curl_easy_init())) {
        error_set(err, ERROR_IO, "libcurl could not start");
        return NULL;
    }
    add_header(arena, client, "Content-Type:", options->content_type);
    add_header(arena, client, "Authorization: Bearer", options->bearer_token);
    configure(client);
    return client;
}

bool web_client_post(WebClient *client, WebRequest request, WebAnswer *answer, Error *err)
{
    const Libcurl *curl = &client->curl;
    client->request = request;
    client->is_distrusted = false;
    client->file_bytes_sent = client->answer->len = 0;
    bool may_use_proxy =
        client->options.may_use_proxy && bytes_starts_with(bytes_of(request.url), "https:");
    curl->curl_easy_setopt(client->handle, CURLOPT_PROXY, may_use_proxy ? NULL : "");
    curl->curl_easy_setopt(client->handle, CURLOPT_URL, request.url);
    curl->curl_easy_setopt(client->handle, CURLOPT_POSTFIELDS, request.body.ptr);
    curl->curl_easy_setopt(client->handle, CURLOPT_POSTFIELDSIZE_LARGE,
                           (curl_off_t)(request.body.ptr ? request.body.len : request.file_size));
    CURLcode code = curl->curl_easy_perform(client->handle);
    if (client->is_distrusted)
        code = CURLE_PEER_FAILED_VERIFICATION;

    curl_off_t retry_after = 0;
    curl->curl_easy_getinfo(client->handle, CURLINFO_RETRY_AFTER, &retry_after);
    *answer = (WebAnswer){
        .body = out_contents(client->answer),
        .retry_after_seconds = MAX_OF(retry_after, 0),
        .is_hopeless = code == CURLE_URL_MALFORMAT || code == CURLE_PEER_FAILED_VERIFICATION,
    };
    curl->curl_easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &answer->status);
    return code == CURLE_OK || (monitor_continue(client->options.monitor, err) &&
                                error_set(err, ERROR_IO, "%s", curl->curl_easy_strerror(code)));
}

typedef struct {
    Libcurl curl;
    CURLU *url;
    char *part; /* The last one asked for. */
} ParsedAddress;

static void free_address(void *context)
{
    ParsedAddress *parsed = context;
    parsed->curl.curl_free(parsed->part);
    parsed->curl.curl_url_cleanup(parsed->url);
}

static const char *part_of(Arena *arena, ParsedAddress *parsed, CURLUPart part)
{
    parsed->curl.curl_free(parsed->part);
    parsed->part = NULL;
    unsigned flags = part == CURLUPART_PORT ? 0 : CURLU_URLDECODE;
    return parsed->curl.curl_url_get(parsed->url, part, &parsed->part, flags) == CURLUE_OK
               ? arena_cstring(arena, bytes_of(parsed->part))
               : NULL;
}

bool web_address_parse(Arena *arena, const char *text, WebAddress *address, Error *err)
{
    ParsedAddress *parsed = ARENA_NEW(arena, ParsedAddress);
    if (!DYNLIB_LOAD(&parsed->curl, CURL_FUNCTIONS, SONDE_LIBCURL, err))
        return false;
    arena_on_free(arena, free_address, parsed);
    if (!(parsed->url = parsed->curl.curl_url()))
        guard_escape("out of memory");
    if (!strstr(text, "://") || parsed->curl.curl_url_set(parsed->url, CURLUPART_URL, text,
                                                          CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK)
        return error_set(err, ERROR_USAGE, "that is not an address");
    address->user = part_of(arena, parsed, CURLUPART_USER);
    address->password = part_of(arena, parsed, CURLUPART_PASSWORD);
    address->host = part_of(arena, parsed, CURLUPART_HOST);
    address->port = part_of(arena, parsed, CURLUPART_PORT);
    address->path = part_of(arena, parsed, CURLUPART_PATH);
    address->query = part_of(arena, parsed, CURLUPART_QUERY);
    return true;
}
