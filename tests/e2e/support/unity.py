"""A small game laid out as Unity builds one, and a profile of it.

As a program, it writes both into the folder that is its argument."""

import json
import pathlib
import re
import sys

from . import libraries as lib
from .perf_builder import PerfData

PLAYER = """\
using UnityEngine;

public class Player : MonoBehaviour
{
    int score;
    // </script><b>\x1b[31m
    void Update()
    {
        score += 7;
        score = score / Enemy_Boss.health;
        Think();
    }

    IEnumerator Think()
    {
        yield return score ^= 5;
    }
}
"""
HOT_LINE, CALL_LINE = 10, 11
HOT_TEXT = PLAYER.splitlines()[HOT_LINE - 1].strip()
SOURCE_PATH = r"D:\build\Game\Assets\Scripts\Player.cs"
GENERATED = """\
#define IL2CPP_EXTERN_C extern "C" __attribute__((noinline, visibility("hidden")))
volatile int score, health;
IL2CPP_EXTERN_C void GC_mark_from() {{ score = 1; }}
IL2CPP_EXTERN_C void Enemy_Boss_Roar_m{1}() {{ score = 2; }}
IL2CPP_EXTERN_C void U3CThinkU3Ed__{ordinal}_MoveNext_m{2}()
{{
    //<source_info:{path}:16>
    score = score ^ 5;
}}
IL2CPP_EXTERN_C void Player_Update_m{0}()
{{
    //<source_info:{path}:9>
    score = score + 7;
    //<source_info:{path}:10>
    int L_0 = score;
    int L_1 = health;
    score = L_0 / L_1;
    //<source_info:{path}:11>
    U3CThinkU3Ed__{ordinal}_MoveNext_m{2}();
    score = 0;
}}
"""
SIGNATURES = """\
Player_Update_m{0}\tSystem.Void Game.Player::Update()\tAssembly-CSharp
Enemy_Boss_Roar_m{1}\tSystem.Void Game.Enemy_Boss::Roar()\tAssembly-CSharp
U3CThinkU3Ed__{ordinal}_MoveNext_m{2}\tSystem.Boolean Game.Player/<Think>d__{ordinal}::MoveNext()\tA
NULL\tSystem.Void Game.Player::Unused()\tAssembly-CSharp
"""
MACHINES = {
    **lib.TARGETS,
    "thumb": [*lib.TARGETS["thumb"], "-mcpu=cortex-a15"],
    "arm": ["--target=armv7a-linux-androideabi", "-marm", "-mcpu=cortex-a15"],
}


class Game:
    """symbols.zip, game.apk, il2cppOutput with its Symbols, and the project's Assets."""

    def __init__(self, folder, machine="arm64", build=1):
        self.folder = folder
        self.output = folder / "il2cppOutput"
        self.maps = self.output / "Symbols"
        self.script = folder / "project" / "Assets" / "Scripts" / "Player.cs"
        self.maps.mkdir(parents=True)
        self.script.parent.mkdir(parents=True)
        self.script.write_text(PLAYER)
        self.write_generated(build)
        self.library = lib.Library(folder / "libil2cpp.so")
        flags = ["-O1", "-g", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id"]
        lib.tool("clang", *MACHINES[machine], *flags, self.cpp, "-o", self.library.path)
        debug = self.library.debug_only(folder / "debug").path
        stripped = self.library.stripped(folder / "stripped").path
        self.symbols = lib.archive(folder / "symbols.zip", {"arm64-v8a/libil2cpp.so": debug})
        self.apk = lib.archive(folder / "game.apk", {"lib/arm64-v8a/libil2cpp.so": stripped})

    def write_generated(self, build):
        hashes = [f"{build}{digit}" * 20 for digit in "ABC"]
        text = GENERATED.format(*hashes, ordinal=build, path=SOURCE_PATH)
        self.cpp = self.output / "Assembly-CSharp.cpp"
        self.cpp.write_text(text)
        marks = {
            str(number): int(found[1])
            for number, line in enumerate(text.splitlines(), 1)
            if (found := re.search(r":(\d+)>$", line))
        }
        listed = {r"D:\build\Game\Library\cpp\Assembly-CSharp.cpp": {SOURCE_PATH: marks}}
        (self.maps / "LineNumberMappings.json").write_text(json.dumps(listed, indent=0))
        (self.maps / "MethodMap.tsv").write_text(SIGNATURES.format(*hashes, ordinal=build))

    def function(self, prefix):
        return next(at for name, at in self.library.functions.items() if name.startswith(prefix))

    def instruction(self, mnemonics):
        """The addresses of the last such instruction of Player.Update, and of the next one."""
        listing = lib.tool("llvm-objdump", "-d", "--no-show-raw-insn", self.library.path)
        rows = [(int(at, 16), word) for at, word in re.findall(r"(?m)^ +(\w+):\s+(\w+)", listing)]
        update = self.function("Player_Update")
        pairs = zip(rows, rows[1:])
        return [(at, to) for (at, word), (to, _) in pairs if at in update and word in mnemonics][-1]

    def record(self, path):
        """Of Player.Update's 10 samples, 7 are on its division, 1 on its first instruction and 2 in
        its callee. Two other functions have 5 each."""
        data = PerfData()
        data.comm(lib.PID, "UnityMain")
        base = lib.add_mapping(data, self.library, "/data/app/com.example.game/libil2cpp.so")
        division, _ = self.instruction({"sdiv", "idivl"})
        _, after_call = self.instruction({"bl", "callq"})
        for count, stack in [
            (7, [division]),
            (1, [self.function("Player_Update")[0]]),
            (2, [self.function("U3CThink")[0], after_call]),
            (5, [self.function("Enemy_Boss")[0]]),
            (5, [self.function("GC_mark")[0]]),
        ]:
            for _ in range(count):
                data.sample(lib.PID, [base + address for address in stack])
        return data.write(path)


if __name__ == "__main__":
    root = pathlib.Path(sys.argv[1])
    Game(root).record(root / "unity.data")
