#!/bin/sh
# Outlives its agent on the login node, to cancel the jobs of a lab that was killed or cut off.
# usage: guard.sh AGENT-PID JOB-NAME ENTER-SCRIPT [FOLDER]
cd / || exit 1
while read -r _ _ state _ <"/proc/$1/stat" && [ "$state" != Z ]; do
    sleep 1
done
for pause in 5 30 120 0; do
    sh -c "$3" sh "" scancel "--name=$2"
    case $? in 0 | 127) break ;; esac
    sleep "$pause"
done
[ -z "${4-}" ] || rm -rf "$4"
