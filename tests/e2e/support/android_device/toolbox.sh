#!/bin/sh
# Android's small programs, chosen by the name that this script is called by. State is in files:
# $DEVICE/props/NAME, $DEVICE/apps/PACKAGE/{type,users,activities,filter}, and $DEVICE/processes/NAME/PID,
# which holds the id of the process's user.

prop() {
    value=
    [ -f "$DEVICE/props/$1" ] && read -r value <"$DEVICE/props/$1"
    echo "$value"
}
put() { echo "$2" >"$DEVICE/props/.$$" && mv "$DEVICE/props/.$$" "$DEVICE/props/$1"; }
installed() { [ -e "$DEVICE/apps/$1/users/${user:-0}" ]; }
kind() { cat "$DEVICE/apps/$1/type"; }
fault() { [ -e "$DEVICE/faults/$1" ]; }
fail() {
    echo "$1" >&2
    exit 1
}

add_process() {
    mkdir -p "$DEVICE/processes/$1"
    echo "$user" >"$DEVICE/props/.$$" && mv "$DEVICE/props/.$$" "$DEVICE/processes/$1/$(($2 + user))"
}

start_app() {
    [ "$user" ] || user=$(prop current_user)
    installed "$1" || fail "Error: Activity class does not exist."
    fault launch_refused && fail "Error: Activity not started, unable to resolve Intent"
    [ -e "$DEVICE/seen/recording" ] && echo "$1" >"$DEVICE/seen/launched_while_recording"
    fault launch_crashes && return
    add_process "$1" 5000
    [ ! -d "$DEVICE/processes/$1:remote" ] || add_process "$1:remote" 5100
}

stop_app() {
    for file in "$DEVICE/processes/$1"/* "$DEVICE/processes/$1":*/*; do
        [ -f "$file" ] && read -r owner <"$file" && [ "${user:-$owner}" = "$owner" ] && rm "$file"
    done
    return 0
}

write_heap() {
    if fault dies_in_dump; then stop_app "$1"; fi
    printf "JAVA PROFILE"
    fault dies_in_dump || { sleep 0.3 && tail -c +13 "$DEVICE/heap.hprof"; }
}

# The app writes the file. `am` waits for that only from Android 10.
dump_heap() {
    echo "$*" >"$DEVICE/seen/dumpheap"
    api=$(prop ro.build.version.sdk)
    while shift && [ $# -gt 2 ]; do
        case $1 in
        --user) shift ;;
        -g) [ "$api" -ge 27 ] || fail "Error: Unknown option: -g" ;;
        -b) if [ "$api" -ge 35 ]; then shift; else fail "Error: Unknown option: -b"; fi ;;
        *) fail "Error: Unknown option: $1" ;;
        esac
    done
    for file in "$DEVICE"/processes/*/"$1"; do process=${file%/*}; done
    process=${process##*/}
    refusal="Exception occurred while executing 'dumpheap':
java.lang"
    if [ ! -f "$file" ] || fault dump_refused; then
        fail "$refusal.IllegalArgumentException: Unknown process: $1"
    fi
    [ "$(prop ro.debuggable)" = 1 ] || [ "$(kind "${process%%:*}")" = debuggable ] ||
        fail "$refusal.SecurityException: Process not debuggable: $process"
    write_heap "$process" >"$2" 2>/dev/null &
    [ "$api" -lt 29 ] || { echo "Waiting for dump to finish..." && wait; }
}

read_apk() {
    read -r _ package build version key <<END
$(PATH=/usr/bin:/bin tail -n 1 "$1")
END
}

# An install replaces all of a package's APKs with those of a folder, and undoes its compilation.
install_apks() {
    read_apk "$1/base.apk"
    place=$DEVICE/data/app/$package
    if [ -d "$place" ]; then
        read_apk "$place/base.apk"
        old_version=$version old_key=$key
        read_apk "$1/base.apk"
        [ "$key" = "$old_key" ] || fail "Failure [INSTALL_FAILED_UPDATE_INCOMPATIBLE]"
        # -d allows a lower version only over a debuggable app.
        [ "$version" -ge "$old_version" ] || [ "$(kind "$package")" = debuggable ] ||
            fail "Failure [INSTALL_FAILED_VERSION_DOWNGRADE]"
    else
        mkdir -p "$DEVICE/apps/$package/users"
        : >"$DEVICE/apps/$package/users/${user:-0}"
        echo profileable >"$DEVICE/apps/$package/type"
        echo .Main >"$DEVICE/apps/$package/activities"
    fi
    stop_app "$package"
    /bin/rm -rf "$place"
    mv "$1" "$place"
    echo verify >"$DEVICE/apps/$package/filter"
    [ ! -f "$DEVICE/$build.build" ] || cp "$DEVICE/$build.build" "$DEVICE/perfetto.replay"
    echo "$build" >>"$DEVICE/seen/installs"
    echo Success
}

# The app writes the start of its trace at once, and the rest a little after it is told to stop.
start_methods() {
    echo "$*" >"$DEVICE/seen/profile"
    for word in "$@"; do
        case $word in *.trace) echo "$word" >"$DEVICE/seen/method_file" && echo SLOW >"$word" ;; esac
    done
}

stop_methods() {
    [ -s "$DEVICE/seen/method_file" ] && read -r file <"$DEVICE/seen/method_file" || return 0
    : >"$DEVICE/seen/method_file"
    { sleep 0.2 && cat "$DEVICE/methods.trace" >"$file"; } >/dev/null 2>&1 &
}

start_traced() {
    sleep 0.1
    mkdir -p "$DEVICE/data/misc/perfetto-traces"
    put init.svc.traced running
    put init.svc.traced_probes running
}

user='' last=''
for word in "$@"; do
    [ "$last" = --user ] && user=$word
    last=$word
done

case ${0##*/} in
getprop) prop "$1" ;;
setprop)
    [ $# = 2 ] || fail "usage: setprop NAME VALUE"
    put "$1" "$2"
    if [ "$1=$2" = persist.traced.enable=1 ] && ! fault traced_stays_off; then
        start_traced >/dev/null 2>&1 &
    fi
    ;;
settings)
    [ "$1" = get ] && prop "settings.$3" && exit
    fault settings_refused && fail "java.lang.SecurityException: Permission denial"
    put "settings.$3" "$4"
    ;;
id)
    if [ "$(prop service.adb.root)" = 1 ]; then echo "uid=0(root)"; else echo "uid=2000(shell)"; fi
    ;;
atrace)
    for name in $(prop categories); do echo "    $name - Events of $name"; done
    ;;
pidof)
    [ "$1" = perfetto ] && exec cat "$DEVICE/seen/recording" 2>/dev/null
    pids=
    for file in "$DEVICE/processes/$1"/*; do [ -f "$file" ] && pids="$pids ${file##*/}"; done
    [ "$pids" ] && echo "${pids# }"
    ;;
ps)
    echo "USER     PID   PPID  VSIZE  RSS     WCHAN    PC        NAME"
    # From Android 8 it lists only the shell's own processes, unless it is told which.
    [ $# = 0 ] && [ "$(prop ro.build.version.sdk)" -ge 26 ] && exit
    for file in "$DEVICE"/processes/*/*; do
        name=${file%/*}
        [ -f "$file" ] && [ "${2:-${file##*/}}" = "${file##*/}" ] && read -r owner <"$file" &&
            echo "u${owner}_a57    ${file##*/}  187   1022 4096 ffffffff 00000000 S ${name##*/}"
    done
    ;;
dumpsys)
    case $1 in
    activity) cat "$DEVICE/exit-info" 2>/dev/null ;;
    package)
        read_apk "$DEVICE/data/app/$2/base.apk"
        echo "    versionCode=$version minSdk=24 targetSdk=35"
        echo "      arm64: [status=$(cat "$DEVICE/apps/$2/filter")] [reason=bg-dexopt]"
        ;;
    thermalservice) if fault hot; then echo "Thermal Status: 2"; else echo "Thermal Status: 0"; fi ;;
    power) if fault asleep; then echo "  mWakefulness=Asleep"; else echo "  mWakefulness=Awake"; fi ;;
    window) if fault swipe_lock || fault pin_lock; then echo "    mDreamingLockscreen=true"; fi ;;
    *) fail "Can't find service: $1" ;;
    esac
    ;;
df)
    echo "Filesystem      1K-blocks    Used Available Use% Mounted on"
    echo "/dev/block/dm-5 115000000 5000000 $(prop free_kb)   5% /data"
    ;;
rm)
    # Only a device whose policy keeps the shell from unlinking a trace has this one.
    status=0
    for word in "$@"; do
        case $word in
        -*) ;;
        */perfetto-traces/*) [ -e "$word" ] && echo "rm: $word: Permission denied" >&2 && status=1 ;;
        *) /bin/rm -rf "$word" ;;
        esac
    done
    exit $status
    ;;
pm)
    case "$1 $2" in
    "list users")
        echo Users:
        for id in $(prop users); do printf '\tUserInfo{%s:Alex Doe:c13} running\n' "$id"; done
        ;;
    "list packages") for folder in "$DEVICE"/apps/*; do echo "package:${folder##*/}"; done ;;
    "install -r" | install-create*)
        /bin/rm -rf "$DEVICE/staged"
        mkdir "$DEVICE/staged"
        [ "$1" = install ] || { echo "Success: created install session [77]" && exit; }
        cp "$last" "$DEVICE/staged/base.apk" && install_apks "$DEVICE/staged"
        # The system installs, whatever becomes of the shell that asked.
        ! fault install_cuts_link || kill -KILL 0
        ;;
    "install-write -S")
        [ "$5" != base.apk ] && fault split_refused && fail "Error: failed to write; ENOSPC"
        [ "$4" = 77 ] && cp "$last" "$DEVICE/staged/$5"
        ;;
    "install-abandon 77") /bin/rm -rf "$DEVICE/staged" ;;
    "install-commit 77") install_apks "$DEVICE/staged" ;;
    *) installed "$last" && for apk in "$DEVICE/data/app/$last"/*; do echo "package:$apk"; done ;;
    esac
    ;;
cmd)
    if [ "$2" = compile ]; then
        [ -d "$DEVICE/apps/$last" ] || fail "Failure: package $last could not be compiled"
        fault compile_fails && echo Failure && exit
        echo "$5" >"$DEVICE/apps/$last/filter"
        echo Success
        exit
    fi
    installed "$last" || fail "No activities found"
    if [ "$2" = resolve-activity ] && [ "$(grep -c . "$DEVICE/apps/$last/activities")" != 1 ]; then
        echo android/com.android.internal.app.ResolverActivity
        exit
    fi
    while read -r activity; do
        echo "    priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false"
        echo "    $last/$activity"
    done <"$DEVICE/apps/$last/activities"
    ;;
am)
    case $1 in
    get-current-user) prop current_user ;;
    dumpheap) dump_heap "$@" ;;
    force-stop) stop_app "$last" ;;
    profile) if [ "$2" = start ]; then start_methods "$@"; else stop_methods; fi ;;
    *)
        [ "$2" != --start-profiler ] || start_methods "$@"
        echo "Starting: Intent { cmp=$last }"
        echo "$last" >"$DEVICE/seen/activity"
        case $last in */.Missing) fail "Error: Activity class {$last} does not exist." ;; esac
        start_app "${last%%/*}"
        ;;
    esac
    ;;
input)
    [ -e "$DEVICE/seen/recording" ] && echo "$*" >>"$DEVICE/seen/input_while_recording"
    [ "$*" != "keyevent KEYCODE_WAKEUP" ] || rm -f "$DEVICE/faults/asleep"
    ;;
wm)
    case $1 in
    size) printf 'Physical size: 1440x3120\nOverride size: 1080x2340\n' ;;
    dismiss-keyguard) rm -f "$DEVICE/faults/swipe_lock" ;;
    esac
    ;;
monkey) start_app "$2" && echo "Events injected: 1" ;;
run-as)
    package=$1 user=0
    shift
    [ "$1" = --user ] && user=$2 && shift 2
    installed "$package" || fail "run-as: unknown package: $package"
    [ "$(kind "$package")" = debuggable ] || fail "run-as: package not debuggable: $package"
    APP_USER=$user exec "$@"
    ;;
simpleperf_app_runner)
    [ "$(prop ro.build.version.sdk)" -ge 31 ] || fail "cmd isn't allowed: $2"
    [ -d "$DEVICE/apps/$1" ] || fail "failed to find package $1"
    kind "$1"
    ;;
esac
