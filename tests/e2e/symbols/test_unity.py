"""A Unity game's C# names, lines and owners."""

import codecs
import pathlib
import shutil

import pytest
from support import doc_examples, unity
from support import libraries as lib
from support.view_recordings import Samples

pytestmark = pytest.mark.skipif(lib.LACKS_TOOLCHAIN, reason="LLVM is not in PATH")

HASH = "0123456789ABCDEF" * 2 + "01234567"
GUESSED = {"Player.Update", "Enemy.Boss_Roar", "<Think>d__1.MoveNext", "GC_mark_from"}
MAPPED = {"Player.Update", "Enemy_Boss.Roar", "Player.<Think>d__1.MoveNext", "GC_mark_from"}


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    return unity.Game(tmp_path_factory.mktemp("game"))


@pytest.fixture
def recording(game, tmp_path):
    return game.record(tmp_path / "perf.data")


def symbols(sonde, *args):
    return {row["symbol"] for row in sonde.json("report", *args, "--sort", "symbol")}


def lines(sonde, *args):
    """The total samples of each line of Player.Update."""
    rows = sonde.json("report", *args, "--symbols", "Player.Update", "--sort", "line")
    return {row["line"].replace("\\", "/").split("/")[-1]: row["total_samples"] for row in rows}


# The function's first instruction comes before any C# line, and after another method's last.
CSHARP_LINES = {"Player.cs:10": 7, "Player.cs:11": 2, "Assembly-CSharp.cpp:11": 1}


def test_names_read_as_csharp(sonde):
    names = {
        "Player_Update_m#": "Player.Update",
        "Player__ctor_m#": "Player..ctor",
        "Player_get_Max_Speed_m#": "Player.get_Max_Speed",
        "TMP_Text_SetText_m#": "TMP_Text.SetText",
        "GC_Collect_m#": "GC.Collect",
        "GPU3D_Draw_m#": "GPU3D.Draw",
        "Transform_get_position_Injected_m#": "Transform.get_position_Injected",
        "List_1_Add_m#_gshared": "List<T>.Add",
        "List_1__ctor_m#_fshared": "List<T>..ctor",
        "Dictionary_2_FindEntry_m#_gshared": "Dictionary<T1,T2>.FindEntry",
        "GameObject_GetComponent_TisRuntimeObject_m#_gshared": "GameObject.GetComponent<object>",
        "Array_Sort_TisString_t_TisInt32U5BU5D_t#_m#": "Array.Sort<string,int[]>",
        "Pool_Get_TisList_1_t#_m#": "Pool.Get<List<T>>",
        "Array_Resize_TisIl2CppFullySharedGenericAny_m#_gshared": "Array.Resize<T>",
        "Enumerator_MoveNext_m#_AdjustorThunk": "Enumerator.MoveNext [AdjustorThunk]",
        "U3CFade_InU3Ed__12_MoveNext_m#": "<Fade_In>d__12.MoveNext",
        "U3CU3Ec_U3CStartU3Eb__3_0_m#": "<>c.<Start>b__3_0",
        "U3CU3Ec__DisplayClass5_1_U3CRunU3Eb__0_m#": "<>c__DisplayClass5_1.<Run>b__0",
        "U3CU3Ec__cctor_m#": "<>c..cctor",
        "_Z60Vector3_Dot_m#_inlinefff": "Vector3.Dot",
        "_Z4CallP49Vector3_t#": "Call(Vector3*)",
        "Hit_t#_marshal_pinvoke": "Hit_marshal_pinvoke",
        "load_m0123": None,
        "hash_m#0": None,
    }
    recording = sonde.write("a.folded", "a 1\n")
    asked = ", ".join(f"demangle('{name.replace('#', HASH)}')" for name in names)
    assert list(sonde.query(recording, f"select {asked}")[0]) == list(names.values())


def test_the_method_map_settles_types_and_stays_with_the_recording(sonde, game, recording):
    assert symbols(sonde, recording, "--symdir", game.symbols) == GUESSED
    assert f"Player_Update_m{'1A' * 20}" in symbols(
        sonde, recording, "--symdir", game.symbols, "--no-demangle"
    )
    sonde.run("import", recording)
    assert symbols(sonde, "last", "--symdir", game.symbols, "--symdir", game.maps) == MAPPED
    assert symbols(sonde, "last") == MAPPED
    sonde.run("export", "last", "-o", "run.sonde")
    assert symbols(sonde, "run.sonde") == MAPPED


def test_namespaces_appear_only_to_tell_methods_apart(sonde):
    rows = [
        ("Timer_Tick", "1", "System.Void Game.Timer::Tick()"),
        ("Timer_Tick", "2", "System.Void Net.Timer::Tick()"),
        ("Enumerator_Next", "3", "A.B`1<C.D> Game.Pool`1/Enumerator<System.Int32>::Next(T)"),
    ]
    text = "".join(f"{name}_m{digit * 40}\t{signature}\tGame\n" for name, digit, signature in rows)
    recording = sonde.write("a.folded", "".join(f"{a}_m{b * 40} 1\n" for a, b, _ in rows))
    assert symbols(sonde, recording, "--symdir", sonde.write("MethodMap.tsv", text)) == {
        "Game.Timer.Tick",
        "Net.Timer.Tick",
        "Pool<T>.Enumerator.Next",
    }


SAVED_AS = {
    "plain": str.encode,
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", ["Symbols/LineNumberMappings.json", "Assembly-CSharp.cpp"])
def test_lines_come_from_either_file_in_a_zip(sonde, game, recording, tmp_path, name, saved):
    members = {
        each: SAVED_AS[saved]((game.output / each).read_text())
        for each in (name, "Symbols/MethodMap.tsv")
    }
    given = ["--symdir", game.symbols, "--symdir", lib.archive(tmp_path / "more.zip", members)]
    assert lines(sonde, recording, *given) == CSHARP_LINES
    assert symbols(sonde, recording, *given) == MAPPED


def test_the_output_of_another_build_gives_no_csharp_lines(sonde, game, recording, tmp_path):
    other = unity.Game(tmp_path / "other", build=2)
    given = ["--symdir", game.symbols, "--symdir", other.output]
    assert all(".cpp:" in line for line in lines(sonde, recording, *given))
    assert "is of another build" in sonde.run("report", recording, "--lines", *given).stderr


def test_line_maps_that_are_damaged_or_disagree_are_named(sonde, game, recording, tmp_path):
    shutil.copytree(game.maps, tmp_path / "old")
    (tmp_path / "old" / "LineNumberMappings.json").write_text('{"a.cpp": {')
    given = ["report", recording, "--lines", "--symdir", game.symbols, "--symdir", "old"]
    assert "LineNumberMappings.json is damaged" in sonde.run(*given).stderr
    assert "neither is used" in sonde.run(*given, "--symdir", game.maps).stderr


def test_diff_follows_methods_from_build_to_build(sonde, game, recording, tmp_path):
    other = unity.Game(tmp_path / "other", build=2)
    given = ["--symdir", game.symbols, "--symdir", other.symbols, "--top", "0"]
    compared = str(sonde.json("diff", recording, other.record(tmp_path / "b.data"), *given))
    assert "'Player.Update'" in compared and "'<Think>d__#.MoveNext'" in compared
    assert "d__1" not in compared and "d__2" not in compared


def test_the_guide_as_written(sonde):
    game = unity.Game(sonde.folder)
    (sonde.folder / "project" / "Assets").rename(sonde.folder / "Assets")
    sonde.run("import", game.record(sonde.folder / "perf.data"))  # In place of `sonde cpu`.
    guides = (pathlib.Path(__file__).parents[3] / "docs" / "guides.md").read_text()
    guide = guides.split("## A Unity game")[1].split("\n## ")[0]
    said = [
        sonde.run(*example.words).stdout
        for example in doc_examples.examples(guide)
        if example.is_whole and example.words[0] in ("summary", "report", "flame")
    ]
    owners, methods, annotated, _ = said
    assert "collector" in owners and "Player.<Think>d__1.MoveNext" in methods
    assert unity.HOT_TEXT in annotated and "sdiv" in annotated
    page = (sonde.folder / "game.html").read_text()
    assert "Enemy_Boss.health" in page and "sdiv" in page


def test_time_goes_to_the_innermost_known_owner(sonde):
    app = "/data/app/com.example.game/lib/arm64/"
    update, pipeline = f"Player_Update_m{HASH}", f"RenderPipelineManager_DoRenderLoop_m{HASH}"
    physics = "InitPlayerLoopCallbacks()::FixedUpdatePhysicsFixedUpdateRegistrator::Forward()"
    loop = ["nativeRender(_JNIEnv*, _jobject*)", "PlayerLoop()"]
    render, invoke, alloc = "Camera::Render()", "ScriptingInvocation::Invoke()", "Alloc(Shader*)"
    samples = Samples(
        {
            app + "libunity.so": [*loop, physics, render, invoke, alloc],
            app + "libil2cpp.so": [update, pipeline, "GC_mark_from", "il2cpp_runtime_invoke"],
            "/vendor/lib64/egl/libGLESv2_adreno.so": ["glDrawElements"],
            "/system/lib64/libc.so": ["memcpy"],
        }
    )
    script = [invoke, "il2cpp_runtime_invoke", update]
    stacks = {
        "scripts": [[*script, "memcpy"], [physics, *script], [render, *script]],
        "engine": [["memcpy"], [*script, alloc]],
        "physics": [[physics, alloc, "memcpy"]],
        "rendering": [[render, alloc], [invoke, pipeline, update], [pipeline, alloc]],
        "collector": [[*script, "GC_mark_from"]],
        "driver": [[render, "glDrawElements", "memcpy"]],
    }
    expected, count = {"other": 1}, 2
    samples.add(1, ["memcpy"])
    for owner, own in stacks.items():
        for stack in own:
            samples.add(count, [*loop, *stack])
            expected[owner] = expected.get(owner, 0) + count
            count += len(expected)
    recording = sonde.write("a.data", samples.bytes())
    rows = sonde.json("report", recording, "--sort", "owner")
    assert {row["owner"]: row["samples"] for row in rows} == expected
    owners = sonde.json("summary", recording)["game"]["owners"]
    assert [(row["owner"], row["weight"]) for row in owners] == [
        (row["owner"], row["weight"]) for row in rows
    ]


def test_the_summary_says_when_owners_lack_names(sonde, game, recording):
    assert "the collector as scripts" in " ".join(sonde.run("summary", recording).stdout.split())
    owners = sonde.json("summary", recording, "--symdir", game.symbols)["game"]["owners"]
    assert [(row["owner"], row["share"]) for row in owners] == [
        ("scripts", 0.75),
        ("collector", 0.25),
    ]
    assert "game" not in sonde.json("summary", sonde.write("a.folded", "main;work 5\n"))
