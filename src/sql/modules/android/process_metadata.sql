-- Which app each process belongs to.

-- Pids are reused, so this takes the last process with the pid to have started by then.
CREATE PERFETTO FUNCTION _process_at(pid LONG, ts TIMESTAMP) RETURNS LONG AS
SELECT max(p.id) FROM process p WHERE p.pid = $pid AND ifnull(p.start_ts <= $ts, 1);

-- 1 for a process of the kernel's own
CREATE PERFETTO FUNCTION android_is_kernel_task(
  -- The process
  upid LONG
) RETURNS BOOL AS
SELECT count(*)
FROM process p
LEFT JOIN process parent ON parent.id = p.parent_upid
WHERE p.id = $upid AND (0 IN (p.pid, parent.pid) OR parent.name = 'kthreadd');

-- An app's SDK sandbox has its uid plus 10,000, and its private compute process plus 20,000.
CREATE PERFETTO TABLE _process_owner AS
SELECT id AS upid, ifnull(name, '') AS name, android_appid BETWEEN 90000 AND 99999 AS is_isolated,
  iif(android_appid BETWEEN 20000 AND 39999, 10000 + android_appid % 10000, android_appid) AS uid
FROM process;

-- Where packages share a uid, or the uid is a throwaway, the longest that starts the name wins.
CREATE PERFETTO TABLE _process_package AS
SELECT o.upid, (SELECT count(*) FROM package_list k WHERE k.uid = o.uid) AS sharers,
  coalesce(
    (SELECT min(k.id) FROM package_list k WHERE k.uid = o.uid HAVING count(*) = 1),
    (SELECT k.id FROM package_list k WHERE k.uid = o.uid AND instr(o.name, k.package_name) = 1
     ORDER BY length(k.package_name) DESC, k.id),
    CASE WHEN o.is_isolated THEN
      (SELECT k.id FROM package_list k WHERE instr(o.name, k.package_name) = 1
       ORDER BY length(k.package_name) DESC, k.id)
    END) AS package
FROM _process_owner o;

-- Each process with its package
CREATE PERFETTO TABLE android_process_metadata(
  -- The process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- Its name, in full where the kernel cut it short
  process_name STRING,
  -- Its uid, without the Android user
  uid LONG,
  -- The Android user
  user_id LONG,
  -- That user's kind, such as GUEST, if the list of users was recorded
  user_type STRING,
  -- 1 if several packages have the uid, else null
  shared_uid BOOL,
  -- Its package
  package_name STRING,
  -- The package's version
  version_code LONG,
  -- 1 for a debug build
  debuggable LONG,
  -- 1 for a process of the kernel's own
  is_kernel_task BOOL
) AS
SELECT p.upid, p.pid,
  iif(length(p.name) = 15 AND (substr(p.cmdline, -15) = p.name
    OR p.cmdline IN ('<pre-initialized>', 'zygote', 'zygote64')),
    p.cmdline, p.name) AS process_name,
  p.android_appid AS uid, p.android_user_id AS user_id,
  (SELECT u.type FROM android_user_list u WHERE u.android_user_id = p.android_user_id) AS user_type,
  nullif(o.sharers > 1, 0) AS shared_uid, k.package_name, k.version_code, k.debuggable,
  android_is_kernel_task(p.upid) AS is_kernel_task
FROM _process_package o
CROSS JOIN process p ON p.id = o.upid
LEFT JOIN package_list k ON k.id = o.package;
