#!/bin/sh
# One task of an array, in the array's folder. Slurm may start it again from the top.
# usage: task.sh FIRST-NUMBER HOME VERSION
number=$(($1 + SLURM_ARRAY_TASK_ID))
[ ! -e "$number.events" ] || exit 0
draft=$number.draft.${SLURM_RESTART_COUNT-0}
"$2/agents/$3-$(uname -s)-$(uname -m)" "$2" "$3" --batch <"$number.job" >"$draft" || exit
sh standing.sh >"$number.standing"
mv -f "$draft" "$number.events"
