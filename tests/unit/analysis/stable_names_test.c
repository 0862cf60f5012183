#include "analysis/facts/stable_names.h"
#include "support/test.h"

#define HASH "0123456789ABCDEF0123456789ABCDEF01234567"

typedef const char *const Pair[2];

static void check(void **state, Bytes (*stable)(Bytes, Out *), Pair *pairs, size_t count)
{
    Out *buffer = out_to_memory(*state);
    for (size_t i = 0; i < count; i++) {
        const char *wanted = pairs[i][1] ? pairs[i][1] : pairs[i][0];
        assert_bytes(stable(bytes_of(pairs[i][0]), buffer), wanted);
        assert_bytes(stable(bytes_of(wanted), buffer), wanted);
    }
}

static void slices_lose_numbers_and_install_paths(void **state)
{
    static Pair pairs[] = {
        {"Choreographer#doFrame 1234", "Choreographer#doFrame #"},
        {"wait 1.5ms for 0x7f00", "wait # for #"},
        {"Open(/data/app/~~aB-_9x==/com.example.a-Zq_-1w==/base.apk)",
         "Open(/data/app/com.example.a/base.apk)"},
        {"dlopen /data/app/com.example.a-2/lib/arm64/x.so",
         "dlopen /data/app/com.example.a/lib/arm64/x.so"},
        {"Drawing  0.00  0.00 720.00", "Drawing # # #"},
        {"decode h264 facade"},
    };
    check(state, stable_slice_name, pairs, COUNT_OF(pairs));
}

static void a_name_in_a_sentence_has_no_placeholder(void **state)
{
    static Pair pairs[] = {
        {"Texture upload(18) 72x72", "Texture upload 72x72"},
        {"present for Primary display (4619) vsyncIn 3.5ms", "present for Primary display vsyncIn"},
        {"Choreographer#doFrame 1234", "Choreographer#doFrame"},
        {"GPU completion fence 7 has signaled", "GPU completion fence … has signaled"},
        {"send(seq=12, type=KEY)", "send"},
        {"C# job 12 of C#", "C# job … of C#"},
        {"1234", "(a number)"},
        {"onDraw()"},
    };
    check(state, stable_short_name, pairs, COUNT_OF(pairs));
}

static void threads_lose_hexadecimal_counters(void **state)
{
    static Pair pairs[] = {
        {"binder:1234_A", "binder:#_#"},
        {"Binder:902_1F", "Binder:#_#"},
        {"pool-1-thread-12", "pool-#-thread-#"},
        {"Worker-3f", "Worker-#"},
        {"Room-db"},
        {"hwuiTask1"},
    };
    check(state, stable_thread_name, pairs, COUNT_OF(pairs));
}

static void functions_lose_serial_numbers(void **state)
{
    static Pair pairs[] = {
        {"Main$$Lambda.0x00007f11a4001234.apply", "Main$$Lambda.#.apply"},
        {"Main$$Lambda$12/0x0000000800c01234.run", "Main$$Lambda$#/#.run"},
        {"Main$$Lambda$12.1234567.run", "Main$$Lambda$#.#.run"},
        {"LambdaForm$MH.0x0000000800c04400.invoke", "LambdaForm$MH.#.invoke"},
        {"Main$$ExternalSyntheticLambda3.run", "Main$$ExternalSyntheticLambda#.run"},
        {"parse.constprop.0", "parse"},
        {"Player_Update_m" HASH, "Player.Update"},
        {"Vector3_Dot_m" HASH "_inline(Vector3_t" HASH ", MethodInfo const*)", "Vector3.Dot"},
        {"Invoker<Vector3_t" HASH ">::Invoke()", "Invoker<Vector3>::Invoke()"},
        {"U3CRunU3Ed__12_MoveNext_m" HASH, "<Run>d__#.MoveNext"},
        {"Player.<>c__DisplayClass5_1.<Run>b__0", "Player.<>c__DisplayClass#_1.<Run>b__#"},
        {"Player.<Run>g__Step|7_0", "Player.<Run>g__Step|#_0"},
        {"std::__1::sort"},
        {"Outer$1.run"},
        {"libgame.so+0x12345678"},
    };
    check(state, stable_function_name, pairs, COUNT_OF(pairs));
}

TEST_MAIN(TEST(a_name_in_a_sentence_has_no_placeholder),
          TEST(slices_lose_numbers_and_install_paths), TEST(threads_lose_hexadecimal_counters),
          TEST(functions_lose_serial_numbers))
