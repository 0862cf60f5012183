-- How long input events took to reach an app and be handled. They need the input category.

-- An event takes four steps, each a slice such as "sendMessage(inputChannel=C, seq=S, type=T)".
CREATE PERFETTO TABLE _input_step AS
SELECT id, ts, dur, track_id, utid, upid, parent_id, type,
  regexp_extract(name, ', seq=([^,]*),') AS seq,
  replace(regexp_extract(name, 'inputChannel=(.*), seq='), '(client)', '(server)') AS channel,
  CASE WHEN name GLOB 'send*' THEN iif(thread_name = 'InputDispatcher', 'dispatch', 'finish')
    ELSE iif(type IN ('FINISHED', '0x2'), 'acknowledge', 'receive') END AS step
FROM (
  SELECT *, regexp_extract(name, ', type=([^)]*)') AS type
  FROM thread_slice
  WHERE name REGEXP '^(send|receive)Message\(' AND upid NOTNULL);

CREATE PERFETTO MACRO _next_input_step(previous TableOrSubquery, step Expr) RETURNS Expr AS
(SELECT min(x.id) FROM _input_step x
 WHERE x.seq = $previous.seq AND x.channel = $previous.channel AND x.step = $step
   AND x.ts >= $previous.ts);

CREATE PERFETTO TABLE _input_read AS
SELECT ts, regexp_extract(name, 'id=([^,)]*)') AS event_id,
  CAST(regexp_extract(name, 'eventTime=(\d+)') AS INT) AS event_time
FROM slice
WHERE name GLOB 'UnwantedInteractionBlocker::notifyMotion*';

-- An event that is not handled inside a doFrame is taken to show in the thread's next frame.
CREATE PERFETTO TABLE _input_delivery AS
SELECT s.ts, s.upid, regexp_extract(s.name, ' id=(\S*)') AS event_id,
  regexp_extract(outer_slice.name, '_([^_ ]*)') AS action,
  (SELECT f.do_frame_id FROM ancestor_slice(s.id) a
   CROSS JOIN android_frames f ON f.do_frame_id = a.id) AS within,
  (SELECT f.do_frame_id FROM android_frames f
   WHERE f.ui_thread_utid = s.utid AND f.do_frame_id > s.id
   ORDER BY f.do_frame_id LIMIT 1) AS following
FROM thread_slice s
LEFT JOIN slice outer_slice ON outer_slice.id = s.parent_id
WHERE s.name GLOB 'deliverInputEvent src=*';

CREATE PERFETTO TABLE _presented_frame AS
SELECT app.upid, app.ts, display.ts + display.dur AS shown
FROM actual_frame_timeline_slice app
CROSS JOIN actual_frame_timeline_slice display
  ON display.display_frame_token = app.display_frame_token AND display.surface_frame_token ISNULL
WHERE app.surface_frame_token NOTNULL AND app.present_type != 'Dropped Frame';

CREATE PERFETTO TABLE _input_dispatch AS
SELECT d.*, (
  SELECT regexp_extract(a.name, ', id=([^)]*)') FROM ancestor_slice(d.id) a
  WHERE a.name GLOB '*Dispatch*(inputChannel=*, id=*' ORDER BY a.depth DESC) AS event_id
FROM _input_step d
WHERE d.step = 'dispatch';

-- Each event that was sent to an app and acknowledged
CREATE PERFETTO TABLE android_input_events(
  -- From the dispatcher's sending until the app received it
  dispatch_latency_dur DURATION,
  -- From then until the app finished
  handling_latency_dur DURATION,
  -- From then until the dispatcher heard so
  ack_latency_dur DURATION,
  -- The sum of those three
  total_latency_dur DURATION,
  -- From read_time until a frame that could show it was on screen
  end_to_end_latency_dur DURATION,
  -- The id on the system of the thread that handled it
  tid LONG,
  -- The thread's name
  thread_name STRING,
  -- The process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- The process's name
  process_name STRING,
  -- MOTION, KEY, FOCUS and so on
  event_type STRING,
  -- DOWN, MOVE, UP and so on
  event_action STRING,
  -- Its number on the channel
  event_seq STRING,
  -- The window's channel
  event_channel STRING,
  -- The channel without what changes from run to run
  normalized_event_channel STRING,
  -- The event's own id
  input_event_id STRING,
  -- When the system read a motion from the device
  read_time TIMESTAMP,
  -- Track of the dispatcher's slice
  dispatch_track_id JOINID(track.id),
  -- That slice's start
  dispatch_ts TIMESTAMP,
  -- Its length
  dispatch_dur DURATION,
  -- Start of the app's slice
  receive_ts TIMESTAMP,
  -- Its length
  receive_dur DURATION,
  -- Its track
  receive_track_id JOINID(track.id),
  -- The frame that handled a motion
  frame_id LONG,
  -- 1 if that is merely the next frame
  is_speculative_frame BOOL,
  -- When a motion happened, on the monotonic clock
  event_time TIMESTAMP
) AS
SELECT r.ts - d.ts AS dispatch_latency_dur, f.ts - r.ts AS handling_latency_dur,
  a.ts - f.ts AS ack_latency_dur, a.ts - d.ts AS total_latency_dur,
  (SELECT x.shown FROM _presented_frame x WHERE x.upid = frame.upid AND x.ts >= frame.ts
   ORDER BY x.ts LIMIT 1) - read.ts AS end_to_end_latency_dur,
  t.tid, t.name AS thread_name, p.upid, p.pid, p.name AS process_name, d.type AS event_type,
  iif(frame.id ISNULL, NULL, delivery.action) AS event_action, d.seq AS event_seq,
  d.channel AS event_channel,
  coalesce(regexp_extract(d.channel, '^\[.*\] .*'),
    trim(regexp_extract(d.channel, '^\S* ([^:]*)')),
    regexp_extract(d.channel, '^(.*[a-zA-Z])[^a-zA-Z]*\d$'), d.channel) AS normalized_event_channel,
  d.event_id AS input_event_id, read.ts AS read_time, d.track_id AS dispatch_track_id,
  d.ts AS dispatch_ts, d.dur AS dispatch_dur, r.ts AS receive_ts, r.dur AS receive_dur,
  r.track_id AS receive_track_id, frame.frame_id,
  iif(frame.id ISNULL, NULL, delivery.within ISNULL) AS is_speculative_frame, read.event_time
FROM _input_dispatch d
CROSS JOIN _input_step r ON r.id = _next_input_step!(d, 'receive')
CROSS JOIN _input_step f ON f.id = _next_input_step!(r, 'finish')
CROSS JOIN _input_step a ON a.id = _next_input_step!(f, 'acknowledge')
CROSS JOIN thread t ON t.id = f.utid
CROSS JOIN process p ON p.id = f.upid
LEFT JOIN _input_read read ON read.event_id = d.event_id AND read.ts = (
  SELECT max(x.ts) FROM _input_read x WHERE x.event_id = d.event_id AND x.ts <= d.ts)
LEFT JOIN _input_delivery delivery ON delivery.event_id = read.event_id AND delivery.ts = (
  SELECT min(x.ts) FROM _input_delivery x
  WHERE x.event_id = d.event_id AND x.upid = f.upid AND x.ts >= r.ts)
LEFT JOIN _ui_frame frame ON frame.do_frame_id = ifnull(delivery.within, delivery.following);

-- Keys, from the data source android.input.inputevent
CREATE PERFETTO TABLE android_key_events(
  -- Row number
  id LONG,
  -- Follows the event through the input system
  event_id LONG,
  -- When the dispatcher handled it
  ts TIMESTAMP,
  -- All its fields. kernel_time and down_time are on the recording's clock.
  arg_set_id ARGSETID,
  -- The kind of device, as in InputDevice
  source LONG,
  -- As in KeyEvent
  action LONG,
  -- The device
  device_id LONG,
  -- The display
  display_id LONG,
  -- The key, unless that was kept private
  key_code LONG
) AS
SELECT
  row_number() OVER (ORDER BY id) - 1 AS id, extract_arg(arg_set_id, 'event_id') AS event_id,
  ts, arg_set_id,
  extract_arg(arg_set_id, 'source') AS source, extract_arg(arg_set_id, 'action') AS action,
  extract_arg(arg_set_id, 'device_id') AS device_id,
  extract_arg(arg_set_id, 'display_id') AS display_id,
  extract_arg(arg_set_id, 'key_code') AS key_code
FROM _listing
WHERE kind = 'key';

-- Touches and other motions, from the same source
CREATE PERFETTO TABLE android_motion_events(
  -- Row number
  id LONG,
  -- Follows the event through the input system
  event_id LONG,
  -- When the dispatcher handled it
  ts TIMESTAMP,
  -- All its fields. kernel_time and down_time are on the recording's clock.
  arg_set_id ARGSETID,
  -- The kind of device, as in InputDevice
  source LONG,
  -- As in MotionEvent
  action LONG,
  -- The device
  device_id LONG,
  -- The display
  display_id LONG
) AS
SELECT
  row_number() OVER (ORDER BY id) - 1 AS id, extract_arg(arg_set_id, 'event_id') AS event_id,
  ts, arg_set_id,
  extract_arg(arg_set_id, 'source') AS source, extract_arg(arg_set_id, 'action') AS action,
  extract_arg(arg_set_id, 'device_id') AS device_id,
  extract_arg(arg_set_id, 'display_id') AS display_id
FROM _listing
WHERE kind = 'motion';

-- Each window that got one of those events
CREATE PERFETTO TABLE android_input_event_dispatch(
  -- Row number
  id LONG,
  -- The event
  event_id LONG,
  -- All its fields
  arg_set_id ARGSETID,
  -- The frame whose windows it was matched against
  vsync_id LONG,
  -- The window
  window_id LONG
) AS
SELECT
  row_number() OVER (ORDER BY id) - 1 AS id, extract_arg(arg_set_id, 'event_id') AS event_id,
  arg_set_id,
  extract_arg(arg_set_id, 'vsync_id') AS vsync_id, extract_arg(arg_set_id, 'window_id') AS window_id
FROM _listing
WHERE kind = 'dispatch';
