/** Queries to start from. Each is offered where the recording has the view that it `needs`. */
export const EXAMPLES = [
  {
    title: "Longest slices",
    needs: "timeline",
    sql: "select ts, dur / 1e6 as ms, name\nfrom slice\norder by dur desc\nlimit 100",
  },
  {
    title: "Time by slice name",
    needs: "timeline",
    sql: `select name, count(*) as n, sum(dur) / 1e6 as total_ms, max(dur) / 1e6 as max_ms
from slice
where dur > 0
group by name
order by total_ms desc`,
  },
  {
    title: "CPU time by thread",
    needs: "timeline",
    sql: `select process.name as process, thread.name as thread, tid, sum(dur) / 1e6 as cpu_ms
from sched
join thread using (utid)
left join process using (upid)
where tid != 0 and dur > 0
group by utid
order by cpu_ms desc`,
  },
  {
    title: "Frames by kind of jank",
    needs: "frames",
    sql: `select jank_type, count(*) as frames, max(dur) / 1e6 as worst_ms
from actual_frame_timeline_slice
group by jank_type
order by frames desc`,
  },
  {
    title: "Samples by function",
    needs: "flame",
    sql: `select frame.name, count(*) as samples
from perf_sample
join stack_profile_callsite callsite on callsite.id = perf_sample.callsite_id
join stack_profile_frame frame on frame.id = callsite.frame_id
group by frame.name
order by samples desc`,
  },
  {
    title: "Processes and threads",
    needs: "summary",
    sql: "select pid, process.name as process, tid, thread.name as thread\nfrom thread\nleft join process using (upid)",
  },
  {
    title: "What was lost or damaged",
    needs: "summary",
    sql: "select * from stats where value != 0",
  },
] as const;
