-- Names for Unix users.

-- The users of Android itself, as its android_filesystem_config.h numbers them.
CREATE PERFETTO TABLE _system_user AS
SELECT 1000 + key AS uid, value AS name FROM json_each(
  '["SYSTEM_USER", "RADIO", "BLUETOOTH", "GRAPHICS", "INPUT", "AUDIO", "CAMERA", "LOG",
  "COMPASS", "MOUNT", "WIFI", "ADB", "INSTALL", "MEDIA", "DHCP", "SDCARD_RW", "VPN", "KEYSTORE",
  "USB", "DRM", "MDNSR", "GPS", "UNUSED1", "MEDIA_RW", "MTP", "UNUSED2", "DRMRPC", "NFC",
  "SDCARD_R", "CLAT", "LOOP_RADIO", "MEDIA_DRM", "PACKAGE_INFO", "SDCARD_PICS", "SDCARD_AV",
  "SDCARD_ALL", "LOGD", "SHARED_RELRO", "DBUS", "TLSDATE", "MEDIA_EX", "AUDIOSERVER",
  "METRICS_COLL", "METRICSD", "WEBSERV", "DEBUGGERD", "MEDIA_CODEC", "CAMERASERVER", "FIREWALL",
  "TRUNKS", "NVRAM", "DNS", "DNS_TETHER", "WEBVIEW_ZYGOTE", "VEHICLE_NETWORK", "MEDIA_AUDIO",
  "MEDIA_VIDEO", "MEDIA_IMAGE", "TOMBSTONED", "MEDIA_OBB", "ESE", "OTA_UPDATE",
  "AUTOMOTIVE_EVS", "LOWPAN", "HSM", "RESERVED_DISK", "STATSD", "INCIDENTD", "SECURE_ELEMENT",
  "LMKD", "LLKD", "IORAPD", "GPU_SERVICE", "NETWORK_STACK", "GSID", "FSVERITY_CERT",
  "CREDSTORE", "EXTERNAL_STORAGE", "EXT_DATA_RW", "EXT_OBB_RW", "CONTEXT_HUB", "VIRTMANAGER",
  "ARTD", "UWB", "THREAD_NETWORK", "DICED", "DMESGD", "JC_WEAVER", "JC_STRONGBOX",
  "JC_IDENTITYCRED", "SDK_SANDBOX", "SECURITY_LOG_WRITER", "PRNG_SEEDER", "UPROBESTATS"]')
UNION ALL
VALUES (0, 'ROOT'), (2000, 'SHELL'), (2001, 'CACHE'), (2002, 'DIAG'), (9999, 'NOBODY');

-- The package that runs as a user; else a name such as AID_RADIO or ISOLATED_UID; else uid=N. Of
-- packages that share the user, Play services comes first and Android's content providers last.
CREATE PERFETTO FUNCTION android_package_lookup(
  -- The uid, in any of the device's profiles
  uid LONG
) RETURNS STRING AS
SELECT coalesce(
  CASE WHEN app < 10000 THEN (SELECT 'AID_' || name FROM _system_user WHERE uid = app)
    WHEN app / 10000 = 5 THEN 'SHARED_GID'
    WHEN app / 10000 = 9 THEN 'ISOLATED_UID'
    ELSE (SELECT package_name FROM package_list WHERE uid = app
          ORDER BY package_name <> 'com.google.android.gms',
            package_name GLOB 'com.android.providers.*', id)
  END, 'uid=' || $uid)
FROM (SELECT $uid % 100000 AS app);
