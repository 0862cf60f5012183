-- When each thread's work on a critical user journey, and on each of its frames, began and ended.
-- Work begins when it was due, or when the thread finished the frame before if that is later.

-- From each thread's first frame to its last.
CREATE PERFETTO MACRO _over_all_frames(frames TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT *, ts_end - ts AS dur
  FROM (SELECT cuj_id, utid, min(ts) AS ts, max(ts_end) AS ts_end FROM $frames GROUP BY 1, 2)
);

CREATE PERFETTO TABLE _android_jank_cuj_vsync_boundary AS
SELECT cuj_id, upid, layer_id, ifnull(begin_vsync, earliest) AS vsync_min,
  ifnull(end_vsync, latest) AS vsync_max
FROM (
  SELECT cuj_id, min(vsync) AS earliest, max(vsync) AS latest
  FROM _android_jank_cuj_do_frames
  GROUP BY 1)
JOIN android_jank_cuj USING (cuj_id);

-- The timeline's clock can drift after a suspend. So its due time is believed only if the doFrame
-- began within the actual frame, or up to 1 ms before.
CREATE PERFETTO TABLE _cuj_frame_due AS
SELECT f.id, min(due.ts) AS ts
FROM _android_jank_cuj_do_frames f
CROSS JOIN expected_frame_timeline_slice due
  ON due.surface_frame_token = f.vsync AND due.upid = f.upid AND due.dur > 0
CROSS JOIN actual_frame_timeline_slice shown
  ON shown.surface_frame_token = f.vsync AND shown.upid = f.upid
WHERE f.cuj_id IN (SELECT cuj_id FROM android_jank_cuj)
GROUP BY f.id
HAVING f.ts BETWEEN min(shown.ts) - 1000000 AND max(shown.ts + shown.dur);

CREATE PERFETTO TABLE _android_jank_cuj_main_thread_frame_boundary AS
SELECT *, ts_end - ts AS dur
FROM (
  SELECT f.cuj_id, f.utid, f.vsync, f.ts AS ts_do_frame_start, f.ts_end,
    lag(f.ts_end, 1, -1) OVER frames AS ts_prev_do_frame_end, due.ts AS ts_expected,
    ifnull(max(due.ts, lag(f.ts_end, 1, -1) OVER frames), f.ts) AS ts
  FROM _android_jank_cuj_do_frames f
  LEFT JOIN _cuj_frame_due due ON due.id = f.id
  WINDOW frames AS (PARTITION BY f.cuj_id ORDER BY f.vsync));

CREATE PERFETTO TABLE _android_jank_cuj_main_thread_cuj_boundary AS
SELECT * FROM _over_all_frames!(_android_jank_cuj_main_thread_frame_boundary);

-- It ends with its last frame. If that drew nothing, it ends with its slice or its last doFrame.
CREATE PERFETTO TABLE _android_jank_cuj_boundary AS
SELECT *, ts_end - ts AS dur
FROM (
  SELECT c.cuj_id, c.upid, work.ts,
    ifnull(
      (SELECT max(f.ts + f.dur) FROM actual_frame_timeline_slice f
       WHERE f.surface_frame_token = v.vsync_max AND f.upid = c.upid),
      max(c.ts_end, work.ts_end)) AS ts_end
  FROM android_jank_cuj c
  JOIN _android_jank_cuj_vsync_boundary v USING (cuj_id)
  JOIN _android_jank_cuj_main_thread_cuj_boundary work USING (cuj_id));

-- Drawing is due once the UI thread hands the frame over. There is a DrawFrames for each window.
CREATE PERFETTO TABLE _cuj_frame_drawn AS
SELECT cuj_id, utid, vsync, min(ts) AS ts, max(ts + dur) AS ts_end,
  lag(max(ts + dur), 1, -1) OVER (PARTITION BY cuj_id ORDER BY vsync) AS free_ts
FROM _android_jank_cuj_draw_frame_slice
GROUP BY cuj_id, utid, vsync;

CREATE PERFETTO TABLE _android_jank_cuj_render_thread_frame_boundary AS
SELECT *, ts_end - ts AS dur
FROM (
  SELECT d.cuj_id, d.utid, d.vsync, handed.ts AS ts_expected, d.ts AS ts_draw_frame_start,
    d.free_ts AS ts_prev_draw_frame_end, min(d.ts, max(handed.ts, d.free_ts)) AS ts, d.ts_end
  FROM (
    SELECT f.cuj_id, f.vsync, min(s.ts) AS ts
    FROM _android_jank_cuj_do_frames f
    CROSS JOIN descendant_slice(f.id) s
    WHERE s.name = 'postAndWait'
    GROUP BY 1, 2) handed
  JOIN _cuj_frame_drawn d USING (cuj_id, vsync));

CREATE PERFETTO TABLE _android_jank_cuj_render_thread_cuj_boundary AS
SELECT * FROM _over_all_frames!(_android_jank_cuj_render_thread_frame_boundary);

CREATE PERFETTO TABLE _android_jank_cuj_sf_vsync_boundary AS
SELECT cuj_id, min(vsync) AS vsync_min, max(vsync) AS vsync_max
FROM _android_jank_cuj_sf_root_slice
GROUP BY 1;

-- A whole frame is a commit and a composite, or before Android 13 one onMessageInvalidate.
CREATE PERFETTO TABLE _android_jank_cuj_sf_main_thread_frame_boundary AS
SELECT work.cuj_id, work.utid, work.vsync, min(due.ts) AS ts, min(work.ts) AS ts_main_thread_start,
  max(work.ts_end) AS ts_end, max(work.ts_end) - min(due.ts) AS dur
FROM _android_jank_cuj_sf_root_slice work
CROSS JOIN expected_frame_timeline_slice due
  ON due.display_frame_token = work.vsync AND due.surface_frame_token ISNULL
GROUP BY 1, 2, 3
HAVING max(work.name GLOB 'onMessage*')
  OR (max(work.name GLOB 'commit*') AND max(work.name GLOB 'composite*'));

CREATE PERFETTO TABLE _android_jank_cuj_sf_main_thread_cuj_boundary AS
SELECT * FROM _over_all_frames!(_android_jank_cuj_sf_main_thread_frame_boundary);

CREATE PERFETTO VIEW _android_jank_cuj_sf_boundary AS
SELECT cuj_id, ts, ts_end, dur FROM _android_jank_cuj_sf_main_thread_cuj_boundary;

CREATE PERFETTO VIEW _android_jank_cuj_sf_render_engine_frame_boundary AS
SELECT cuj_id, utid, vsync, ts_compose_surfaces AS ts, ts AS ts_draw_layers_start, ts_end,
  ts_end - ts_compose_surfaces AS dur
FROM _android_jank_cuj_sf_draw_layers_slice;
