#include "model/literals.h"
#include "model/tracks.h"
#include "support/test.h"

static void each_key_keeps_its_track_and_its_lanes(void **state)
{
    enum { COUNT = 2000 };
    static const TrackKind kinds[] = {{"first"}, {"second"}};
    Model *model = model_new(*state);
    Tracks *tracks = tracks_new(*state, model);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < COUNT; i++) {
            TrackKey key = {&kinds[i % 2], i / 2 % 10, {i / 20 % 10}, i / 200};
            assert_int_equal(tracks_get(tracks, key), 2 * i);
            RowId lane = tracks_lane_begin(tracks, key, 7);
            assert_int_equal(lane, 2 * i + 1);
            assert_int_equal(track_track_group_id(model, lane), i);
        }
    }
}

static void literals_agree_with_the_pool(void **state)
{
    static const char word[] = "word", twin[] = "word";
    Literals literals = {*state, model_new(*state)};
    for (int pass = 0; pass < 2; pass++) {
        assert_int_equal(literals_intern(&literals, NULL).index, 0);
        StrId id = literals_intern(&literals, word);
        assert_bytes(model_text(literals.model, id), "word");
        assert_int_equal(literals_intern(&literals, twin).index, id.index);
    }
}

TEST_MAIN(TEST(each_key_keeps_its_track_and_its_lanes), TEST(literals_agree_with_the_pool))
