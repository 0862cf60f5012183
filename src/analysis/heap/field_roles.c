#include "analysis/heap/field_roles.h"

#include "model/heap_names.h"

static bool starts_with_any(Bytes name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (bytes_starts_with(name, *prefixes))
            return true;
    return false;
}

static FieldRole role_of_name(Bytes field)
{
    static const char *const containers[] = {"java.util.",
                                             "java.lang.String.",
                                             "kotlin.collections.",
                                             "android.util.Array",
                                             "android.util.Sparse",
                                             "android.util.LongSparse",
                                             "android.util.LruCache.",
                                             "androidx.collection.",
                                             "android.support.v4.util.",
                                             "com.google.common.collect.",
                                             "kotlin.SynchronizedLazyImpl.",
                                             "kotlin.UnsafeLazyImpl.",
                                             NULL};
    static const char *const frameworks[] = {"java.",
                                             "javax.",
                                             "jdk.",
                                             "sun.",
                                             "com.sun.",
                                             "libcore.",
                                             "dalvik.",
                                             "android.",
                                             "androidx.",
                                             "com.android.internal.",
                                             "com.google.android.material.",
                                             "kotlin.",
                                             "kotlinx.",
                                             "leakcanary.",
                                             "com.squareup.leakcanary.",
                                             NULL};
    /* Of javac, D8, a JVM's lambdas, and Kotlin's lambdas and coroutines. */
    static const char *const captures[] = {"this$", "val$", "f$", "arg$", "$", "L$", NULL};
    /* What a runtime lists among a class's static fields. */
    static const char *const internals[] = {"$class$", "$classOverhead", "$staticOverhead", "<",
                                            NULL};

    size_t dot = bytes_find_last_byte(field, '.');
    if (dot == BYTES_NOT_FOUND)
        return FIELD_CONTAINER;
    if (bytes_is(field, HEAP_REFERENT_FIELD) ||
        bytes_is(field, "java.lang.ref.FinalizerReference.zombie"))
        return FIELD_WEAK;
    if (bytes_starts_with(field, "java.lang.ThreadLocal$") &&
        (bytes_ends_with(field, "$Entry.value") || bytes_ends_with(field, "$Values.table")))
        return FIELD_THREAD_LOCAL;
    Bytes name = bytes_skip(field, dot + 1);
    if (starts_with_any(name, internals))
        return FIELD_FRAMEWORK;
    if (starts_with_any(field, containers))
        return FIELD_CONTAINER;
    if (starts_with_any(field, frameworks))
        return FIELD_FRAMEWORK;
    return starts_with_any(name, captures) ? FIELD_CAPTURE : FIELD_APP;
}

FieldRoles field_roles_new(Arena *arena, const Model *model)
{
    return (FieldRoles){model, ARENA_ARRAY(arena, uint8_t, strpool_id_limit(model->store.strings))};
}

FieldRole field_role(const FieldRoles *roles, RowId reference)
{
    uint8_t *role = &roles->by_name[heap_graph_reference_field_name(roles->model, reference).index];
    if (UNLIKELY(!*role))
        *role = (uint8_t)role_of_name(
            model_text(roles->model, heap_names_field(roles->model, reference)));
    return (FieldRole)*role;
}

Bytes field_short_name(Bytes field)
{
    size_t dot = bytes_find_last_byte(field, '.');
    size_t package_end =
        dot == BYTES_NOT_FOUND ? dot : bytes_find_last_byte(bytes_take(field, dot), '.');
    return package_end == BYTES_NOT_FOUND ? field : bytes_skip(field, package_end + 1);
}
