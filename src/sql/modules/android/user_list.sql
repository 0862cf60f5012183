-- The device's Android users.

-- Each user once
CREATE PERFETTO TABLE android_user_list(
  -- As in process
  android_user_id LONG,
  -- Its kind, such as android.os.usertype.full.SECONDARY
  type STRING
) AS
SELECT DISTINCT extract_arg(arg_set_id, 'id') AS android_user_id, extract_arg(arg_set_id, 'type') AS type
FROM _listing
WHERE kind = 'user';
