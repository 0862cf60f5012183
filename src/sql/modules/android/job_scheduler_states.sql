-- Runs of JobScheduler's jobs, from statsd's atom scheduled_job_state_changed.

CREATE PERFETTO MACRO _of_job(args Expr, field Expr) RETURNS Expr AS
extract_arg($args, 'scheduled_job_state_changed.' || $field);

-- A cancellation is no step of its own: if the job was running, it then finishes too.
CREATE PERFETTO TABLE _job_step AS
SELECT *, lead(ts) OVER of_job - ts AS dur, lead(state) OVER of_job AS next_state,
  lead(args) OVER of_job AS next_args
FROM (
  SELECT s.id AS slice_id, s.ts, s.arg_set_id AS args, k.machine_id,
    _of_job!(s.arg_set_id, 'job_name') AS job_name, _of_job!(s.arg_set_id, 'job_id') AS job_id,
    _of_job!(s.arg_set_id, 'attribution_node[0].uid') AS uid,
    _of_job!(s.arg_set_id, 'state') AS state
  FROM track k
  CROSS JOIN slice s ON s.track_id = k.id
  WHERE k.type = 'statsd_atoms' AND s.name = 'scheduled_job_state_changed')
WHERE state != 'CANCELLED'
WINDOW of_job AS (PARTITION BY machine_id, uid, job_name, job_id ORDER BY ts, slice_id);

-- Each run of a job whose start and end were both recorded
CREATE PERFETTO TABLE android_job_scheduler_states(
  -- Counts from 1
  id ID,
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The atom of its start
  slice_id JOINID(slice.id),
  -- As PACKAGE/CLASS, perhaps after @NAMESPACE@
  job_name STRING,
  -- The app's Unix user
  uid LONG,
  -- The job's id
  job_id LONG,
  -- The app, as far as the name tells
  package_name STRING,
  -- Its namespace, or else its class
  job_namespace STRING,
  -- The priority that it ran at
  effective_priority LONG,
  -- It needs a battery that is not low
  has_battery_not_low_constraint BOOL,
  -- It needs the device to be charging
  has_charging_constraint BOOL,
  -- It needs a network
  has_connectivity_constraint BOOL,
  -- It waits for content to change
  has_content_trigger_constraint BOOL,
  -- It has a deadline
  has_deadline_constraint BOOL,
  -- It needs the device to be idle
  has_idle_constraint BOOL,
  -- It needs free storage
  has_storage_not_low_constraint BOOL,
  -- It has a delay
  has_timing_delay_constraint BOOL,
  -- It fetches ahead of the app's next launch
  is_prefetch BOOL,
  -- The app asked for it to be expedited
  is_requested_expedited_job BOOL,
  -- It was
  is_running_as_expedited_job BOOL,
  -- How often it had been tried
  num_previous_attempts LONG,
  -- The priority that the app asked for
  requested_priority LONG,
  -- The app's bucket: ACTIVE, WORKING_SET and so on
  standby_bucket STRING,
  -- It repeats
  is_periodic BOOL,
  -- The system may hold it for a better moment
  has_flex_constraint BOOL,
  -- The app said that the user started it
  is_requested_as_user_initiated_job BOOL,
  -- It ran as such
  is_running_as_user_initiated_job BOOL,
  -- Its deadline
  deadline_ms LONG,
  -- How long it waited to start
  job_start_latency_ms LONG,
  -- The work in its queue
  num_uncompleted_work_items LONG,
  -- The state of the app's process
  proc_state STRING,
  -- Why it stopped
  internal_stop_reason STRING,
  -- The reason that the app is given
  public_stop_reason STRING
) AS
SELECT row_number() OVER (ORDER BY ts) AS id, ts, dur, slice_id, job_name, uid, job_id,
  -- After a namespace, a sync job has its authority and then its account's package.
  coalesce(regexp_extract(job_name, '^@[^/]*/(com[^/]*)'),
    regexp_extract(job_name, '^@[^@/]*@([^@/]*)'), str_split(job_name, '/', 0)) AS package_name,
  str_split(job_name, iif(job_name GLOB '@*', '@', '/'), 1) AS job_namespace,
  _of_job!(args, 'effective_priority') AS effective_priority,
  _of_job!(args, 'has_battery_not_low_constraint') AS has_battery_not_low_constraint,
  _of_job!(args, 'has_charging_constraint') AS has_charging_constraint,
  _of_job!(args, 'has_connectivity_constraint') AS has_connectivity_constraint,
  _of_job!(args, 'has_content_trigger_constraint') AS has_content_trigger_constraint,
  _of_job!(args, 'has_deadline_constraint') AS has_deadline_constraint,
  _of_job!(args, 'has_idle_constraint') AS has_idle_constraint,
  _of_job!(args, 'has_storage_not_low_constraint') AS has_storage_not_low_constraint,
  _of_job!(args, 'has_timing_delay_constraint') AS has_timing_delay_constraint,
  _of_job!(args, 'is_prefetch') AS is_prefetch,
  _of_job!(args, 'is_requested_expedited_job') AS is_requested_expedited_job,
  _of_job!(args, 'is_running_as_expedited_job') AS is_running_as_expedited_job,
  _of_job!(args, 'num_previous_attempts') AS num_previous_attempts,
  _of_job!(args, 'requested_priority') AS requested_priority,
  _of_job!(args, 'standby_bucket') AS standby_bucket,
  _of_job!(args, 'is_periodic') AS is_periodic,
  _of_job!(args, 'has_flex_constraint') AS has_flex_constraint,
  _of_job!(args, 'is_requested_as_user_initiated_job') AS is_requested_as_user_initiated_job,
  _of_job!(args, 'is_running_as_user_initiated_job') AS is_running_as_user_initiated_job,
  _of_job!(args, 'deadline_ms') AS deadline_ms,
  _of_job!(args, 'job_start_latency_ms') AS job_start_latency_ms,
  _of_job!(args, 'num_uncompleted_work_items') AS num_uncompleted_work_items,
  _of_job!(args, 'proc_state') AS proc_state,
  _of_job!(next_args, 'internal_stop_reason') AS internal_stop_reason,
  _of_job!(next_args, 'public_stop_reason') AS public_stop_reason
FROM _job_step
WHERE state = 'STARTED' AND next_state IN ('FINISHED', 'SCHEDULED') AND dur > 0;

-- Those runs, cut wherever charging or the screen changed
CREATE PERFETTO TABLE android_job_scheduler_with_screen_charging_states(
  -- Start of the piece
  ts TIMESTAMP,
  -- Its length
  dur DURATION,
  -- The atom of the run's start
  slice_id JOINID(slice.id),
  -- The job's name and id
  job_name STRING,
  -- The job's id
  job_id LONG,
  -- The app's Unix user
  uid LONG,
  -- The length of the whole run
  job_dur DURATION,
  -- The app, as far as the name tells
  package_name STRING,
  -- Its namespace, or else its class
  job_namespace STRING,
  -- As in android_charging_states
  charging_state STRING,
  -- As in android_screen_state
  screen_state STRING,
  -- The priority that it ran at
  effective_priority LONG,
  -- It needs a battery that is not low
  has_battery_not_low_constraint BOOL,
  -- It needs the device to be charging
  has_charging_constraint BOOL,
  -- It needs a network
  has_connectivity_constraint BOOL,
  -- It waits for content to change
  has_content_trigger_constraint BOOL,
  -- It has a deadline
  has_deadline_constraint BOOL,
  -- It needs the device to be idle
  has_idle_constraint BOOL,
  -- It needs free storage
  has_storage_not_low_constraint BOOL,
  -- It has a delay
  has_timing_delay_constraint BOOL,
  -- It fetches ahead of the app's next launch
  is_prefetch BOOL,
  -- The app asked for it to be expedited
  is_requested_expedited_job BOOL,
  -- It was
  is_running_as_expedited_job BOOL,
  -- How often it had been tried
  num_previous_attempts LONG,
  -- The priority that the app asked for
  requested_priority LONG,
  -- The app's bucket: ACTIVE, WORKING_SET and so on
  standby_bucket STRING,
  -- It repeats
  is_periodic BOOL,
  -- The system may hold it for a better moment
  has_flex_constraint BOOL,
  -- The app said that the user started it
  is_requested_as_user_initiated_job BOOL,
  -- It ran as such
  is_running_as_user_initiated_job BOOL,
  -- Its deadline
  deadline_ms LONG,
  -- How long it waited to start
  job_start_latency_ms LONG,
  -- The work in its queue
  num_uncompleted_work_items LONG,
  -- The state of the app's process
  proc_state STRING,
  -- Why it stopped
  internal_stop_reason STRING,
  -- The reason that the app is given
  public_stop_reason STRING
) AS
SELECT piece.ts, piece.dur, slice_id, job_name || '_' || job_id AS job_name, job_id, uid, job.dur AS
  job_dur, package_name, job_namespace, charging_state, screen_state, effective_priority,
  has_battery_not_low_constraint, has_charging_constraint, has_connectivity_constraint,
  has_content_trigger_constraint, has_deadline_constraint, has_idle_constraint,
  has_storage_not_low_constraint, has_timing_delay_constraint, is_prefetch,
  is_requested_expedited_job, is_running_as_expedited_job, num_previous_attempts,
  requested_priority, standby_bucket, is_periodic, has_flex_constraint,
  is_requested_as_user_initiated_job, is_running_as_user_initiated_job, deadline_ms,
  job_start_latency_ms, num_uncompleted_work_items, proc_state, internal_stop_reason,
  public_stop_reason
FROM _interval_intersect!(
  (android_job_scheduler_states, android_charging_states, android_screen_state), ()) piece
JOIN android_job_scheduler_states job ON job.id = piece.id_0
JOIN android_charging_states charging ON charging.id = piece.id_1
JOIN android_screen_state screen ON screen.id = piece.id_2;
