/* A leak in words, rows and JSON. */
#include "analysis/heap/leaks.h"
#include "model/heap_names.h"

enum { MOST_CLASSES_NAMED = 5 };

const char *leak_kind_name(LeakKind kind)
{
    static const char *const names[] = {
        [LEAK_ACTIVITY] = "activity",     [LEAK_SERVICE] = "service", [LEAK_FRAGMENT] = "fragment",
        [LEAK_VIEW_MODEL] = "view_model", [LEAK_WATCHED] = "watched", [LEAK_VIEW] = "view"};
    return names[kind];
}

const char *leak_should_live(Life life)
{
    static const char *const names[] = {[LIFE_UNKNOWN] = "unknown",
                                        [LIFE_ALIVE] = "yes",
                                        [LIFE_LIKELY_OVER] = "probably not",
                                        [LIFE_OVER] = "no"};
    return names[life];
}

static Bytes short_class_name(const Model *model, RowId object)
{
    Bytes name = java_heap_class_name(model, object);
    size_t dot = bytes_find_last_byte(name, '.');
    return dot == BYTES_NOT_FOUND ? name : bytes_skip(name, dot + 1);
}

Value leak_suspect(const Model *model, const Leak *leak)
{
    if (leak->suspect == NO_ROW)
        return value_null();
    Bytes field = model_text(model, heap_names_field(model, leak->suspect));
    bool is_element = bytes_find_byte(field, '.') == BYTES_NOT_FOUND;
    return value_text(is_element ? java_heap_class_name(
                                       model, heap_graph_reference_owner_id(model, leak->suspect))
                                 : field);
}

/* "2 MainActivity, 1 SettingsActivity", of the leaked objects themselves or of their parts. */
static const char *list_classes(Arena *arena, const Model *model, const Leak *leak, bool of_parts)
{
    struct {
        Bytes name;
        size_t count;
    } named[MOST_CLASSES_NAMED];
    size_t used = 0, others = 0;
    for (size_t i = 0; i < leak->objects.len; i++) {
        const LeakedObject *each = &leak->objects.items[i];
        if ((each->part_of != NO_ROW) != of_parts)
            continue;
        Bytes name = short_class_name(model, each->object);
        size_t at = 0;
        while (at < used && !bytes_equal(named[at].name, name))
            at++;
        if (at == used && used < MOST_CLASSES_NAMED) {
            named[used].name = name;
            named[used++].count = 0;
        }
        ++*(at < used ? &named[at].count : &others);
    }
    Out *text = out_to_memory(arena);
    for (size_t i = 0; i < used; i++)
        out_printf(text, "%s%zu %.*s", i ? ", " : "", named[i].count, BYTES_ARG(named[i].name));
    if (others)
        out_printf(text, " and %zu more", others);
    return out_cstring(text);
}

const char *leak_title(Arena *arena, const Model *model, const Leak *leak)
{
    Value suspect = leak_suspect(model, leak);
    const char *holder =
        suspect.type == VALUE_TEXT
            ? arena_cstring(arena, field_short_name(suspect.bytes))
            : arena_printf(arena, "a %s root",
                           model_cstring(model, heap_graph_object_root_type(
                                                    model, leak->path.items[0].step.object)));
    return arena_printf(
        arena, "%s%s: %s, retaining %s, held by %s", leak->doubt ? "Likely leak" : "Leak",
        leak->is_framework ? " inside the framework" : "", list_classes(arena, model, leak, false),
        units_format(UNIT_BYTES, (double)leak->retained_bytes).text, holder);
}

void leak_add_notes(Arena *arena, const Model *model, const Leak *leak, StringList *notes)
{
    if (leak->doubt)
        VEC_PUSH(arena, notes, arena_printf(arena, "Only likely: %s.", leak->doubt));
    if (leak->objects.len > leak->count)
        VEC_PUSH(
            arena, notes,
            arena_printf(arena, "Leaked with it: %s.", list_classes(arena, model, leak, true)));
    if (leak->is_framework)
        VEC_PUSH(arena, notes,
                 "None of the references that could be at fault is the app's own. Either the app "
                 "registered something and left it, or this is a bug in Android or a library.");
    if (leak->has_other_path)
        VEC_PUSH(arena, notes,
                 leak->count == 1
                     ? "Another path holds it too. Dump again after breaking this one."
                     : "Another path holds some of them too. Dump again after breaking this one.");
}

const RowColumn leak_step_columns[LEAK_STEP_COLUMN_COUNT] = {
    {"object_id", "Object"},
    {"class", "Class"},
    {"field", "Holds the next by"},
    {"retained_bytes", "Retained", UNIT_BYTES},
    {"should_be_alive", "Should be alive"},
    {"note", "Note"},
    {"reason", ""},
    {"is_suspect", ""},
    {"root_type", ""},
    {"length", ""}};

void leak_step_values(Arena *arena, const Model *model, const LeakStep *step,
                      Value values[LEAK_STEP_COLUMN_COUNT])
{
    RowId object = step->step.object;
    Value rest = heap_path_note(arena, model, step->step);
    Out *note = out_to_memory(arena);
    if (step->is_suspect)
        out_text(note, "; SUSPECT");
    if (step->reason)
        out_printf(note, "; %s", step->reason);
    if (rest.type == VALUE_TEXT)
        out_printf(note, "; %.*s", BYTES_ARG(rest.bytes));
    const Value row[LEAK_STEP_COLUMN_COUNT] = {
        value_int(object),
        value_text(java_heap_class_name(model, object)),
        heap_path_field(model, step->step),
        value_int(step->retained_bytes),
        value_string(leak_should_live(step->life)),
        note->len ? value_text(bytes_skip(out_contents(note), strlen("; "))) : value_null(),
        value_string(step->reason),
        value_bool(step->is_suspect),
        value_text(model_text(model, heap_graph_object_root_type(model, object))),
        value_int(step->step.length),
    };
    memcpy(values, row, sizeof row);
}

void leak_describe(Arena *arena, const Model *model, const Leak *leak, Section *section)
{
    Sheet *sheet = document_table(section, "path", NULL, leak_step_columns, LEAK_STEP_COLUMN_COUNT);
    for (size_t i = 0; i < leak->path.len; i++) {
        Value values[LEAK_STEP_COLUMN_COUNT];
        leak_step_values(arena, model, &leak->path.items[i], values);
        document_row(sheet, values);
    }
    StringList notes = {0};
    leak_add_notes(arena, model, leak, &notes);
    for (size_t i = 0; i < notes.len; i++)
        document_note(section, "%s", notes.items[i]);
    document_note(section, "Next: %s", leak->advice);
}

void leak_write_json(Arena *arena, const Model *model, const Leak *leak, JsonWriter *json,
                     const char *key)
{
    json_begin_object(json, key);
    json_put_string(json, "kind", leak_kind_name(leak->largest.kind));
    json_put_text(json, "class", java_heap_class_name(model, leak->largest.object));
    json_put_int(json, "object_id", leak->largest.object);
    json_put_int(json, "retained_bytes", leak->retained_bytes);
    json_put(json, "suspect", leak_suspect(model, leak));
    json_put_bool(json, "is_framework", leak->is_framework);
    json_begin_array(json, "path");
    for (size_t i = 0; i < leak->path.len; i++) {
        Value values[LEAK_STEP_COLUMN_COUNT];
        leak_step_values(arena, model, &leak->path.items[i], values);
        json_begin_object(json, NULL);
        for (size_t column = 0; column < LEAK_STEP_COLUMN_COUNT; column++)
            json_put(json, leak_step_columns[column].key, values[column]);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}
