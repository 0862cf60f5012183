/* Field numbers of the messages that describe Perfetto's tracks and places in code. */
#pragma once

/* TrackDescriptor */
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_CHROME_PROCESS = 6,
    TRACK_CHROME_THREAD = 7,
    TRACK_COUNTER = 8,
    TRACK_IS_APART = 9,
    TRACK_STATIC_NAME = 10,
    TRACK_CHILD_ORDER = 11,
    TRACK_RANK = 12,
    TRACK_ATRACE_NAME = 13,
    TRACK_DESCRIPTION = 14,
    TRACK_MERGING = 15,
    TRACK_MERGE_KEY = 16,
    TRACK_MERGE_NUMBER = 17,
    TRACK_STATE = 18,
    TRACK_PROCESS_ORDER = 19,
    TRACK_THREAD_ORDER = 20,
};

/* ThreadDescriptor. A ProcessDescriptor has its pid in the same field. */
enum { TASK_PID = 1, TASK_TID = 2 };

/* SourceLocation */
enum { LOCATION_FILE = 2, LOCATION_FUNCTION = 3, LOCATION_LINE = 4 };
