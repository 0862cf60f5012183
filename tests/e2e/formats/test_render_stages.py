"""The GPU's render stages, and the Vulkan calls that submit them."""

from support.trace_builder import NEEDS_STATE, STATE_CLEARED, Trace

STAGE, VULKAN = 53, 65
SLICES = "FROM gpu_slice s JOIN gpu_track k ON k.id = s.track_id ORDER BY ts"


def rows(sonde, trace, query):
    return sonde.query(sonde.write("t.pftrace", trace.bytes()), query)


def test_interned_queues_stages_and_contexts(sonde):
    trace = Trace()
    trace.process(10, "game")
    names = [{1: 1, 2: "Fragment", 3: "pixels"}, {1: 2, 2: "Surface", 4: 1}]
    trace.packet({12: {24: names, 23: {1: 77, 2: 10}}}, 1, 2, STATE_CLEARED)
    common = {1: 1, 2: 50, 13: 1, 14: 2, 5: 77}
    trace.packet({STAGE: {**common, 6: {1: "width", 2: "1080"}, 15: [5, 1]}}, 100, 2, NEEDS_STATE)
    trace.packet({STAGE: {**common, 17: "Shadows"}}, 120, 2, NEEDS_STATE)
    query = f"""SELECT k.name, description, s.name AS stage, ts, dur, depth, render_subpasses,
                  render_stage_category, (SELECT name FROM process WHERE upid = s.upid) AS app,
                  extract_arg(arg_set_id, 'width') {SLICES}"""
    assert rows(sonde, trace, query) == [
        ("Fragment", "pixels", "Surface", 100, 50, 0, "0,2,64", 1, "game", "1080"),
        ("Fragment", "pixels", "Shadows", 120, 50, 0, None, 1, "game", None),
    ]


def test_an_old_driver_lists_its_names(sonde):
    trace = Trace()
    trace.packet({STAGE: {7: {2: [{1: "3D"}], 3: [{1: "Binning"}, {1: "Render"}]}}}, 1)
    trace.packet({STAGE: {1: 1, 2: 10, 3: 0, 4: 1}}, 100)
    trace.packet({STAGE: {1: 2, 2: 10, 3: 4, 4: 9}}, 200)
    assert rows(sonde, trace, f"SELECT k.name, s.name AS stage, upid {SLICES}") == [
        ("3D", "Render", None),
        ("Unknown GPU Queue 4", "render stage(9)", None),
    ]


def test_a_submission_and_the_names_that_its_objects_had_then(sonde):
    trace = Trace()
    trace.packet({VULKAN: {2: {1: 5, 2: 10, 3: 11, 5: [16], 6: 3}}}, 50)
    for ts, name in ((90, "sky"), (190, "water")):
        trace.packet({VULKAN: {1: {3: 18, 4: 16, 5: name}}}, ts)
        trace.packet({STAGE: {1: ts, 2: 10, 3: 0, 4: 0, 9: 16, 10: 3, 12: 16}}, ts + 10)
    query = f"SELECT dur, submission_id, render_pass_name, command_buffer_name {SLICES}"
    assert rows(sonde, trace, query) == [
        (5, 3, None, None),
        (10, 3, "sky", None),
        (10, 3, "water", None),
    ]


def test_an_impossible_length_is_counted(sonde):
    trace = Trace()
    for dur in (2**63 - 1, 2**64 - 1, 10):
        trace.packet({STAGE: {1: 1, 2: dur, 3: 0, 4: 0}}, 100)
    query = """SELECT (SELECT group_concat(dur) FROM gpu_slice), value FROM stats
               WHERE name = 'gpu_render_stage_parser_errors'"""
    assert rows(sonde, trace, query) == [("10", 2)]
