-- The thread that draws for each app.

CREATE PERFETTO VIEW _render_thread_per_process AS
SELECT upid, id AS render_thread_utid FROM thread WHERE name = 'RenderThread';
