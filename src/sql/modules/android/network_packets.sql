-- Apps' network traffic, from the data source android.network_packets.

-- Each packet, or burst of packets
CREATE PERFETTO VIEW android_network_packets(
  -- Its row of slice
  id ID(slice.id),
  -- When
  ts TIMESTAMP,
  -- From a burst's first packet to its last
  dur DURATION,
  -- The interface and the direction
  track_name STRING,
  -- The app, or uid=N
  package_name STRING,
  -- The interface
  iface STRING,
  -- Received or Transmitted
  direction STRING,
  -- How many packets
  packet_count LONG,
  -- Their bytes
  packet_length LONG,
  -- IPPROTO_TCP, IPPROTO_UDP and so on
  packet_transport STRING,
  -- A letter or a dot for each of FIN, SYN, RST, PSH, ACK, URG, ECE and CWR
  packet_tcp_flags STRING,
  -- The tag that the app gave the socket, in hex
  socket_tag STRING,
  -- The socket's Unix user
  socket_uid LONG,
  -- For TCP and UDP
  local_port LONG,
  -- For TCP and UDP
  remote_port LONG,
  -- For ICMP
  packet_icmp_type LONG,
  -- For ICMP
  packet_icmp_code LONG,
  -- The flags as bits: 1 for FIN, 2 for SYN and so on
  packet_tcp_flags_int LONG,
  -- The tag as a number
  socket_tag_int LONG
) AS
SELECT *,
  (SELECT sum((substr(packet_tcp_flags, column1 + 1, 1) != '.') << column1)
   FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7))) AS packet_tcp_flags_int,
  unhex(socket_tag) AS socket_tag_int
FROM (
  SELECT
    s.id, s.ts, s.dur, k.name AS track_name, s.name AS package_name,
    str_split(k.name, ' ', 0) AS iface, str_split(k.name, ' ', 1) AS direction,
    extract_arg(s.arg_set_id, 'packet_count') AS packet_count,
    extract_arg(s.arg_set_id, 'packet_length') AS packet_length,
    extract_arg(s.arg_set_id, 'packet_transport') AS packet_transport,
    extract_arg(s.arg_set_id, 'packet_tcp_flags') AS packet_tcp_flags,
    extract_arg(s.arg_set_id, 'socket_tag') AS socket_tag,
    extract_arg(s.arg_set_id, 'socket_uid') AS socket_uid,
    extract_arg(s.arg_set_id, 'local_port') AS local_port,
    extract_arg(s.arg_set_id, 'remote_port') AS remote_port,
    extract_arg(s.arg_set_id, 'packet_icmp_type') AS packet_icmp_type,
    extract_arg(s.arg_set_id, 'packet_icmp_code') AS packet_icmp_code
  FROM track k
  CROSS JOIN slice s ON s.track_id = k.id
  WHERE k.type = 'network_packets');

-- Gives each row the silence before it, which is null for the first, and the start of its run. A run
-- ends with a silence longer than the gap.
CREATE PERFETTO MACRO _traffic_runs(src TableOrSubquery, partition_columns ColumnNameList, gap Expr)
RETURNS TableOrSubquery AS (
  SELECT *, max(iif(_silence <= $gap, NULL, ts)) OVER (
    PARTITION BY NULL __intrinsic_token_apply_prefix!(_itself, $partition_columns) ORDER BY ts) AS _run
  FROM (
    SELECT *, ts - max(ts + dur) OVER (
      PARTITION BY NULL __intrinsic_token_apply_prefix!(_itself, $partition_columns) ORDER BY ts
      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS _silence
    FROM $src)
);

-- When a radio that stays on for a while after each packet was on. Gives the partition's columns,
-- ts, dur, packet_count and packet_length.
CREATE PERFETTO MACRO android_network_uptime_spans(
  -- A table with ts, dur, packet_count and packet_length
  src TableOrSubquery,
  -- Its columns to partition by, in brackets
  partition_columns ColumnNameList,
  -- How long the radio stays on, in nanoseconds
  timeout Expr
) RETURNS TableOrSubquery AS (
  SELECT __intrinsic_token_apply!(_itself, $partition_columns), _run AS ts,
    max(ts + dur) + ($timeout) - _run AS dur, sum(packet_count) AS packet_count,
    sum(packet_length) AS packet_length
  FROM _traffic_runs!($src, $partition_columns, ($timeout))
  GROUP BY __intrinsic_token_apply!(_itself, $partition_columns), _run
);

-- How much longer each row kept such a radio on. Rows that overlap share their span by their counts
-- of packets. Gives id and uptime_cost.
CREATE PERFETTO MACRO android_network_uptime_cost(
  -- A table with id, ts, dur and packet_count
  src TableOrSubquery,
  -- Its columns to partition by, in brackets
  partition_columns ColumnNameList,
  -- How long the radio stays on, in nanoseconds
  timeout Expr
) RETURNS TableOrSubquery AS (
  SELECT id, max(min(ifnull(_silence, $timeout), $timeout), 0)
    + (max(ts + dur) OVER run - _run) * packet_count / sum(packet_count) OVER run AS uptime_cost
  FROM _traffic_runs!($src, $partition_columns, 0)
  WINDOW run AS (PARTITION BY _run __intrinsic_token_apply_prefix!(_itself, $partition_columns))
);
