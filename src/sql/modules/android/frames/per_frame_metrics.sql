-- The figures that Macrobenchmark gives for each frame. They need Android 12's frame timeline.

CREATE PERFETTO TABLE _frame_figures AS
SELECT f.id AS frame, f.frame_id, ui.dur AS ui_time, a.ts - e.ts AS delay,
  a.ts + a.dur - e.ts - e.dur AS overrun,
  (SELECT sum(d.dur) FROM _frame_drawing d WHERE d.frame = f.id) AS draw_time
FROM _ui_frame f
CROSS JOIN slice ui ON ui.id = f.do_frame_id
LEFT JOIN slice a ON a.id = f.actual_id
LEFT JOIN slice e ON e.id = f.expected_id
WHERE f.has_token;

-- How far each frame, an app's or the display's, went past its deadline. Where apps share a vsync
-- id, the first to start stands for all.
CREATE PERFETTO TABLE android_frames_overrun(
  -- The vsync id
  frame_id LONG,
  -- Actual end less expected end; negative if it had time to spare
  overrun LONG
) AS
SELECT CAST(a.name AS INT) AS frame_id, a.ts + a.dur - e.ts - e.dur AS overrun
FROM (SELECT min(id), name, ts, dur FROM actual_frame_timeline_slice GROUP BY name) a
CROSS JOIN expected_frame_timeline_slice e
  ON e.id = (SELECT min(x.id) FROM expected_frame_timeline_slice x WHERE x.name = a.name)
ORDER BY 1;

-- Each frame's time on the UI thread
CREATE PERFETTO VIEW android_frames_ui_time(
  -- The vsync id
  frame_id LONG,
  -- Length of its doFrame
  ui_time LONG
) AS
SELECT frame_id, ui_time FROM _frame_figures;

-- How late each frame that was drawn began. Where apps share a vsync id, the first stands for all.
CREATE PERFETTO VIEW android_app_vsync_delay_per_frame(
  -- The vsync id
  frame_id LONG,
  -- Actual start less expected start
  app_vsync_delay LONG
) AS
SELECT frame_id, app_vsync_delay FROM android_cpu_time_per_frame;

-- The time that each of those frames spent on the CPU's side
CREATE PERFETTO TABLE android_cpu_time_per_frame(
  -- The vsync id
  frame_id LONG,
  -- Actual start less expected start
  app_vsync_delay LONG,
  -- Length of its doFrame
  do_frame_dur DURATION,
  -- Length of its drawings
  draw_frame_dur DURATION,
  -- The sum of those three
  cpu_time LONG
) AS
SELECT frame_id, delay AS app_vsync_delay, ui_time AS do_frame_dur, draw_time AS draw_frame_dur,
  delay + ui_time + draw_time AS cpu_time
FROM _frame_figures
WHERE frame IN (SELECT min(frame) FROM _frame_figures WHERE delay + draw_time NOTNULL
  GROUP BY frame_id);

-- All of that for each doFrame on the timeline, with verdicts
CREATE PERFETTO TABLE android_frame_stats(
  -- The vsync id
  frame_id LONG,
  -- Actual end less expected end
  overrun LONG,
  -- As above; without a drawing, ui_time and 5 ms
  cpu_time LONG,
  -- Length of its doFrame
  ui_time LONG,
  -- 1 if it overran, else null
  was_jank BOOL,
  -- 1 if cpu_time is over 20 ms, else null
  was_slow_frame BOOL,
  -- The same for 50 ms
  was_big_jank BOOL,
  -- The same for 200 ms
  was_huge_jank BOOL
) AS
SELECT *, nullif(overrun > 0, 0) AS was_jank, nullif(cpu_time > 20e6, 0) AS was_slow_frame,
  nullif(cpu_time > 50e6, 0) AS was_big_jank, nullif(cpu_time > 200e6, 0) AS was_huge_jank
FROM (
  SELECT frame_id, overrun, ui_time + ifnull(delay + draw_time, 5000000) AS cpu_time, ui_time
  FROM _frame_figures
  WHERE overrun NOTNULL);
