#!/usr/bin/env bash
# Submits one mbjax command to Slurm, with a task for each GPU, or for each node if there are none.
#
#   slurm.sh [--nodes N] [--gpus PER_NODE] [--mbjax PROGRAM] [--dry-run] [--OPTION=VALUE...] -- COMMAND...
#
# Each --OPTION=VALUE goes to sbatch, such as --partition=gpu or --cpus-per-task=16. A pre-empted job is queued again
# and resumes. Two minutes before its time is up, a job gets SIGTERM.
set -euo pipefail
source "$(dirname "$0")/common.sh"

nodes=1 gpus=0 mbjax=mbjax options=(--job-name=mbjax --requeue --open-mode=append --signal=TERM@120)
while (($#)) && [[ $1 != -- ]]; do
    case $1 in
        --nodes | --gpus | --mbjax)
            [[ ${2:--} != -* ]] || fail "$1 needs a value."
            printf -v "${1#--}" '%s' "$2"
            shift
            ;;
        --nodes=* | --gpus=* | --mbjax=*) fail "Write ${1/=/ }." ;;
        --dry-run) dry_run=true ;;
        -h | --help) usage ;;
        --*=*) options+=("$1") ;;
        *) fail "Unknown option $1. See --help." ;;
    esac
    shift
done
[[ $nodes =~ ^[1-9][0-9]*$ && $gpus =~ ^(0|[1-9][0-9]*)$ ]] || fail "--nodes and --gpus must be counts."
(($# > 1)) || fail "Give an mbjax command after --."
shift

((gpus == 0)) || options+=("--gres=gpu:$gpus")
# Some versions of srun do not inherit the job's CPUs per task.
step='srun --kill-on-bad-exit ${SLURM_CPUS_PER_TASK:+--cpus-per-task=$SLURM_CPUS_PER_TASK}'
launch sbatch "--nodes=$nodes" "--ntasks-per-node=$((gpus ? gpus : 1))" "${options[@]}" \
    "--wrap=$step $(quote "$mbjax" "$@" --cluster slurm)"
