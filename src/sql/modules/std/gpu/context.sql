-- The contexts that apps submitted GPU work through.

-- Each context that a render stage names
CREATE PERFETTO TABLE gpu_context(
  -- Row number
  id ID,
  -- As in gpu_slice
  context_id LONG,
  -- The process that owns it
  pid LONG,
  -- OPEN_GL, VULKAN, OPEN_CL, CUDA, HIP or UNDEFINED
  api STRING
) AS
SELECT row_number() OVER (ORDER BY id) - 1 AS id,
  extract_arg(arg_set_id, 'context_id') AS context_id, extract_arg(arg_set_id, 'pid') AS pid,
  extract_arg(arg_set_id, 'api') AS api
FROM _listing
WHERE kind = 'gpu_context';
