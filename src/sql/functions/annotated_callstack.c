/* experimental_annotated_callstack: how Android's runtime ran each frame of a stack. */
#include "model/schema_profile.h"
#include "sql/functions/computed_tables.h"

#define ANNOTATION_COLUMNS(X, T)                                                                   \
    X(T, id, Ref, COL_PLAIN, "")                                                                   \
    X(T, annotation, Text, COL_NULLABLE, "")

TABLE_DECLARE(annotation, AnnotationRow, ANNOTATION_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(annotation, ANNOTATION_COLUMNS, "")

typedef enum {
    BEFORE_JAVA,
    WITHIN_JAVA,
    AFTER_TRAMPOLINE, /* The next frame is a native method, even if it is the runtime's. */
} Position;

/* NULL unless the mapping holds Java code. */
static const char *java_mode(Bytes path)
{
    static const struct {
        const char *extension, *mode;
    } files[] = {{".dex", "interp"}, {".vdex", "interp"}, {".jar", "interp"},
                 {".apk", "interp"}, {".oat", "aot"},     {".odex", "aot"}};
    if (bytes_starts_with(path, "/memfd:jit-cache") ||
        bytes_starts_with(path, "/memfd:jit-zygote-cache"))
        return "jit";
    size_t dot = bytes_find_last_byte(path, '.');
    for (size_t i = 0; dot != BYTES_NOT_FOUND && i < COUNT_OF(files); i++)
        if (bytes_starts_with(bytes_skip(path, dot), files[i].extension))
            return files[i].mode;
    return NULL;
}

static bool is_interpreter(Bytes function)
{
    static const char *const prefixes[] = {"nterp_", "Nterp", "ExecuteNterp", "ExecuteSwitchImpl",
                                           "_ZN3art11interpreter"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (bytes_starts_with(function, prefixes[i]))
            return true;
    return false;
}

/* Frames come from the root. NULL if there is nothing to say. */
static const char *annotate(Position *position, Bytes function, Bytes path)
{
    Position before = *position;
    const char *mode = java_mode(path);
    if (before == AFTER_TRAMPOLINE || mode)
        *position = WITHIN_JAVA;
    if (before == AFTER_TRAMPOLINE)
        return NULL;
    if (bytes_is(function, "art_jni_trampoline")) {
        *position = AFTER_TRAMPOLINE;
        return "common-frame";
    }
    Bytes file = bytes_basename(path);
    if (before == WITHIN_JAVA &&
        (bytes_starts_with(file, "libart.so") || bytes_starts_with(file, "libartd.so")))
        return is_interpreter(function) ? "common-frame-interp" : "common-frame";
    return mode;
}

static bool compute(Computation *computation, Error *err)
{
    const Model *model = computation->model;
    int64_t leaf = sqlite3_value_int64(computation->arguments[0]);
    if (sqlite3_value_type(computation->arguments[0]) == SQLITE_NULL)
        return true;
    if (leaf < 0 || leaf >= stack_profile_callsite_row_count(model))
        return error_set(err, ERROR_NOT_FOUND, "stack_profile_callsite has no row with id %lld",
                         (long long)leaf);
    VEC(RowId) stack = {0};
    for (RowId id = (RowId)leaf; id != NO_ROW; id = stack_profile_callsite_parent_id(model, id))
        VEC_PUSH(computation->arena, &stack, id);
    StrPool *strings = strpool_new(computation->arena);
    computation->strings = strings;
    for (Position position = BEFORE_JAVA; stack.len > 0; stack.len--) {
        RowId id = VEC_LAST(&stack);
        FrameRow frame = stack_profile_frame_row(model, stack_profile_callsite_frame_id(model, id));
        StrId path =
            frame.mapping == NO_ROW ? NO_STR : stack_profile_mapping_name(model, frame.mapping);
        const char *text =
            annotate(&position, model_text(model, frame.name), model_text(model, path));
        annotation_append(
            computation->table,
            &(AnnotationRow){.id = id, .annotation = strpool_intern_cstring(strings, text)});
    }
    return true;
}

const ComputedTable computed_annotated_callstack = {.name = "_annotated_callstack",
                                                    .spec = &annotation_spec,
                                                    .argument_count = 1,
                                                    .compute = compute};
