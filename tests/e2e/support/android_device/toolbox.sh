#!/bin/sh
# Android's small programs, chosen by the name that this script is called by. State is in files:
# $DEVICE/props/NAME and $DEVICE/apps/PACKAGE/{type,pid}.

prop() {
    value=
    [ -f "$DEVICE/props/$1" ] && read -r value <"$DEVICE/props/$1"
    echo "$value"
}
put() { echo "$2" >"$DEVICE/props/.$$" && mv "$DEVICE/props/.$$" "$DEVICE/props/$1"; }
installed() { [ -f "$DEVICE/apps/$1/type" ]; }
kind() { cat "$DEVICE/apps/$1/type"; }
fault() { [ -e "$DEVICE/faults/$1" ]; }
fail() {
    echo "$1" >&2
    exit 1
}

start_app() {
    installed "$1" || fail "Error: Activity class does not exist."
    [ -e "$DEVICE/seen/recording" ] && echo "$1" >"$DEVICE/seen/launched_while_recording"
    fault launch_crashes || echo 5000 >"$DEVICE/apps/$1/pid"
}

start_traced() {
    sleep 0.1
    mkdir -p "$DEVICE/data/misc/perfetto-traces"
    put init.svc.traced running
    put init.svc.traced_probes running
}

for last in "$@"; do :; done

case ${0##*/} in
getprop) prop "$1" ;;
setprop)
    [ $# = 2 ] || fail "usage: setprop NAME VALUE"
    put "$1" "$2"
    if [ "$1=$2" = persist.traced.enable=1 ] && ! fault traced_stays_off; then
        start_traced >/dev/null 2>&1 &
    fi
    ;;
id)
    if [ "$(prop service.adb.root)" = 1 ]; then echo "uid=0(root)"; else echo "uid=2000(shell)"; fi
    ;;
atrace)
    for name in $(prop categories); do echo "    $name - Events of $name"; done
    ;;
pidof)
    [ "$1" = perfetto ] && exec cat "$DEVICE/seen/recording"
    cat "$DEVICE/apps/$1/pid" 2>/dev/null
    ;;
ps)
    echo "USER     PID   PPID  VSIZE  RSS     WCHAN    PC        NAME"
    for file in "$DEVICE"/apps/*/pid; do
        name=${file%/pid}
        echo "u0_a57    $(cat "$file")  187   1022 4096 ffffffff 00000000 S ${name##*/}"
    done
    ;;
pm)
    if [ "$1" = list ]; then
        for folder in "$DEVICE"/apps/*; do echo "package:${folder##*/}"; done
    else
        installed "$last" && echo "package:/data/app/$last/base.apk"
    fi
    ;;
cmd)
    installed "$last" || fail "No activity found"
    echo "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false"
    echo "$last/.Main\$Launcher"
    ;;
am)
    if [ "$1" = force-stop ]; then
        rm -f "$DEVICE/apps/$last/pid"
    else
        echo "Starting: Intent { cmp=$last }"
        start_app "${last%%/*}"
    fi
    ;;
monkey) start_app "$2" && echo "Events injected: 1" ;;
run-as)
    installed "$1" || fail "run-as: unknown package: $1"
    [ "$(kind "$1")" = debuggable ] || fail "run-as: package not debuggable: $1"
    shift
    "$@"
    ;;
simpleperf_app_runner)
    [ "$(prop ro.build.version.sdk)" -ge 31 ] || fail "cmd isn't allowed: $2"
    installed "$1" || fail "failed to find package $1"
    kind "$1"
    ;;
esac
