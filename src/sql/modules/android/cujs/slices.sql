-- The finished slices that touch each critical user journey, by thread and by process.

-- For FROM: each row `b` of `spans` with its thread `t` and the slices `s` there.
CREATE PERFETTO MACRO _slices_touching(spans TableOrSubquery) RETURNS Expr AS
$spans b
CROSS JOIN thread t ON t.id = b.utid
CROSS JOIN thread_track k ON k.utid = b.utid
CROSS JOIN slice s ON s.track_id = k.id AND s.ts <= b.ts_end AND s.ts + s.dur >= b.ts AND s.dur > 0;

CREATE PERFETTO MACRO _short_slice_columns() RETURNS Expr AS
s.id, s.ts, s.dur, s.track_id, s.name, s.depth, s.parent_id, s.arg_set_id, s.thread_ts, s.thread_dur,
s.id AS slice_id, s.ts + s.dur AS ts_end;

-- The same for each thread of the process of a span, which has a upid.
CREATE PERFETTO MACRO _process_slices_touching(spans TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT b.cuj_id, t.upid, p.name AS process_name, b.utid, t.name AS thread_name,
    _short_slice_columns!()
  FROM _slices_touching!((SELECT cuj_id, ts, ts_end, utid FROM $spans JOIN thread USING (upid)))
  CROSS JOIN process p ON p.id = t.upid
);

CREATE PERFETTO TABLE _android_jank_cuj_slice AS
SELECT * FROM _process_slices_touching!(_android_jank_cuj_boundary);

CREATE PERFETTO TABLE _android_jank_cuj_main_thread_slice AS
SELECT b.cuj_id, t.upid, b.utid, s.*, s.ts + s.dur AS ts_end
FROM _slices_touching!(_android_jank_cuj_main_thread_cuj_boundary);

CREATE PERFETTO TABLE _android_jank_cuj_render_thread_slice AS
SELECT b.cuj_id, t.upid, b.utid, s.*, s.ts + s.dur AS ts_end
FROM _slices_touching!(_android_jank_cuj_render_thread_cuj_boundary);

CREATE PERFETTO TABLE _android_jank_cuj_sf_slice AS
SELECT * FROM _process_slices_touching!((
  SELECT cuj_id, ts, ts_end, upid
  FROM _android_jank_cuj_sf_main_thread_cuj_boundary JOIN thread USING (utid)));

CREATE PERFETTO TABLE _android_jank_cuj_sf_main_thread_slice AS
SELECT b.cuj_id, t.upid, b.utid, _short_slice_columns!()
FROM _slices_touching!(_android_jank_cuj_sf_main_thread_cuj_boundary);

CREATE PERFETTO TABLE _android_jank_cuj_sf_render_engine_slice AS
SELECT b.cuj_id, t.upid, b.utid, _short_slice_columns!()
FROM _slices_touching!(_android_jank_cuj_sf_render_engine_frame_boundary);
