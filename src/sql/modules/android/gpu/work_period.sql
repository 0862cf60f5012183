-- How busy each app kept the GPU.

-- A track for each GPU and app. Each slice is a period, and its thread_dur is the time for which
-- the GPU worked for the app.
CREATE PERFETTO TABLE android_gpu_work_period_track(
  -- Its row of track
  id JOINID(track.id),
  -- Its machine
  machine_id JOINID(machine.id),
  -- The app's Unix user
  uid LONG,
  -- Its row of gpu
  ugpu LONG,
  -- That GPU's number on its machine
  gpu_id LONG
) AS
SELECT id, machine_id, extract_arg(dimension_arg_set_id, 'uid') AS uid,
  extract_arg(dimension_arg_set_id, 'ugpu') AS ugpu,
  extract_arg(dimension_arg_set_id, 'gpu') AS gpu_id
FROM track
WHERE type = 'android_gpu_work_period';
