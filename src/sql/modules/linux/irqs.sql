-- Interrupts. They need the kernel's irq events.

-- Each interrupt of either kind
CREATE PERFETTO VIEW linux_irqs(
  -- Start
  ts TIMESTAMP,
  -- -1 if unfinished
  dur DURATION,
  -- Its handler
  name STRING,
  -- Its row of slice
  id JOINID(slice.id),
  -- The hard interrupt that a hard one interrupted
  parent_id JOINID(slice.id),
  -- 1 for a soft one
  is_soft_irq BOOL
) AS
SELECT s.ts, s.dur, s.name, s.id, iif(k.type = 'cpu_irq', s.parent_id, NULL) AS parent_id,
  k.type = 'cpu_softirq' AS is_soft_irq
FROM slice s
JOIN cpu_track k ON k.id = s.track_id
WHERE k.type IN ('cpu_irq', 'cpu_softirq');

-- The hard ones
CREATE PERFETTO VIEW linux_hard_irqs(
  -- Start
  ts TIMESTAMP,
  -- -1 if unfinished
  dur DURATION,
  -- Its handler
  name STRING,
  -- Its row of slice
  id JOINID(slice.id),
  -- The hard interrupt that a hard one interrupted
  parent_id JOINID(slice.id)
) AS
SELECT ts, dur, name, id, parent_id FROM linux_irqs WHERE NOT is_soft_irq;

-- The soft ones
CREATE PERFETTO VIEW linux_soft_irqs(
  -- Start
  ts TIMESTAMP,
  -- -1 if unfinished
  dur DURATION,
  -- Its handler
  name STRING,
  -- Its row of slice
  id JOINID(slice.id)
) AS
SELECT ts, dur, name, id FROM linux_irqs WHERE is_soft_irq;

-- The names of the interrupts, as the kernel lists them
CREATE PERFETTO TABLE linux_interrupt_mapping(
  -- Row number
  id ID,
  -- The interrupt's number
  irq_id LONG,
  -- Its name
  name STRING,
  -- Its machine
  machine_id JOINID(machine.id)
) AS
SELECT row_number() OVER (ORDER BY min(id)) - 1 AS id, extract_arg(arg_set_id, 'irq_id') AS irq_id,
  extract_arg(arg_set_id, 'name') AS name, machine_id
FROM _listing
WHERE kind = 'interrupt'
GROUP BY machine_id, irq_id;
