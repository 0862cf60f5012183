/* Loads a shared library when it is first needed. Linking libcurl, libpq, libmicrohttpd,
 * libzip, libedit and libdw would add their TLS and other dependencies to every start.
 *
 *     #define CURL_FUNCTIONS(X) X(curl_easy_init) X(curl_easy_perform)
 *     DYNLIB_DECLARE(Curl, CURL_FUNCTIONS);
 *
 *     Curl curl;
 *     if (DYNLIB_LOAD(&curl, CURL_FUNCTIONS, SONDE_LIBCURL, err))
 *         curl.curl_easy_init();
 *
 * The build puts each library's name in config.h. A loaded library is never unloaded. */
#pragma once

#include "base/error.h"
#include "config.h"

#define DYNLIB_FIELD(function) __typeof__(function) *(function);
#define DYNLIB_NAME(function) #function,

#define DYNLIB_DECLARE(Type, FUNCTIONS)                                                            \
    typedef struct {                                                                               \
        FUNCTIONS(DYNLIB_FIELD)                                                                    \
    } Type

#define DYNLIB_LOAD(table, FUNCTIONS, library, err)                                                \
    dynlib_load(library, (const char *const[]){FUNCTIONS(DYNLIB_NAME) NULL}, table, err)

bool dynlib_load(const char *library, const char *const *names, void *table, Error *err);
