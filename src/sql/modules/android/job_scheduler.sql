-- The background jobs that Android ran, from atrace's category ss.

-- Each run of a job
CREATE PERFETTO TABLE android_job_scheduler_events(
  -- The number that the app gave the job
  job_id LONG,
  -- The Unix user that it ran for
  uid LONG,
  -- The package that it ran for, then a colon and the service's package if that is another
  package_name STRING,
  -- The service's class, then $ and its process and @ and its namespace, if it has those
  job_service_name STRING,
  -- The slice's track
  track_id JOINID(track.id),
  -- The slice
  id ID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- Length, up to the end of the recording if it was still running
  dur DURATION
) AS
SELECT CAST(regexp_extract(s.name, '#(-?\d+)$') AS INT) AS job_id,
  CAST(regexp_extract(s.name, '<(\d+)>') AS INT) AS uid,
  regexp_extract(s.name, '>([^/]*)') AS package_name,
  regexp_extract(s.name, '/([^#]*)') AS job_service_name, s.track_id, s.id, s.ts,
  iif(s.dur < 0, trace_end() - s.ts, s.dur) AS dur
FROM process_track k
CROSS JOIN slice s ON s.track_id = k.id
WHERE k.name = 'JobScheduler' AND s.name GLOB '*job*';
