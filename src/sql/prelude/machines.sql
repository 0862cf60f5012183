-- The machines that were recorded, and what they list of themselves.

-- A value from one machine's metadata, or null
CREATE PERFETTO FUNCTION extract_metadata_for_machine(machine_id LONG, name STRING) RETURNS ANY AS
SELECT ifnull(str_value, int_value) FROM metadata
WHERE name = $name AND ifnull(machine_id, $machine_id) = $machine_id
LIMIT 1;

-- A value from the metadata of one file in an archive, or null
CREATE PERFETTO FUNCTION extract_metadata_for_trace(trace_id LONG, name STRING) RETURNS ANY AS
SELECT ifnull(str_value, int_value) FROM metadata
WHERE name = $name AND ifnull(trace_id, $trace_id) = $trace_id
LIMIT 1;

-- The machines that were recorded
CREATE PERFETTO VIEW machine(
  -- 0 for the first
  id ID,
  -- Its id in the trace's packets; from 4294967296 on if a manifest names it
  raw_id LONG,
  -- The name that a manifest gives it
  name STRING,
  -- As uname -s
  sysname STRING,
  -- As uname -r
  release STRING,
  -- As uname -v
  version STRING,
  -- As uname -m
  arch STRING,
  -- CPUs that it has, or else that were seen
  num_cpus LONG,
  -- Android's build
  android_build_fingerprint STRING,
  -- Who made it
  android_device_manufacturer STRING,
  -- Android's API level
  android_sdk_version LONG,
  -- Its memory
  system_ram_bytes LONG,
  -- The same in whole gigabytes
  system_ram_gb LONG,
  -- 0 if its raw_id is 0; the others count from 1
  label_index LONG
) AS
SELECT id, raw_id, extract_metadata_for_machine(id, 'machine_name') AS name,
  extract_metadata_for_machine(id, 'system_name') AS sysname,
  extract_metadata_for_machine(id, 'system_release') AS "release",
  extract_metadata_for_machine(id, 'system_version') AS version,
  extract_metadata_for_machine(id, 'system_machine') AS arch,
  ifnull(extract_metadata_for_machine(id, 'system_cpu_count'),
    (SELECT nullif(count(*), 0) FROM cpu WHERE machine_id = known.id)) AS num_cpus,
  extract_metadata_for_machine(id, 'android_build_fingerprint') AS android_build_fingerprint,
  extract_metadata_for_machine(id, 'android_device_manufacturer') AS android_device_manufacturer,
  extract_metadata_for_machine(id, 'android_sdk_version') AS android_sdk_version,
  extract_metadata_for_machine(id, 'system_ram_bytes') AS system_ram_bytes,
  extract_metadata_for_machine(id, 'system_ram_gb') AS system_ram_gb,
  iif(raw_id = 0, 0, sum(raw_id != 0) OVER (ORDER BY id)) AS label_index
FROM (
  SELECT id, max(raw_id) AS raw_id
  FROM (
    SELECT 0 AS id, 0 AS raw_id
    UNION ALL
    SELECT machine_id, int_value FROM metadata WHERE name = 'machine_raw_id')
  GROUP BY id) known;

-- The GPUs that the trace describes or has tracks of
CREATE PERFETTO TABLE gpu(
  -- The same as ugpu
  id ID,
  -- Tells it from the GPUs of all machines
  ugpu ID,
  -- Its number on its machine
  gpu LONG,
  -- Name
  name STRING,
  -- Who made it
  vendor STRING,
  -- Model
  model STRING,
  -- Its family
  architecture STRING,
  -- Its UUID, in hex
  uuid STRING,
  -- Its place on the PCI bus
  pci_bdf STRING,
  -- Its machine
  machine_id JOINID(machine.id),
  -- What else the recorder tells of it
  arg_set_id ARGSETID
) AS
SELECT ugpu AS id, ugpu, gpu, extract_arg(described, 'name') AS name,
  extract_arg(described, 'vendor') AS vendor, extract_arg(described, 'model') AS model,
  extract_arg(described, 'architecture') AS architecture, extract_arg(described, 'uuid') AS uuid,
  extract_arg(described, 'pci_bdf') AS pci_bdf,
  machine_id, details_id AS arg_set_id
FROM (
  SELECT extract_arg(ids, 'ugpu') AS ugpu, extract_arg(ids, 'gpu') AS gpu, machine_id,
    max(described) AS described, details_id
  FROM (
    SELECT arg_set_id AS ids, machine_id, arg_set_id AS described, details_id
    FROM _listing
    WHERE kind = 'gpu'
    UNION ALL
    SELECT dimension_arg_set_id, machine_id, NULL, NULL FROM track)
  WHERE ugpu IS NOT NULL
  GROUP BY ugpu);

-- The groups that each GPU counter is in
CREATE PERFETTO TABLE gpu_counter_group(
  -- Row number
  id ID,
  -- 0 for none; 1 to 7 for system, vertices, fragments, primitives, memory, compute and ray
  -- tracing; or the driver's own
  group_id LONG,
  -- The counter's track
  track_id JOINID(track.id),
  -- The driver's name for the group
  name STRING,
  -- What the driver says of it
  description STRING
) AS
SELECT row_number() OVER (ORDER BY id) - 1 AS id, extract_arg(arg_set_id, 'group_id') AS group_id,
  extract_arg(arg_set_id, 'track_id') AS track_id, extract_arg(arg_set_id, 'name') AS name,
  extract_arg(arg_set_id, 'description') AS description
FROM _listing
WHERE kind = 'gpu_counter_group';

-- The frequencies that each CPU can run at
CREATE PERFETTO TABLE cpu_available_frequencies(
  -- Row number
  id ID,
  -- The CPU's number on its machine
  cpu LONG,
  -- In kHz
  freq LONG,
  -- Its row of cpu
  ucpu JOINID(cpu.id)
) AS
SELECT row_number() OVER (ORDER BY id) - 1 AS id, extract_arg(arg_set_id, 'cpu') AS cpu,
  extract_arg(arg_set_id, 'freq') AS freq, extract_arg(arg_set_id, 'ucpu') AS ucpu
FROM _listing
WHERE kind = 'cpu_frequency';

-- What Android's game mode does to each game
CREATE PERFETTO TABLE android_game_intervention_list(
  -- Row number
  id ID,
  -- The game
  package_name STRING,
  -- Its Unix user
  uid LONG,
  -- 1 for standard, 2 for performance, 3 for battery
  current_mode LONG,
  -- 1 if it has the standard mode
  standard_mode_supported LONG,
  -- What its resolution is multiplied by in that mode
  standard_mode_downscale DOUBLE,
  -- 1 if it then draws through ANGLE
  standard_mode_use_angle LONG,
  -- The frame rate that it is then held to
  standard_mode_fps DOUBLE,
  -- 1 if it has the performance mode
  perf_mode_supported LONG,
  -- What its resolution is multiplied by in that mode
  perf_mode_downscale DOUBLE,
  -- 1 if it then draws through ANGLE
  perf_mode_use_angle LONG,
  -- The frame rate that it is then held to
  perf_mode_fps DOUBLE,
  -- 1 if it has the battery mode
  battery_mode_supported LONG,
  -- What its resolution is multiplied by in that mode
  battery_mode_downscale DOUBLE,
  -- 1 if it then draws through ANGLE
  battery_mode_use_angle LONG,
  -- The frame rate that it is then held to
  battery_mode_fps DOUBLE
) AS
SELECT row_number() OVER (ORDER BY id) - 1 AS id, extract_arg(arg_set_id, 'name') AS package_name,
  extract_arg(arg_set_id, 'uid') AS uid, extract_arg(arg_set_id, 'mode') AS current_mode,
  extract_arg(arg_set_id, 'standard.mode') NOTNULL AS standard_mode_supported,
  extract_arg(arg_set_id, 'standard.downscale') AS standard_mode_downscale,
  extract_arg(arg_set_id, 'standard.use_angle') AS standard_mode_use_angle,
  extract_arg(arg_set_id, 'standard.fps') AS standard_mode_fps,
  extract_arg(arg_set_id, 'perf.mode') NOTNULL AS perf_mode_supported,
  extract_arg(arg_set_id, 'perf.downscale') AS perf_mode_downscale,
  extract_arg(arg_set_id, 'perf.use_angle') AS perf_mode_use_angle,
  extract_arg(arg_set_id, 'perf.fps') AS perf_mode_fps,
  extract_arg(arg_set_id, 'battery.mode') NOTNULL AS battery_mode_supported,
  extract_arg(arg_set_id, 'battery.downscale') AS battery_mode_downscale,
  extract_arg(arg_set_id, 'battery.use_angle') AS battery_mode_use_angle,
  extract_arg(arg_set_id, 'battery.fps') AS battery_mode_fps
FROM _listing
WHERE kind = 'game';
