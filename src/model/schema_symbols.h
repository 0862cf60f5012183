/* What the symbolizer added to a model, so that it can be kept and sent with the recording. */
#pragma once

#include "model/model.h"

/* These numbers are stored in files. */
typedef enum {
    ADDED_FRAME = 0, /* The name or source lines of a native frame. */
    ADDED_JAVA_METHOD = 1,
    ADDED_JAVA_CLASS = 2,
    ADDED_JAVA_FIELD = 3,
    ADDED_JAVA_TEXT = 4, /* Java names inside other text, such as a slice's name. */
    ADDED_KIND_COUNT
} AddedKind;

// clang-format off
#define ADDED_NAME_COLUMNS(X, T) \
    X(T, kind,     Int,  COL_PLAIN,    "What was named") \
    X(T, frame_id, Ref,  COL_NULLABLE, "The native frame") \
    X(T, recorded, Text, COL_NULLABLE, "The Java name as it was recorded") \
    X(T, name,     Text, COL_PLAIN,    "The name that was found")
// clang-format on

MODEL_TABLE(added_name, AddedNameRow, ADDED_NAME_COLUMNS)
