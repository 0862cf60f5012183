-- A touch on a Pixel phone, from its interrupt to the touch service.

CREATE PERFETTO MACRO _number_after(name Expr, key Expr) RETURNS Expr AS
CAST(regexp_extract($name, $key || '=(\d+)') AS INT);

-- The interrupt's thread says which interrupt it serves, and a slice inside says which touch it read.
CREATE PERFETTO TABLE _touch_driver_run AS
SELECT run.id, _number_after!(run.name, 'IRQ_IDX') AS interrupt,
  min(_number_after!(inside.name, 'IN_TS')) AS in_ts
FROM slice run
CROSS JOIN slice inside ON inside.parent_id = run.id
WHERE run.name GLOB 'gti_irq_thread_fn: IRQ_IDX=*' AND inside.name GLOB 'goog_offload_populate_frame:*'
GROUP BY run.id;

-- The handler sets a counter to the interrupt's number. Handlers on one track do not overlap.
CREATE PERFETTO TABLE _touch_interrupt AS
SELECT CAST(c.value AS INT) AS interrupt, handler.id
FROM counter c
CROSS JOIN (SELECT DISTINCT track_id FROM slice WHERE name GLOB 'IRQ (*)') k
CROSS JOIN slice handler ON handler.id = (
  SELECT id FROM slice WHERE track_id = k.track_id AND ts <= c.ts ORDER BY ts DESC LIMIT 1)
WHERE c.track_id IN (SELECT id FROM track WHERE name = 'gti_th_irq_index')
  AND handler.name GLOB 'IRQ (*)' AND c.ts < handler.ts + handler.dur;

-- Each touch that the service handled. A stage that the trace lacks is null.
CREATE PERFETTO TABLE pixel_touch_events(
  -- The touch's own timestamp
  in_ts LONG,
  -- When the interrupt's handler began
  ts_pixel_touch_th TIMESTAMP,
  -- Its length
  dur_pixel_touch_th DURATION,
  -- Its slice
  id_pixel_touch_th LONG,
  -- Its track
  track_pixel_touch_th JOINID(track.id),
  -- When the interrupt's thread began
  ts_pixel_touch_bh TIMESTAMP,
  -- Its length
  dur_pixel_touch_bh DURATION,
  -- Its slice
  id_pixel_touch_bh LONG,
  -- Its track
  track_pixel_touch_bh JOINID(track.id),
  -- When the touch service began
  ts_pixel_touch TIMESTAMP,
  -- Its length
  dur_pixel_touch DURATION,
  -- Its slice
  id_pixel_touch LONG,
  -- Its track
  track_pixel_touch JOINID(track.id),
  -- What resampling added to the latency, in nanoseconds
  resample_latency_offset LONG
) AS
SELECT _number_after!(service.name, 'IN_TS') AS in_ts,
  top.ts AS ts_pixel_touch_th, top.dur AS dur_pixel_touch_th, top.id AS id_pixel_touch_th,
  top.track_id AS track_pixel_touch_th,
  bottom.ts AS ts_pixel_touch_bh, bottom.dur AS dur_pixel_touch_bh, bottom.id AS id_pixel_touch_bh,
  bottom.track_id AS track_pixel_touch_bh,
  service.ts AS ts_pixel_touch, service.dur AS dur_pixel_touch, service.id AS id_pixel_touch,
  service.track_id AS track_pixel_touch,
  ifnull((SELECT CAST(c.value AS INT) FROM counter c
    WHERE c.track_id IN (SELECT id FROM track WHERE name = 'Resample latency offset')
      AND c.ts BETWEEN service.ts AND service.ts + service.dur
    ORDER BY c.ts), 0) AS resample_latency_offset
FROM slice service
LEFT JOIN _touch_driver_run run ON run.in_ts = _number_after!(service.name, 'IN_TS')
LEFT JOIN slice bottom ON bottom.id = run.id
LEFT JOIN _touch_interrupt raised ON raised.interrupt = run.interrupt
LEFT JOIN slice top ON top.id = raised.id
WHERE service.name GLOB 'algo->processFrame:*';
