-- Android's compositor.

-- Which of SurfaceFlinger's frames showed each frame of an app
CREATE PERFETTO TABLE android_app_to_sf_frame_timeline_match(
  -- The app
  app_upid JOINID(process.id),
  -- The vsync id of its frame
  app_vsync LONG,
  -- SurfaceFlinger
  sf_upid JOINID(process.id),
  -- The vsync id of the display's frame
  sf_vsync LONG
) AS
SELECT DISTINCT app.upid AS app_upid, app.surface_frame_token AS app_vsync, display.upid AS sf_upid,
  display.display_frame_token AS sf_vsync
FROM actual_frame_timeline_slice app
CROSS JOIN actual_frame_timeline_slice display
  ON display.display_frame_token = app.display_frame_token AND display.surface_frame_token ISNULL
WHERE app.surface_frame_token NOTNULL;
