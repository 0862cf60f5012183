-- How long launches took to show something.

-- Each launch's time to its first frame, and to the frame after reportFullyDrawn()
CREATE PERFETTO TABLE android_startup_time_to_display(
  -- The launch
  startup_id LONG,
  -- From its start until the first frame is drawn
  time_to_initial_display LONG,
  -- The same for the first frame to end after the report; null if the app makes none
  time_to_full_display LONG,
  -- The first of those frames
  ttid_frame_id LONG,
  -- The second
  ttfd_frame_id LONG,
  -- The process that drew them
  upid JOINID(process.id)
) AS
SELECT l.startup_id, l.initial_dur AS time_to_initial_display, l.full_dur AS time_to_full_display,
  a.frame_id AS ttid_frame_id, b.frame_id AS ttfd_frame_id, a.upid
FROM _startup l
LEFT JOIN _ui_frame a ON a.id = l.initial_frame
LEFT JOIN _ui_frame b ON b.id = l.full_frame;
