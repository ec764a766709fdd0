#!/bin/sh
# What Slurm now says of the job that this runs in, with times in seconds.
echo "Now=$(date +%s)"

# At its memory limit the kernel kills one process, and Slurm still calls the job running. A control group
# that is not the job's own would count other people's.
grep -s -E "^[0-9]+:(memory)?:.*/job_$SLURM_JOB_ID/" /proc/self/cgroup | while IFS=: read -r _ _ group; do
    grep -hs '^oom_kill ' "/sys/fs/cgroup$group/memory.events" "/sys/fs/cgroup/memory$group/memory.oom_control"
done | sed 's/^oom_kill /MemoryKills=/'

SLURM_TIME_FORMAT=%s scontrol --oneliner show job "$SLURM_JOB_ID"
