#!/bin/sh
# Runs a command where Slurm's tools and the modules are found, which may be only in a login shell.
# usage: enter.sh MODULES COMMAND...
modules=$1
shift

# These would narrow what squeue and scancel see, or make a tool wait, or label its output.
unset SQUEUE_ACCOUNT SQUEUE_PARTITION SQUEUE_QOS SQUEUE_USERS SCANCEL_ACCOUNT SCANCEL_INTERACTIVE \
    SCANCEL_PARTITION SCANCEL_QOS SCANCEL_STATE SBATCH_WAIT SLURM_LABELIO

# From inside someone's allocation, a new job must not inherit that one's shape.
case $1 in srun | sbatch)
    if [ -n "${SLURM_JOB_ID-}" ]; then
        for name in $(env | sed -n 's/^\(SLURM_[A-Z0-9_]*\)=.*/\1/p'); do
            case $name in SLURM_CONF*) ;; *) unset "$name" ;; esac
        done
    fi
    ;;
esac

if [ -z "$modules" ] && command -v "$1" >/dev/null; then
    exec "$@"
fi

# Login scripts get neither our streams nor a say in which GPU is ours.
# shellcheck disable=SC2016
exec bash -l -c '
    set -f
    if [ -n "$1" ] && ! module load $1; then
        echo "lab: module load $1 failed"
        exit 1
    fi
    if [ -n "$2" ]; then export CUDA_VISIBLE_DEVICES="$3"; else unset CUDA_VISIBLE_DEVICES; fi
    shift 3
    exec "$@" <&6 >&7 6<&- 7>&-
' bash "$modules" "${CUDA_VISIBLE_DEVICES+set}" "${CUDA_VISIBLE_DEVICES-}" "$@" 6<&0 7>&1 </dev/null >&2
