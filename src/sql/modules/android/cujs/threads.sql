-- The threads that take part in each critical user journey.

-- For each journey, the threads of its process that have a given name, and slices
CREATE PERFETTO FUNCTION android_jank_cuj_app_thread(
  -- The name
  thread_name STRING
) RETURNS TABLE(
  -- The journey
  cuj_id LONG,
  -- Its process
  upid JOINID(process.id),
  -- The thread
  utid JOINID(thread.id),
  -- Its name
  name STRING,
  -- The track of its slices
  track_id JOINID(track.id)
) AS
SELECT c.cuj_id, c.upid, t.utid, t.name, k.id AS track_id
FROM android_jank_cuj c
JOIN thread t ON t.upid = c.upid
JOIN thread_track k ON k.utid = t.utid
WHERE t.name = $thread_name;

-- The same for RenderThread
CREATE PERFETTO TABLE android_jank_cuj_render_thread(
  -- The journey
  cuj_id LONG,
  -- Its process
  upid JOINID(process.id),
  -- The thread
  utid JOINID(thread.id),
  -- Its name
  name STRING,
  -- The track of its slices
  track_id JOINID(track.id)
) AS
SELECT * FROM android_jank_cuj_app_thread('RenderThread');
