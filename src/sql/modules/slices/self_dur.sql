-- The time that slices spent outside their children.

-- Each slice's own time
CREATE PERFETTO TABLE slice_self_dur(
  -- The slice
  id ID(slice.id),
  -- Its dur less its children's
  self_dur DURATION
) AS
SELECT s.id,
  s.dur - (SELECT ifnull(sum(child.dur), 0) FROM slice child WHERE child.parent_id = s.id)
    AS self_dur
FROM slice s;
