#include "symbols/demangle.h"

#include "base/out.h"
#include "support/test.h"

static const char *const examples[][2] = {
    {"main", "main"},
    {"_Z", "_Z"},
    {"_Znot_mangled", "_Znot_mangled"},
    {"_ZN4game4tickEPKcl", "game::tick(char const*, long)"},
    {"__ZN4game4tickEv", "game::tick()"},
    {"_ZN4game4tickEv@plt", "game::tick()@plt"},
    {"_ZN4game4tickEv$c303f2d2360db58ed70a2d0ac7ed911b", "game::tick()"},
    {"__dl__ZN6soinfo4linkEv", "[linker]soinfo::link()"},
    {"__dl_memcpy", "[linker]memcpy"},
    {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
    {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write"},
    {"_ZN26_$LT$a..B$u20$as$u20$C$GT$4next17h0123456789abcdefE", "<a::B as C>::next"},
    {"std::rt::_$u7b$$u7b$closure$u7d$$u7d$::h7d0ebd26afb1a225", "std::rt::{{closure}}"},
    {"_RNvCs1234_4game4tick", "game::tick"},
    {"_RNvCs1234_4game4tick.llvm.7", "game::tick"},
    {"_RNCNvC4game4ticks_0B3_", "game::tick::{closure#1}"},
    {"_RNvXC4gameNtB2_5WorldNtNtC4core3ops4Drop4drop", "<game::World as core::ops::Drop>::drop"},
    {"_RINvC1a1fTRShQeEAlj4_Kb1_Kln2a_E", "a::f::<(&[u8], &mut str), [i32; 4], true, -42>"},
    {"_RINvC1a1fFG_UKCRL0_hEjE", "a::f::<for<'a> unsafe extern \"C\" fn(&'a u8) -> usize>"},
    {"_RINvC1a1fDINtC1b2FnThEEp6OutputuNtC1b4SendEL_E",
     "a::f::<dyn b::Fn<(u8,), Output = ()> + b::Send>"},
    {"_RNvC1au8gdel_5qa", "a::gödel"},
    {"_RNvC1a9short", "_RNvC1a9short"},
    {"_RNvB_1a", "_RNvB_1a"},
};

static void gives_the_names_in_the_source(void **state)
{
    Demangler *demangler = demangler_new(*state);
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_bytes(demangle(demangler, bytes_of(examples[i][0])), examples[i][1]);
}

static void survives_cut_and_changed_names(void **state)
{
    Demangler *demangler = demangler_new(*state);
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        Bytes name = bytes_of(examples[i][0]);
        for (size_t round = 0; round < 500; round++) {
            Bytes copy = arena_copy(*state, bytes_take(name, round + 1));
            ((uint8_t *)copy.ptr)[test_random(&seed) % copy.len] = '$' + test_random(&seed) % 87;
            assert_non_null(demangle(demangler, copy).ptr);
        }
    }
}

static void leaves_names_that_would_never_end(void **state)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    Out *cxx = out_to_memory(*state), *rust = out_to_memory(*state);
    out_text(cxx, "_Z1f1a1bIS_S_E");
    for (size_t level = 1; level < 36; level++)
        out_printf(cxx, "S0_IS%c_S%c_S%c_E", digits[level], digits[level], digits[level]);
    out_text(rust, "_RINvC1a1f");
    out_repeat(rust, 'S', 100000);
    out_text(rust, "hE");
    Demangler *demangler = demangler_new(*state);
    assert_bytes(demangle(demangler, out_contents(cxx)), out_cstring(cxx));
    assert_bytes(demangle(demangler, out_contents(rust)), out_cstring(rust));
}

TEST_MAIN(TEST(gives_the_names_in_the_source), TEST(survives_cut_and_changed_names),
          TEST(leaves_names_that_would_never_end))
