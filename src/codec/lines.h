/* Streams an input's lines in constant memory. A byte-order mark is dropped, and a line may
 * end in LF, CRLF or, if the input's head has no LF, CR. */
#pragma once

#include "codec/input.h"

enum { LINES_MAX_LENGTH = 16 * 1024 * 1024 };

typedef struct {
    uint64_t number; /* Of the line last returned, from 1. */
    uint64_t offset; /* How much of the input has been buffered, for progress. */
    bool unfinished; /* The line last returned had no ending, so it may be cut short. */

    Arena *arena;
    const Input *input;
    uint8_t *buffer;
    size_t capacity;
    Bytes pending;
    uint8_t ending;
} LineReader;

LineReader lines_open(Arena *arena, const Input *input);
/* `line` has no ending and lasts until the next call. False at the end, where `err->kind` is
 * ERROR_NONE, and on failure. */
bool lines_next(LineReader *reader, Bytes *line, Error *err);

/* For text in memory: takes a line off `rest`, whichever way it ends. */
Bytes lines_cut(Bytes *rest);
