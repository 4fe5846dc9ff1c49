#!/usr/bin/env bash
# Runs one mbjax command on every host of a Cloud TPU pod that has mbjax installed.
#
#   tpu_pod.sh --name POD --zone ZONE [--project PROJECT] [--mbjax PROGRAM] [--dry-run] -- COMMAND...
#
# PROGRAM is the path of mbjax on the hosts, from the home folder. After a pre-emption, run the same line again.
set -euo pipefail
source "$(dirname "$0")/common.sh"

name='' zone='' project='' mbjax=mbjax
while (($#)) && [[ $1 != -- ]]; do
    case $1 in
        --name | --zone | --project | --mbjax)
            [[ ${2:--} != -* ]] || fail "$1 needs a value."
            printf -v "${1#--}" '%s' "$2"
            shift
            ;;
        --dry-run) dry_run=true ;;
        -h | --help) usage ;;
        *) fail "Unknown option $1. See --help." ;;
    esac
    shift
done
[[ $name && $zone ]] || fail "Give --name and --zone."
(($# > 1)) || fail "Give an mbjax command after --."
shift

launch gcloud compute tpus tpu-vm ssh "$name" "--zone=$zone" ${project:+"--project=$project"} --worker=all \
    "--command=$(quote "$mbjax" "$@" --cluster tpu)"
