-- systemd's journal.

-- Each entry
CREATE PERFETTO VIEW linux_systemd_journald_logs(
  -- Its row of logs
  id ID,
  -- When
  ts TIMESTAMP,
  -- The thread that wrote it, if known
  utid JOINID(thread.id),
  -- As in syslog: from 0 for an emergency to 7 for debugging
  prio LONG,
  -- The program, as it names itself
  tag STRING,
  -- Message
  msg STRING,
  -- Its Unix user
  uid LONG,
  -- Its process's name
  comm STRING,
  -- Its unit
  systemd_unit STRING,
  -- Its host
  hostname STRING,
  -- How it reached the journal
  transport STRING
) AS
SELECT id, ts, utid, prio, tag, msg, extract_arg(arg_set_id, 'uid') AS uid,
  extract_arg(arg_set_id, 'comm') AS comm, extract_arg(arg_set_id, 'systemd_unit') AS systemd_unit,
  extract_arg(arg_set_id, 'hostname') AS hostname, extract_arg(arg_set_id, 'transport') AS transport
FROM logs
WHERE log_source = 'systemd_journald';
