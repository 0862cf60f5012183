#include "model/schema_heap.h"
#include "model/schema_trace.h"
#include "support/test.h"
#include "symbols/java_mapping.h"
#include "symbols/symbolize.h"

#define MAPPING                                                                                    \
    "# compiler: R8\n"                                                                             \
    "com.example.Shop -> a.b:\n"                                                                   \
    "# {\"id\":\"sourceFile\",\"fileName\":\"Shop.kt\"}\n"                                         \
    "    java.util.List items -> a\n"                                                              \
    "    1:1:void com.example.Log.note():7:7 -> a\n"                                               \
    "    1:1:void checkout():20 -> a\n"                                                            \
    "    2:5:void checkout():21:24 -> a\n"                                                         \
    "    void add(com.example.Item,int) -> b\n"                                                    \
    "    void remove(com.example.Item[]) -> b\n"                                                   \
    "    void access$0() -> c\n"                                                                   \
    "      # {\"id\":\"com.android.tools.r8.synthesized\"}\n"                                      \
    "    void pay(int) -> c\n"                                                                     \
    "    1:2:void com.example.Util.moved():3:4 -> d\n"                                             \
    "com.example.Item -> it:\n"                                                                    \
    "    int price() -> a\n"

static void assert_restored(void **state, AddedKind kind, const char *text, const char *expected)
{
    JavaMapping *mapping = java_mapping_new(*state);
    Error err;
    assert_true(java_mapping_add(mapping, test_file(*state, BYTES(MAPPING)), &err));
    Out *out = out_to_memory(*state);
    java_mapping_restore(mapping, kind, bytes_of(text), out);
    assert_string_equal(out_cstring(out), expected);
}

static void restores_methods(void **state)
{
    static const char *const cases[][2] = {
        {"a.b.a", "com.example.Shop.checkout"},
        {"a.b.<init>", "com.example.Shop.<init>"},
        {"a.b.c", "com.example.Shop.pay"},
        {"a.b.d", "com.example.Util.moved"},
        {"it.a [DEDUPED]", "com.example.Item.price [DEDUPED]"},
        {"a.b.b", "com.example.Shop.add | com.example.Shop.remove"},
        {"void a.b.b(it[])", "void com.example.Shop.remove(com.example.Item[])"},
        {"it a.b.b(it, int)", "com.example.Item com.example.Shop.add(com.example.Item, int)"},
        {"a.bc.a", "a.bc.a"},
        {"it", "it"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_restored(state, ADDED_JAVA_METHOD, cases[i][0], cases[i][1]);
}

static void restores_names_in_text_but_not_words(void **state)
{
    static const char *const cases[][2] = {
        {"La/b;", "Lcom/example/Shop;"},
        {"VerifyClass it", "VerifyClass com.example.Item"},
        {"android.os.Handler: a.b", "android.os.Handler: com.example.Shop"},
        {"contention at void a.b.a()(SourceFile:3)",
         "contention at void com.example.Shop.checkout()(SourceFile:3)"},
        {"Load it from it.json (it is slow)", "Load it from it.json (it is slow)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_restored(state, ADDED_JAVA_TEXT, cases[i][0], cases[i][1]);
}

static void restores_a_models_classes_fields_and_slices(void **state)
{
    Model *model = model_new(*state);
    HeapClassRow class = heap_graph_class_blank();
    class.name = model_intern(model, BYTES("java.lang.Class<it[]>"));
    heap_graph_class_append(model, &class);
    HeapReferenceRow reference = heap_graph_reference_blank();
    reference.field_name = model_intern(model, BYTES("a.b.a"));
    heap_graph_reference_append(model, &reference);
    SliceRow slice = slice_blank();
    slice.name = reference.field_name;
    slice_append(model, &slice);

    SymbolOptions options = {0};
    VEC_PUSH(*state, &options.mappings, test_file(*state, BYTES(MAPPING)));
    Error err;
    assert_true(symbolize_model(model, &options, NULL, &err));
    assert_bytes(model_text(model, heap_graph_class_deobfuscated_name(model, 0)),
                 "java.lang.Class<com.example.Item[]>");
    assert_bytes(model_text(model, heap_graph_reference_deobfuscated_field_name(model, 0)),
                 "com.example.Shop.items");
    assert_bytes(model_text(model, slice_name(model, 0)), "com.example.Shop.checkout");
}

static void survives_cut_and_changed_files(void **state)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 150; round++) {
        Bytes text = arena_copy(*state, bytes_take(BYTES(MAPPING), 1 + 7 * round));
        ((uint8_t *)text.ptr)[test_random(&seed) % text.len] = (uint8_t)test_random(&seed);
        JavaMapping *mapping = java_mapping_new(*state);
        Error err;
        if (!java_mapping_add(mapping, test_file(*state, text), &err))
            continue;
        Out *out = out_to_memory(*state);
        java_mapping_restore(mapping, ADDED_JAVA_TEXT, BYTES("it a.b.b(it) a.b.a La/b; end"), out);
        assert_true(bytes_ends_with(out_contents(out), "; end"));
    }
}

TEST_MAIN(TEST(restores_methods), TEST(restores_names_in_text_but_not_words),
          TEST(restores_a_models_classes_fields_and_slices), TEST(survives_cut_and_changed_files))
