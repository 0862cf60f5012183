"""Java leaks: in dumps of a real JVM with stand-ins for Android's classes, and in made ones."""

import json
import pathlib
import shutil
import subprocess
import zipfile

import pytest
from support.heap_builder import BOOLEAN, JAVA_FRAME, OBJECT, HeapTrace, Hprof

# Each has the fields of Android's class that tell its state, and changes them as Android does.
STAND_INS = {
    "android.app.ActivityThread": """{
        static final ActivityThread sCurrentActivityThread = new ActivityThread();
        final java.util.Map<Object, Service> mServices = new java.util.HashMap<>(); }""",
    "android.app.Activity": "{ boolean mDestroyed; public void destroy() { mDestroyed = true; } }",
    "android.app.Service": """{
        ActivityThread mThread; final Object mToken = new Object();
        public void start() {
            mThread = ActivityThread.sCurrentActivityThread; mThread.mServices.put(mToken, this); }
        public void stop() { mThread.mServices.remove(mToken); } }""",
    "android.os.Message": "{ Runnable callback; Message next; }",
    "android.os.MessageQueue": "{ boolean mQuitting; Message mMessages; }",
    "android.os.Handler": """{
        static final MessageQueue sQueue = new MessageQueue();
        public static void post(Runnable callback) {
            Message message = new Message();
            message.callback = callback; message.next = sQueue.mMessages;
            sQueue.mMessages = message; }
        public static void removeAll() { sQueue.mMessages = null; } }""",
    "android.view.View": """{
        public Object mContext, mParent, mAttachInfo; int mWindowAttachCount;
        public View(Object context) { mContext = context; }
        public void attach() { mAttachInfo = new Object(); mWindowAttachCount++; }
        public void detach() { mAttachInfo = null; } }""",
    "android.view.inputmethod.InputMethodManager": """{
        public static final InputMethodManager sInstance = new InputMethodManager();
        public Object mCurRootView, mServedView; }""",
    "androidx.recyclerview.widget.RecyclerView": """extends android.view.View {
        public final java.util.List<Object> mScrap = new java.util.ArrayList<>();
        public RecyclerView(Object context) { super(context); } }""",
    "androidx.lifecycle.Lifecycle": "{ public enum State { DESTROYED, INITIALIZED, RESUMED } }",
    "androidx.lifecycle.LifecycleRegistry": """{
        Lifecycle.State state = Lifecycle.State.INITIALIZED;
        public void end() { state = Lifecycle.State.DESTROYED; } }""",
    "androidx.lifecycle.ViewModel": """{
        boolean mCleared; public void clear() { mCleared = true; } }""",
    "androidx.fragment.app.Fragment": """{
        Object mFragmentManager, mView; boolean mCalled;
        final androidx.lifecycle.LifecycleRegistry mLifecycleRegistry =
            new androidx.lifecycle.LifecycleRegistry();
        public void attach() { mCalled = true; mFragmentManager = new Object(); }
        public void remove() { mCalled = true; mFragmentManager = null; }
        public void destroy() { remove(); mLifecycleRegistry.end(); } }""",
    "leakcanary.KeyedWeakReference": """extends java.lang.ref.WeakReference<Object> {
        long retainedUptimeMillis = 5000; final String description = "a secret description";
        public KeyedWeakReference(Object watched) { super(watched); } }""",
}


@pytest.fixture(scope="module")
def jvm(tmp_path_factory):
    if not shutil.which("javac"):
        pytest.skip("needs a JDK")
    folder = tmp_path_factory.mktemp("leaky")
    for name, body in STAND_INS.items():
        package, _, short = name.rpartition(".")
        (folder / f"{short}.java").write_text(f"package {package}; public class {short} {body}")
    sources = [pathlib.Path(__file__).parent / "leaky/Leaky.java", *folder.glob("*.java")]
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-d", folder, *sources], check=True)
    subprocess.run(["java", "-cp", folder, "com.example.Leaky", folder], check=True)
    return folder


def leaks(sonde, path, *args):
    return [f for f in sonde.json("explain", path, *args)["findings"] if f["kind"] == "leak"]


def short(name):
    return name and name.replace("com.example.", "").replace("Leaky$", "")


def outline(finding):
    leak = finding["leak"]
    marks = "?" * finding["is_inferred"] + "!" * leak["is_framework"]
    return short(leak["suspect"]), (leak["kind"], short(leak["class"]), finding["count"], marks)


def test_each_planted_leak_has_its_path(sonde, jvm):
    found = leaks(sonde, jvm / "leaky.hprof")
    keyboard = "android.view.inputmethod.InputMethodManager"
    assert len(found) == 13
    assert dict(map(outline, found)) == {
        "Bus.listeners": ("activity", "Cart", 3, ""),
        "Leaky.button": ("activity", "Login", 1, ""),
        f"{keyboard}.mServedView": ("activity", "Search", 1, "!"),
        "android.os.Message.callback": ("activity", "Splash", 2, ""),
        "Worker.screen": ("activity", "Upload", 1, ""),
        "java.lang.ThreadLocal$ThreadLocalMap$Entry.value": ("activity", "Editor", 1, ""),
        "Leaky.binder": ("service", "Sync", 1, ""),
        "Leaky.sessions": ("view_model", "Profile", 1, ""),
        "Home.oldTab": ("fragment", "Tab", 1, ""),
        "Home.removedTab": ("fragment", "Tab", 1, "?"),
        "Home.banner": ("view", "android.view.View", 1, "?"),
        "Feed.title": ("view", "android.view.View", 1, ""),
        "Leaky.presenter": ("watched", "Presenter", 1, ""),
    }
    sizes = [finding["leak"]["retained_bytes"] for finding in found]
    assert sizes == sorted(sizes, reverse=True) and 3 << 20 < sizes[0] < 4 << 20
    assert [(s["field"], s["should_be_alive"], s["is_suspect"]) for s in found[0]["leak"]["path"]][
        :3
    ] == [
        ("INSTANCE", "yes", False),
        ("listeners", "unknown", True),
        ("elementData", "unknown", False),
    ]
    assert found[0]["leak"]["path"][-1]["should_be_alive"] == "no"
    assert "Leaked with it: 3 Leaky$Tab." in found[0]["notes"]
    assert [f["title"] for f in found if "Another path" in str(f["notes"])] == [found[0]["title"]]
    assert "secret" not in json.dumps(found)


def test_the_fixed_twin_has_none(sonde, jvm):
    assert leaks(sonde, jvm / "fixed.hprof") == []
    assert "Nothing found" in sonde.run("explain", jvm / "fixed.hprof").stdout
    assert sonde.json("summary", jvm / "fixed.hprof")["java_heap"]["leak_count"] == 0


def test_summary_and_sql_agree_with_explain(sonde, jvm):
    path = jvm / "leaky.hprof"
    found = leaks(sonde, path)
    expected = [(f["leak"]["suspect"], f["count"], f["leak"]["retained_bytes"]) for f in found]
    assert sonde.query(path, "SELECT suspect, count, retained_bytes FROM sonde_leak") == expected
    heap = sonde.json("summary", path)["java_heap"]
    assert (heap["leak_count"], heap["likely_leak_count"]) == (14, 2)
    assert heap["leaks"][0]["suspect"] == expected[0][0]
    assert len(sonde.query(path, found[0]["evidence"])) == 6
    sql = (
        "SELECT kind, part_of IS NULL, count(*) FROM sonde_leak_object WHERE leak_id = 0 GROUP BY 1"
    )
    assert sonde.query(path, sql) == [("activity", 1, 3), ("fragment", 0, 3)]


def activity_class(dump, **fields):
    base = dump.add_class("android.app.Activity", {"mDestroyed": BOOLEAN})
    return dump.add_class("com.example.Main", fields, base)


def test_a_local_variable_makes_a_leak_only_likely(sonde):
    dump = Hprof()
    dump.root(dump.instance(activity_class(dump), mDestroyed=True), JAVA_FRAME)
    (leak,) = leaks(sonde, sonde.write("a.hprof", dump.bytes()))
    assert outline(leak) == (None, ("activity", "Main", 1, "?"))


def test_a_long_chain_of_leaks_is_one(sonde):
    dump = Hprof()
    main, last = activity_class(dump, previous=OBJECT), 0
    for _ in range(3000):
        last = dump.instance(main, mDestroyed=True, previous=last)
    dump.add_class("com.example.App", statics={"shown": dump.instance(main, previous=last)})
    (leak,) = leaks(sonde, sonde.write("a.hprof", dump.bytes()))
    assert outline(leak) == ("Main.previous", ("activity", "Main", 1, ""))
    assert leak["notes"] == ["Leaked with it: 2999 Main."]


def test_leaks_along_a_long_list_are_one_finding(sonde):
    dump = Hprof()
    main, link = activity_class(dump), 0
    node = dump.add_class("com.example.Node", {"next": OBJECT, "screen": OBJECT})
    for _ in range(20000):
        link = dump.instance(node, next=link, screen=dump.instance(main, mDestroyed=True))
    dump.add_class("com.example.App", statics={"history": link})
    (leak,) = leaks(sonde, sonde.write("a.hprof", dump.bytes()))
    assert outline(leak) == ("Node.screen", ("activity", "Main", 20000, ""))


def test_leaks_along_a_list_of_several_classes_are_one_finding(sonde):
    dump = Hprof()
    main, link = activity_class(dump), 0
    node = dump.add_class("com.example.Node", {"edge": OBJECT, "screen": OBJECT})
    edge = dump.add_class("com.example.Edge", {"to": OBJECT})
    kinds = [dump.add_class(f"com.example.Node{i}", superclass=node) for i in range(50)]
    for i in range(3000):
        screen = dump.instance(main, mDestroyed=True)
        link = dump.instance(kinds[i % 50], edge=dump.instance(edge, to=link), screen=screen)
    dump.add_class("com.example.App", statics={"history": link})
    (leak,) = leaks(sonde, sonde.write("a.hprof", dump.bytes()))
    assert (leak["leak"]["suspect"], leak["count"]) == ("com.example.Node.screen", 3000)


def test_two_static_fields_of_one_class_are_two_findings(sonde):
    dump = Hprof()
    main, id = activity_class(dump), dump.new_id()
    first, second = dump.new_id(), dump.new_id()
    dump.add_class("a.Bus", {"screen": OBJECT}, statics={"ui": first, "io": second}, id=id)
    for bus in (first, second):
        dump.instance(id, id=bus, screen=dump.instance(main, mDestroyed=True))
    assert [leak["count"] for leak in leaks(sonde, sonde.write("a.hprof", dump.bytes()))] == [1, 1]


def test_a_queued_task_is_to_be_cancelled(sonde):
    dump = Hprof()
    screen = dump.instance(activity_class(dump), mDestroyed=True)
    task = dump.instance(
        dump.add_class("com.example.Main$1", {"this$0": OBJECT}), **{"this$0": screen}
    )
    pool = dump.add_class("java.util.concurrent.ThreadPoolExecutor", {"workQueue": OBJECT})
    dump.add_class("com.example.App", statics={"io": dump.instance(pool, workQueue=task)})
    assert "Next: Cancel the task" in sonde.run("explain", sonde.write("a", dump.bytes())).stdout


def test_a_mapping_file_uncovers_renamed_libraries(sonde):
    dump = Hprof()
    model = dump.add_class("a.a", {"b": BOOLEAN})
    held = {"c": dump.instance(model, b=True), "d": dump.instance(model)}
    dump.add_class("a.c", statics=held)
    mapping = (
        "androidx.lifecycle.ViewModel -> a.a:\n    boolean mCleared -> b\n"
        "com.example.Cache -> a.c:\n    java.lang.Object last -> c\n"
    )
    path, mapping = sonde.write("a.hprof", dump.bytes()), sonde.write("mapping.txt", mapping)
    (leak,) = leaks(sonde, path, "--mapping", mapping)
    assert outline(leak) == ("Cache.last", ("view_model", "androidx.lifecycle.ViewModel", 1, ""))


def renamed_app(sonde, name, model, flag, is_destroyed=False):
    """Leaks a ViewModel, and perhaps an Activity."""
    dump = Hprof()
    screen = dump.instance(activity_class(dump), mDestroyed=is_destroyed)
    cleared = dump.instance(dump.add_class(model, {flag: BOOLEAN}), **{flag: True})
    dump.add_class("com.example.Cache", statics={"model": cleared, "screen": screen})
    toolbar = dump.add_class("androidx.appcompat.widget.Toolbar", {"e": OBJECT})
    dump.root(dump.instance(toolbar, e=dump.byte_array(1) if "internal" in model else 0))
    return sonde.write(name, dump.bytes())


@pytest.mark.parametrize(
    "model", ["androidx.lifecycle.p0", "a0.b", "com.internal.abc", "androidx.lifecycle.ViewModel"]
)
def test_renamed_libraries_never_count_as_free_of_leaks(sonde, model):
    path = renamed_app(sonde, "a.hprof", model, "c")
    assert "--mapping" in sonde.run("explain", path).stdout
    assert sonde.json("summary", path)["java_heap"]["leak_count"] is None
    mapping = sonde.write(
        "mapping.txt",
        f"androidx.lifecycle.ViewModel -> {model}:\n    boolean mCleared -> c\n"
        "androidx.appcompat.widget.Toolbar -> androidx.appcompat.widget.Toolbar:\n"
        "    java.lang.Object mTitle -> e\n",
    )
    assert "R8" not in sonde.run("explain", path, "--mapping", mapping).stdout
    assert sonde.json("summary", path, "--mapping", mapping)["java_heap"]["leak_count"] == 1


def test_a_library_that_came_obfuscated_hides_nothing(sonde):
    path = renamed_app(sonde, "a.hprof", "com.google.android.gms.common.a", "c")
    assert sonde.json("summary", path)["java_heap"]["leak_count"] == 0


def test_a_partial_count_is_gated_but_keeps_no_budget_for_the_whole(sonde):
    before = renamed_app(sonde, "a.hprof", "a0.b", "c")
    after = renamed_app(sonde, "b.hprof", "a0.b", "c", is_destroyed=True)
    said = sonde.run("diff", before, after, "--check", status=3).stdout
    assert "leaked objects (partial)" in said and said.count("--mapping") == 1
    sonde.run("trend", "add", "--db", "t.db", "--series", "s", after)
    for name, status in (("leaked objects", 3), ("leaked objects (partial)", 0)):
        budgets = sonde.write("budgets", f"{name} <= 1\n")
        sonde.run("trend", "check", "--db", "t.db", "--budgets", budgets, status=status)


def test_a_graph_without_values_says_what_it_cannot_show(sonde):
    thread, record = "android.app.ActivityThread", "android.app.ActivityThread$ActivityClientRecord"
    objects = {
        1: (thread, 8, {"mActivities": 2}),
        2: ("android.util.ArrayMap", 8, {"mArray": 3}),
        3: (record, 8, {"activity": 4}),
        4: ("android.app.Activity", 100, {"mMainThread": 1}),
        5: ("com.example.Cache", 8, {"screen": 6}),
        6: ("android.app.Activity", 100, {"mMainThread": 1}),
    }
    trace = HeapTrace()
    trace.java_dump(1000, objects, [1, 5])
    path = sonde.write("a.pftrace", trace.bytes())
    (leak,) = leaks(sonde, path)
    assert outline(leak) == ("Cache.screen", ("activity", "android.app.Activity", 1, "?"))
    assert "no values of fields" in sonde.run("explain", path).stdout
    assert sonde.json("summary", path)["java_heap"]["leak_count"] is None


def test_two_dumps_give_what_grew_by_class_and_by_path(sonde, jvm):
    done = sonde.run("diff", jvm / "fixed.hprof", jvm / "leaky.hprof", "--check", status=3)
    assert "leaked objects" in done.stdout
    changes = sonde.json("diff", jvm / "fixed.hprof", jvm / "leaky.hprof")["comparison"]["changes"]
    grown = {(c["kind"], c["name"]): c["after"] - c["before"] for c in changes}
    assert grown["memory", "leaked objects"] == 14
    assert grown["java_class", "byte[]"] == pytest.approx(3 << 20, rel=0.01)
    assert (
        grown["java_path", "Leaky$Bus.INSTANCE > Leaky$Bus.listeners > Leaky$Cart.picture"]
        == 3 << 20
    )


def test_a_trend_follows_the_count_of_leaks(sonde, jvm):
    budgets = sonde.write("budgets", "leaked objects <= 0\n")
    for commit, (name, status) in enumerate([("fixed", 0), ("leaky", 3)]):
        sonde.run(
            "trend",
            "add",
            "--db",
            "t.db",
            "--series",
            "s",
            "--commit",
            f"c{commit}",
            jvm / f"{name}.hprof",
        )
        sonde.run("trend", "check", "--db", "t.db", "--budgets", budgets, status=status)
    assert not any(b"secret" in file.read_bytes() for file in sonde.folder.glob("t.db*"))


def test_a_bundle_has_the_leaks_but_no_string_constants(sonde, jvm):
    sonde.run("export", jvm / "leaky.hprof", "-o", "a.sonde")
    with zipfile.ZipFile(sonde.folder / "a.sonde") as bundle:
        assert not any(b"a secret description" in bundle.read(name) for name in bundle.namelist())
    assert leaks(sonde, "a.sonde") == leaks(sonde, jvm / "leaky.hprof")


def test_a_first_leak_fails_a_check(sonde):
    for name, is_destroyed in (("a", False), ("b", True)):
        dump = Hprof()
        dump.root(dump.instance(activity_class(dump), mDestroyed=is_destroyed))
        sonde.write(name, dump.bytes())
    assert "leaked objects" in sonde.run("diff", "a", "b", "--check", status=3).stdout
