-- What Android itself counted of each critical user journey, in counters named J<NAME>#figure.

CREATE PERFETTO TABLE _android_jank_cuj_counter AS
SELECT c.ts, k.upid, regexp_extract(k.name, '^J<(.*)>#') AS cuj_name,
  regexp_extract(k.name, '>#(.*)') AS counter_name, CAST(c.value AS INT) AS value
FROM process_counter_track k
CROSS JOIN counter c ON c.track_id = k.id
WHERE k.name GLOB 'J<*>#*' AND k.upid IN (SELECT upid FROM android_jank_cuj);

-- A journey's figures come between its end and that of the next of its name. The system's own
-- interface and launcher write them after the end, and other apps up to 4 ms before.
CREATE PERFETTO TABLE _cuj_report_time AS
SELECT cuj_id, cuj_name, cuj_slice_name, upid, state,
  iif(process_name GLOB 'com.android.*' OR process_name = 'com.google.android.apps.nexuslauncher',
    ts_end, max(ts, ts_end - 4000000)) AS earliest,
  lead(ts_end, 1, trace_end()) OVER (PARTITION BY upid, cuj_name ORDER BY ts_end) AS latest
FROM android_jank_cuj;

CREATE PERFETTO TABLE _cuj_figure AS
SELECT j.cuj_id, c.counter_name, min(c.ts) AS ts, c.value
FROM _cuj_report_time j
CROSS JOIN _android_jank_cuj_counter c
  ON c.cuj_name = j.cuj_name AND c.upid = j.upid AND c.ts BETWEEN j.earliest AND j.latest
GROUP BY 1, 2;

CREATE PERFETTO MACRO _reported(name Expr) RETURNS Expr AS
max(value) FILTER (WHERE counter_name = $name);

CREATE PERFETTO MACRO _missed_callbacks(source Expr) RETURNS Expr AS (
  SELECT count() FROM _cuj_mark m
  WHERE m.cuj = j.cuj_slice_name AND m.upid = j.upid AND m.ts BETWEEN j.earliest AND j.latest
    AND m.mark GLOB 'FT#Missed' || $source || '*'
);

-- Counters are integers, so the weighted ones are written in thousandths.
CREATE PERFETTO TABLE _android_jank_cuj_counter_metrics AS
SELECT j.cuj_id, j.cuj_name, j.upid, j.state, _reported!('totalFrames') AS total_frames,
  _reported!('missedFrames') AS missed_frames, _reported!('missedAppFrames') AS missed_app_frames,
  _reported!('missedSfFrames') AS missed_sf_frames,
  _reported!('maxSuccessiveMissedFrames') AS missed_frames_max_successive,
  _reported!('totalAnimTime') AS anim_duration_ms,
  _reported!('weightedJank') / 1e3 AS weighted_missed_frames,
  _reported!('weightedAppJank') / 1e3 AS weighted_missed_app_frames,
  _reported!('weightedSfJank') / 1e3 AS weighted_missed_sf_frames,
  time_from_ms(_reported!('maxFrameTimeMillis')) AS frame_dur_max,
  _missed_callbacks!('SF') AS sf_callback_missed_frames,
  _missed_callbacks!('HWUI') AS hwui_callback_missed_frames
FROM _cuj_report_time j
LEFT JOIN _cuj_figure f ON f.cuj_id = j.cuj_id
GROUP BY j.cuj_id;
