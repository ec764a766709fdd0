#!/bin/sh
# What Slurm now says of the job that this runs in, with times in seconds.
echo "Now=$(date +%s)"
SLURM_TIME_FORMAT=%s scontrol --oneliner show job "$SLURM_JOB_ID"
