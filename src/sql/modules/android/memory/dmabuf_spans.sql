-- Each process's bytes of dmabuf over time.

CREATE PERFETTO TABLE _dmabuf_spans AS
SELECT k.upid, s.ts, s.dur, CAST(s.value AS INT) AS dmabuf_rss
FROM counter_leading_intervals!((
  SELECT * FROM counter
  WHERE track_id IN (SELECT id FROM process_counter_track WHERE name = 'mem.dmabuf_rss'))) s
CROSS JOIN process_counter_track k ON k.id = s.track_id;
