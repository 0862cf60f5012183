// Leaves 7,000 bytes through three forms of new, and checks that exceptions still unwind.
#include <cstdint>
#include <new>

namespace shop {

struct alignas(1024) Shelf {
    char bytes[4096];
};

template <typename T> T *keep(T *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

__attribute__((noinline)) void stock()
{
    keep(new char[2000]);
    keep(new (std::nothrow) char[904]);
    keep(new Shelf);
    delete[] keep(new char[50000]);
    delete keep(new Shelf);
}

} // namespace shop

int main()
{
    shop::stock();
    try {
        volatile std::size_t too_much = SIZE_MAX / 4;
        shop::keep(new char[too_much]);
    } catch (const std::bad_alloc &) {
        return 0;
    }
    return 1;
}
