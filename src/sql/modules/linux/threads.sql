-- The kernel's own threads.

-- kthreadd and its children
CREATE PERFETTO TABLE linux_kernel_threads(
  -- The process that it is too
  upid JOINID(process.id),
  -- The thread
  utid JOINID(thread.id),
  -- The system's id for the process
  pid LONG,
  -- And for the thread
  tid LONG,
  -- The process's name
  process_name STRING,
  -- The thread's name
  thread_name STRING,
  -- Its machine
  machine_id LONG
) AS
SELECT p.upid, t.utid, p.pid, t.tid, p.name AS process_name, t.name AS thread_name, p.machine_id
FROM thread t
CROSS JOIN process p ON p.id = t.upid
LEFT JOIN process parent ON parent.id = p.parent_upid
WHERE 2 IN (p.pid, parent.pid);
