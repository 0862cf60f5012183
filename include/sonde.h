/* libsonde: reads Perfetto traces, perf.data and every other recording that `sonde` does, runs
 * PerfettoSQL on them, and gives their summary and call tree.
 *
 * Errors.   A function that can fail takes a SondeError last, which may be NULL. The library
 *           never prints or exits, also when memory runs out.
 * Threads.  A recording, with its queries, belongs to one thread at a time; only sonde_cancel may
 *           be called meanwhile. Different recordings are independent.
 * Text      ends in a NUL. What comes from a recording need not be valid UTF-8.
 * Times     are nanoseconds.
 *
 * Later releases only add functions and enumerators, and change no structure. */
#ifndef SONDE_H
#define SONDE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef _WIN32
#define SONDE_API __attribute__((visibility("default")))
#elif defined(libsonde_EXPORTS)
#define SONDE_API __declspec(dllexport)
#else
#define SONDE_API
#endif

/* Such as "1.1.0". */
SONDE_API const char *sonde_version(void);

typedef enum {
    SONDE_OK = 0,
    SONDE_ERROR_USAGE = 1,       /* The call is wrong. */
    SONDE_ERROR_NOT_FOUND = 2,   /* A file, table, app or kind of data is not there. */
    SONDE_ERROR_PERMISSION = 3,  /* The system or the sandbox refused. */
    SONDE_ERROR_IO = 4,          /* Reading or writing failed. */
    SONDE_ERROR_INVALID = 5,     /* The recording or the SQL is malformed. */
    SONDE_ERROR_UNSUPPORTED = 6, /* It may be valid, but Sonde cannot serve it. */
    SONDE_ERROR_LIMIT = 7,       /* Memory ran out, or a documented limit was passed. */
    SONDE_ERROR_CANCELLED = 8
} SondeStatus;

typedef struct {
    SondeStatus status;
    char message[2048]; /* The cause and, on further lines, the place and the next step. */
} SondeError;

/* ---- Recordings ---- */

typedef struct SondeRecording SondeRecording;

enum {
    SONDE_OPEN_NO_CACHE = 1 << 0, /* Neither read nor write Sonde's cache of parsed recordings. */
    SONDE_OPEN_SANDBOX = 1 << 1   /* SQL may not touch files or other databases. */
};

/* Touching a mapped file that another program has shortened raises SIGBUS, so by default the
 * library works on a copy of each file that it would map. After this call it maps the files
 * themselves, which is faster, and handles SIGBUS for the whole process: a file that shrinks gives
 * SONDE_ERROR_IO, and any other SIGBUS goes to the handler that was there before. Do not replace or
 * block the handler afterwards, or unload the library. */
SONDE_API void sonde_catch_sigbus(void);

/* `name` is a path or, as for the program, a library id or "last". `symbols` is a file or folder
 * to look for symbols in, or NULL. Returns NULL on failure. */
SONDE_API SondeRecording *sonde_open(const char *name, const char *symbols, unsigned flags,
                                     SondeError *error);
/* Also frees its queries and call trees. Accepts NULL. */
SONDE_API void sonde_close(SondeRecording *recording);

/* What was lost or assumed in reading it. NULL past the last. Valid until it is closed. */
SONDE_API const char *sonde_warning(const SondeRecording *recording, size_t index);

/* Makes the sonde_query or sonde_step that is running, or else the next one, fail with
 * SONDE_ERROR_CANCELLED. Safe from any thread and from a signal handler. */
SONDE_API void sonde_cancel(SondeRecording *recording);

/* ---- SQL ---- */

typedef struct SondeQuery SondeQuery;

/* Runs the statements up to the last that has a result, and stands before its first row. Any that
 * follow run after its last row. What they create lasts as long as the recording. Several queries
 * may be open at once. Returns NULL on failure. */
SONDE_API SondeQuery *sonde_query(SondeRecording *recording, const char *sql, SondeError *error);
/* Moves to the next row and returns 1. Returns 0 at the end, and -1 on failure. */
SONDE_API int sonde_step(SondeQuery *query, SondeError *error);
/* Accepts NULL. */
SONDE_API void sonde_query_free(SondeQuery *query);

typedef enum {
    SONDE_NULL = 0,
    SONDE_INT = 1,
    SONDE_REAL = 2,
    SONDE_TEXT = 3,
    SONDE_BLOB = 4
} SondeType;

SONDE_API size_t sonde_column_count(const SondeQuery *query);
/* Columns count from 0. NULL past the last. Valid until the query is freed. */
SONDE_API const char *sonde_column_name(const SondeQuery *query, size_t column);

/* These read the current row. Without one, or past the last column, the value is null.
 * Integers and reals convert to each other; anything else gives 0. */
SONDE_API SondeType sonde_column_type(const SondeQuery *query, size_t column);
SONDE_API int64_t sonde_column_int(const SondeQuery *query, size_t column);
SONDE_API double sonde_column_real(const SondeQuery *query, size_t column);
/* NULL unless the value is text. Valid until the next step. */
SONDE_API const char *sonde_column_text(const SondeQuery *query, size_t column);
/* The same for text or a blob, with its length. */
SONDE_API const void *sonde_column_bytes(const SondeQuery *query, size_t column, size_t *length);

/* ---- Summary ---- */

/* As the program's --format. */
typedef enum { SONDE_FORMAT_TABLE = 0, SONDE_FORMAT_CSV = 1, SONDE_FORMAT_JSON = 2 } SondeFormat;

/* What `sonde summary` prints. `app` narrows it to a package, process name or pid, or is NULL.
 * Release the result with free(). Returns NULL on failure. */
SONDE_API char *sonde_summary(SondeRecording *recording, const char *app, SondeFormat format,
                              SondeError *error);

/* ---- Call trees ---- */

#define SONDE_NO_PARENT SIZE_MAX

typedef struct {
    const char *function, *library;
    size_t parent; /* A lower index, or SONDE_NO_PARENT for an outermost function. */
    size_t depth;
    int64_t self_samples, self_weight;
    int64_t total_samples, total_weight; /* With its callees. */
} SondeCallNode;

typedef struct {
    const char *measure; /* An event such as "cpu-clock", or a heap measure. */
    const char *unit;    /* Of weights: "ns", "bytes" or "count". */
    int64_t samples, weight;
    /* Depth first: each node is followed by its callees, the heaviest first. */
    const SondeCallNode *nodes;
    size_t node_count;
} SondeCallTree;

/* The stacks of all threads, merged. `measure` is as `sonde report --event` takes it, or NULL for
 * the main one. Returns NULL on failure. */
SONDE_API SondeCallTree *sonde_call_tree(SondeRecording *recording, const char *measure,
                                         SondeError *error);
/* Accepts NULL. */
SONDE_API void sonde_call_tree_free(SondeCallTree *tree);

#ifdef __cplusplus
}
#endif

#endif
