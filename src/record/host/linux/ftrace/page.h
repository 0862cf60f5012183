/* Walks one page of ftrace's ring buffer. Any bytes are safe to read. */
#pragma once

#include "base/cursor.h"

typedef struct {
    Cursor entries;     /* `failed` once the page proves malformed. */
    uint64_t timestamp; /* Of the record last returned. */
    bool follows_loss;  /* The kernel overwrote events before this page. */
} Page;

/* `long_size` is the kernel's: 4 or 8. */
Page page_open(Bytes bytes, size_t long_size);
/* False at the end of the page. */
bool page_next(Page *page, Bytes *record);
