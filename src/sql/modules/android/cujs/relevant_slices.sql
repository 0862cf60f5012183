-- The slices that make each frame of a critical user journey, in the app and in SurfaceFlinger.

CREATE PERFETTO MACRO _number_ending(name Expr) RETURNS Expr AS
CAST(regexp_extract($name, ' (\d+)$') AS INT);

-- The finished slices of some name, with their threads and the first number in that name.
CREATE PERFETTO MACRO _numbered_slices(pattern Expr) RETURNS TableOrSubquery AS (
  SELECT id, utid, upid, thread_name, is_main_thread,
    CAST(regexp_extract(name, ' (-?\d+)') AS INT) AS number
  FROM thread_slice
  WHERE name GLOB $pattern AND dur > 0
);

-- The fences that were made during some slices, which have a cuj_id and a vsync.
CREATE PERFETTO MACRO _fences_in(slices TableOrSubquery, kind Expr, maker ColumnName)
RETURNS TableOrSubquery AS (
  SELECT around.cuj_id, around.vsync, around.id AS $maker, _number_ending!(s.name) AS fence_idx
  FROM $slices around
  CROSS JOIN descendant_slice(around.id) s
  WHERE s.name GLOB '*' || $kind || ' fence *'
);

-- A process waits for each kind of fence on a thread of that name.
CREATE PERFETTO TABLE _fence_wait AS
SELECT id, upid, thread_name AS kind, number AS fence_idx
FROM _numbered_slices!('waiting for *') w
WHERE thread_name IN ('GPU completion', 'HWC release');

-- Where one doFrame holds another, the inner one drew.
CREATE PERFETTO TABLE _android_jank_cuj_do_frame_slice AS
SELECT f.cuj_id, f.upid, f.utid, s.*, f.ts_end, f.vsync
FROM _android_jank_cuj_do_frames f
CROSS JOIN slice s ON s.id = f.id
WHERE f.cuj_id IN (SELECT cuj_id FROM android_jank_cuj) AND s.dur > 0
  AND NOT EXISTS (
    SELECT 1 FROM descendant_slice(f.id) WHERE name GLOB 'Choreographer#doFrame [0-9]*');

CREATE PERFETTO TABLE _cuj_drawing AS
SELECT * FROM _numbered_slices!('DrawFrame*') WHERE thread_name = 'RenderThread';

CREATE PERFETTO TABLE _android_jank_cuj_draw_frame_slice AS
SELECT f.cuj_id, d.upid, d.utid, s.*, s.ts + s.dur AS ts_end, f.vsync
FROM _android_jank_cuj_do_frames f
CROSS JOIN _cuj_drawing d ON d.number = f.vsync AND d.upid = f.upid
CROSS JOIN slice s ON s.id = d.id
WHERE f.cuj_id IN (SELECT cuj_id FROM android_jank_cuj);

CREATE PERFETTO TABLE _android_jank_cuj_gpu_completion_fence AS
SELECT *
FROM _fences_in!(_android_jank_cuj_draw_frame_slice, 'GPU completion', draw_frame_slice_id);

CREATE PERFETTO TABLE _android_jank_cuj_hwc_release_fence AS
SELECT * FROM _fences_in!(_android_jank_cuj_draw_frame_slice, 'HWC release', draw_frame_slice_id);

-- For FROM: each `fence` with `s`, the wait for it in the process that made it.
CREATE PERFETTO MACRO _waits_for(fences TableOrSubquery, kind Expr, maker ColumnName)
RETURNS Expr AS
$fences fence
CROSS JOIN thread_slice maker ON maker.id = fence.$maker
CROSS JOIN _fence_wait w ON w.fence_idx = fence.fence_idx AND w.upid = maker.upid AND w.kind = $kind
CROSS JOIN slice s ON s.id = w.id;

CREATE PERFETTO TABLE _android_jank_cuj_hwc_release_slice AS
SELECT cuj_id, vsync, s.*, s.ts + s.dur AS ts_end, fence.fence_idx, draw_frame_slice_id
FROM _waits_for!(_android_jank_cuj_hwc_release_fence, 'HWC release', draw_frame_slice_id);

CREATE PERFETTO TABLE _android_jank_cuj_gpu_completion_slice AS
SELECT fence.cuj_id, fence.vsync, s.*, s.ts + s.dur AS ts_end, freed.ts_end AS hwc_release_ts_end,
  fence.fence_idx
FROM _waits_for!(_android_jank_cuj_gpu_completion_fence, 'GPU completion', draw_frame_slice_id)
LEFT JOIN _android_jank_cuj_hwc_release_slice freed
  ON freed.draw_frame_slice_id = fence.draw_frame_slice_id AND freed.cuj_id = fence.cuj_id;

CREATE PERFETTO TABLE _compositor_step AS
SELECT * FROM _numbered_slices!('commit *')
UNION ALL
SELECT * FROM _numbered_slices!('composite *')
UNION ALL
SELECT * FROM _numbered_slices!('onMessageInvalidate *');

-- SurfaceFlinger's work on the frames that showed the journey's. Here vsync is its own.
CREATE PERFETTO TABLE _android_jank_cuj_sf_root_slice AS
SELECT DISTINCT f.cuj_id, step.utid, step.number AS vsync, s.id, s.name, s.ts, s.dur,
  s.ts + s.dur AS ts_end
FROM _android_jank_cuj_do_frames f
CROSS JOIN android_app_to_sf_frame_timeline_match m ON m.app_vsync = f.vsync AND m.app_upid = f.upid
CROSS JOIN _compositor_step step
  ON step.number = m.sf_vsync AND step.upid = m.sf_upid AND step.is_main_thread
CROSS JOIN slice s ON s.id = step.id;

CREATE PERFETTO TABLE _android_jank_cuj_sf_gpu_completion_fence AS
SELECT * FROM _fences_in!(_android_jank_cuj_sf_root_slice, 'GPU completion', sf_root_slice_id);

CREATE PERFETTO TABLE _android_jank_cuj_sf_gpu_completion_slice AS
SELECT cuj_id, vsync, s.*, s.ts + s.dur AS ts_end, fence.fence_idx
FROM _waits_for!(_android_jank_cuj_sf_gpu_completion_fence, 'GPU completion', sf_root_slice_id);

CREATE PERFETTO TABLE _render_engine_drawing AS
SELECT id, utid, upid, ts, ts + dur AS ts_end
FROM thread_slice
WHERE name = 'REThreaded::drawLayers' AND thread_name = 'RenderEngine' AND dur > 0;

-- Only frames that the GPU composed have these.
CREATE PERFETTO TABLE _android_jank_cuj_sf_draw_layers_slice AS
SELECT root.cuj_id, d.utid, root.vsync, s.*, d.ts_end, asked.ts AS ts_compose_surfaces
FROM _android_jank_cuj_sf_root_slice root
CROSS JOIN thread t ON t.id = root.utid
CROSS JOIN descendant_slice(root.id) asked
CROSS JOIN _render_engine_drawing d
  ON d.ts BETWEEN asked.ts AND asked.ts + asked.dur AND d.upid = t.upid
CROSS JOIN slice s ON s.id = d.id
WHERE asked.name = 'composeSurfaces' AND d.ts_end <= asked.ts + asked.dur;
