"""ANR files and other thread dumps."""

from support.damage import assert_survives_damage


def thread(name, tid, state, *lines):
    heading = f'"{name}" prio=5 tid={tid} {state}\n  | sysTid={{base}}{tid - 1} nice=0\n'
    return heading + "".join(f"  {line}\n" for line in lines) + "\n"


def process(pid, name, *threads):
    body = "".join(threads).replace("{base}", str(pid // 10))
    return f"----- pid {pid} at 2025-01-31 -----\nCmd line: {name}\n\n{body}----- end {pid} -----\n"


def at(method, line=1):
    return f"at {method}(Shop.java:{line})"


def blocked(address, owner):
    return f"- waiting to lock <0x{address}> (a shop.Cart) held by thread {owner}"


def findings(sonde, text, *args):
    return sonde.json("explain", sonde.write("anr", text), *args)["findings"]


MAIN = thread("main", 1, "Blocked", at("shop.Ui.click", 177), blocked("a", 2))
CALLER = thread(
    "loader",
    2,
    "Native",
    "native: #00 pc 00a1  /system/lib64/libc.so (__ioctl+4) (BuildId: ab12)",
    "at android.os.BinderProxy.transactNative(Native method)",
    at("android.content.pm.IPackageManager$Stub$Proxy.getInfo"),
    at("shop.Loader.run", 20),
    "- locked <0xa> (a shop.Cart)",
)


def server(tid):
    serves = [
        at("com.android.server.Pm.getInfo"),
        at("android.content.pm.IPackageManager$Stub.onTransact"),
    ]
    return thread(
        f"binder:{tid}", tid, "Sleeping", "at java.lang.Thread.sleep(Native method)", *serves
    )


APP = "Subject: Input dispatching timed out\n\n" + process(100, "com.example.shop", MAIN, CALLER)


def test_the_main_thread_is_followed_through_a_lock_and_a_binder_call(sonde):
    (finding,) = findings(sonde, APP + process(200, "system_server", server(3)))
    assert (finding["kind"], finding["cause"], finding["is_inferred"]) == (
        "main_thread_stack",
        "lock",
        True,
    )
    assert "binder:3" in finding["title"] and "sleeps" in finding["title"]
    main, loader, last = finding["notes"]
    assert "shop.Ui.click (Shop.java:177)" in main and "held by loader" in main
    assert "IPackageManager.getInfo" in loader and "shop.Loader.run" in loader
    assert "Pm.getInfo" in last
    assert len(sonde.query("anr", finding["evidence"])) == 3
    assert "Input dispatching timed out" in sonde.run("explain", "anr").stdout


def test_only_the_kernel_can_choose_among_servers(sonde):
    text = APP + process(200, "system_server", server(3), server(4))
    (finding,) = findings(sonde, text)
    assert len(finding["notes"]) == 2 and "does not show which" in finding["notes"][1]
    (finding,) = findings(
        sonde, text + "outgoing transaction 7: 00 from 100:101 to 200:203 code 1\n"
    )
    assert "binder:4" in finding["title"] and not finding["is_inferred"]


IDLE = thread("main", 1, "Native", "at android.os.MessageQueue.nativePollOnce(Native method)")


def test_a_deadlock_is_found_once_and_an_idle_main_thread_is_not_blamed(sonde):
    waits = {2: 3, 3: 4, 4: 3}
    threads = [
        thread(f"t{n}", n, "Blocked", at("shop.A.run"), blocked(to, to)) for n, to in waits.items()
    ]
    idle, deadlock = findings(sonde, process(100, "com.example.shop", IDLE, *threads))
    assert idle["title"] == "The main thread is idle" and "Do not blame" in idle["next_step"]
    assert deadlock["kind"] == "deadlock" and [n[:2] for n in deadlock["notes"]] == ["t3", "t4"]


JSTACK = """Full thread dump OpenJDK 64-Bit Server VM:

"main" #1 prio=5 os_prio=0 tid=0x7f01 nid=0x10 waiting for monitor entry
   java.lang.Thread.State: BLOCKED (on object monitor)
\tat shop.A.one(A.java:1)
\t- waiting to lock <0xa> (a java.lang.Object)
\t- locked <0xb> (a java.lang.Object)

"owner" #2 prio=5 os_prio=0 tid=0x7f02 nid=0x11 waiting for monitor entry
\tat shop.A.two(A.java:2)
\t- waiting to lock <0xb> (a java.lang.Object)
\t- locked <0xa> (a java.lang.Object)

"released" #3 prio=5 os_prio=0 tid=0x7f03 nid=0x12 in Object.wait()
\tat java.lang.Object.wait(java.base@17/Native Method)
\t- waiting on <0xa> (a java.lang.Object)
\t- locked <0xa> (a java.lang.Object)
"""


def test_a_thread_that_waits_on_an_object_does_not_hold_it(sonde):
    (finding,) = findings(sonde, JSTACK)
    assert finding["kind"] == "deadlock" and "held by owner" in finding["notes"][0]


def test_r8_names_are_restored(sonde):
    text = '"main" tid=1 Blocked\n  at k.a (SourceFile:3)\n  - waiting to lock <0x1> (a k)\n'
    sonde.write("mapping.txt", "shop.Cart -> k:\n    void add() -> a\n")
    (finding,) = findings(sonde, text, "--mapping", "mapping.txt")
    assert "(shop.Cart)" in finding["notes"][0] and "at shop.Cart.add" in finding["notes"][0]


def test_a_line_tells_namesakes_apart_and_gives_back_inlined_calls(sonde):
    text = '"main" tid=1 Runnable\n  at k.a(SourceFile:2)\n  at k.a(SourceFile:4)\n  at k.b(S:1)\n'
    mapping = """shop.Cart -> k:
    1:2:int shop.Tax.rate():40:41 -> a
    1:2:int total():10 -> a
    3:5:void add(int):30:32 -> a
    1:1:void one():7:7 -> b
    2:2:void one():8:8 -> b
    1:1:void two(int):9:9 -> b
"""
    (finding,) = findings(sonde, text, "--mapping", sonde.write("mapping.txt", mapping))
    assert finding["notes"][0].split("\n  at shop.")[1:] == [
        "Tax.rate (line 41)",
        "Cart.total (line 10)",
        "Cart.add (line 31)",
        "Cart.one | shop.Cart.two",
    ]


def test_stacks_make_a_flame_graph(sonde):
    stacks = sonde.run("flame", sonde.write("anr", APP), "--folded").stdout.splitlines()
    assert "shop.Ui.click 1" in stacks and any(
        line.endswith("transactNative;__ioctl 1") for line in stacks
    )


def test_a_cut_dump_says_so(sonde):
    assert "truncated" in sonde.run("explain", sonde.write("anr", APP[:-40])).stderr


def test_damage_is_survived(sonde):
    assert_survives_damage(sonde, (APP + process(200, "s", server(3))).encode(), "explain")


def test_a_server_in_the_caller_s_own_process_is_no_rival(sonde):
    text = process(100, "shop", MAIN, CALLER, server(3)) + process(200, "system", server(4))
    said = sonde.run("explain", sonde.write("anr", text)).stdout
    assert "binder:4" in said and "binder:3" not in said


CRASHLYTICS = """# Crashlytics - Stack trace
# Application: com.example.shop

main (blocked):tid=1 systid=50 | waiting to lock <0x0a> (shop.Cart) held by thread 7
       at shop.Ui.click(Ui.kt:3)

pool (io) 1 (timed waiting):tid=7 systid=57
#00 pc 0xd9f5c libc.so (syscall + 28) (BuildId: aa)
       at shop.Loader.run(Loader.kt:9)
"""


def test_crashlytics(sonde):
    path = sonde.write("anr", CRASHLYTICS * 2)
    sql = """select dump, name, tid, state, lock_class, blocker_id
        from sonde_dumped_thread d join thread using (utid) order by d.id"""
    assert sonde.query(path, sql)[2:] == [
        (1, "main", 50, "blocked", "shop.Cart", 3),
        (1, "pool (io) 1", 57, "timed waiting", None, None),
    ]
    assert "shop.Loader.run;syscall 2\n" in sonde.run("flame", path, "--folded").stdout
    said = sonde.run("explain", path).stdout
    assert "com.example.shop" in said and "held by pool (io) 1" in said
