import assert from "node:assert/strict";
import { test } from "node:test";
import { clampWindow, zoomed } from "../app/timeline/viewport";
import { shorterNames } from "../flame/names";
import { formatShare, formatValue, roundStep, type Unit } from "../shared/units";

test("figures have three digits and a unit", () => {
  const cases: [number, Unit, string][] = [
    [0, "ns", "0"],
    [999, "ns", "999 ns"],
    [12_400_000, "ns", "12.4 ms"],
    [999_900_000, "ns", "1.00 s"],
    [-250_000, "ns", "−250 µs"],
    [3.1 * 2 ** 20, "bytes", "3.10 MiB"],
    [123_456, "count", "123,456"],
    [0.25, "count", "0.25"],
  ];
  for (const [value, unit, text] of cases) assert.equal(formatValue(value, unit), text);
  assert.deepEqual([formatShare(1, 8), formatShare(1, 1e6)], ["12.5%", "<0.1%"]);
  assert.deepEqual([1, 1.1, 30, 600].map(roundStep), [1, 2, 50, 1000]);
});

test("a long name loses its parameters, then its packages", () => {
  assert.equal(shorterNames("a::b::Tree<a::Leaf>::walk(int) const").at(-1), "Tree<…>::walk");
  assert.equal(shorterNames("android.view.View.draw").at(-1), "View.draw");
  assert.equal(shorterNames("java.lang.Class<a.b.Cache>").at(-1), "Class<Cache>");
  assert.equal(shorterNames("Player.<Run>d__3.MoveNext").at(-1), "<Run>d__3.MoveNext");
  assert.equal(shorterNames("[libc.so.6]").at(-1), "[libc.so.6]");
});

test("zooming keeps the anchor in place and the window inside the recording", () => {
  assert.deepEqual(zoomed({ start: 0, end: 8000 }, 2, 0.25), { start: 1000, end: 5000 });
  assert.deepEqual(clampWindow({ start: 7000, end: 11_000 }, 8000), { start: 4000, end: 8000 });
  assert.deepEqual(clampWindow({ start: -1e9, end: 1e9 }, 8000), { start: 0, end: 8000 });
});
