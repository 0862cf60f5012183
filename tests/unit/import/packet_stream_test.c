#include "import/perfetto/packet_stream.h"
#include "support/test.h"

static void a_guess_finds_a_packet_of_compressed_ones(void **state)
{
    (void)state;
    /* A message with field 50 and another, and then a packet with field 50 alone. */
    Bytes view = BYTES("\x0a\x06\x92\x03\x01z\x08\x01\x0a\x04\x92\x03\x01z\x0a");
    assert_int_equal(packet_stream_guess_start(view), 8);
}

TEST_MAIN(TEST(a_guess_finds_a_packet_of_compressed_ones))
