#!/usr/bin/env bash
# Runs SimVLA's whole recipe: data, questions, stage 1, rollouts, stage 2 and evaluation. Run it again to resume.
#
#   experiments/simvla.sh OUT [SIZE [PRESET]]
#
# SIZE is tiny (the default, for a CPU), small or paper. Each step's result is kept in OUT/results. These variables
# change the amounts: EPISODES, ROLLOUTS and ATTEMPTS (of the rollouts), KITCHENS (of each evaluation), and
# CONDITIONS (the final policy's, by default "id moved look").
set -euo pipefail
source "$(dirname "$0")/common.sh"

[[ ${1:--h} == -* ]] && usage
out=$1 size=${2:-tiny} held_out=0.04
training=(--gin "ValidationConfig.share = $held_out") # So no stage sees the kitchens of the held-out questions.
case $size in
    tiny)
        preset=${3:-kitchen/anubis/mug_to_sink_small}
        export MALLOC_ARENA_MAX=1 # Otherwise glibc maps a train step's scratch space anew each time.
        : "${EPISODES:=800}" "${ROLLOUTS:=48}" "${ATTEMPTS:=128}"
        # Its own chore is for the right hand, and a third camera would slow training by a third.
        [[ -n ${3:-} ]] || training+=(--gin "SamplingConfig.cameras = {'front': ['front'], 'wrist_right': ['wrist_right']}")
        ;;
    small | paper)
        preset=${3:-kitchen/anubis/mug_to_sink}
        : "${EPISODES:=2000}" "${ROLLOUTS:=2000}" "${ATTEMPTS:=20000}"
        ;;
    *) fail "SIZE must be tiny, small or paper, not '$size'." ;;
esac
mkdir -p "$out/results"

step() {
    local name=$1 result
    shift
    echo "== $name: $(quote mbjax "$@")" >&2
    result=$(mbjax "$@" --json)
    echo "$result" >"$out/results/$name.json"
}

train() {
    step "$1" train "simvla/$2" --out "$out/$1" "${training[@]}" "${@:3}"
}

score() {
    step "$1-$2" evaluate "$out/$1" "$preset" --episodes "${KITCHENS:-100}" --condition "$2" --out "$out/scores/$1-$2"
}

step data generate "$preset" --episodes "$EPISODES" --out "$out/data"
step questions vqa "$out/data" --out "$out/questions" --gin "VqaConfig.held_out_share = $held_out"
train stage1 "$size" --data "$out/data" "$out/questions"
before=stage1
if [[ $size == tiny ]]; then
    train tuned tiny_tune --data "$out/data" "$out/questions" --init "$out/stage1"
    before=tuned
fi
step rollouts generate "$preset" --policy "$out/$before" --episodes "$ROLLOUTS" --max-attempts "$ATTEMPTS" --out "$out/rollouts"
train stage2 "${size}_post" --data "$out/data" "$out/rollouts" --init "$out/$before"
step export export "$out/stage2" --out "$out/export"

# One step too small to change a weight leaves the policy that stage 1 starts from.
train untrained "$size" --data "$out/data" "$out/questions" --steps 1 \
    --gin "OptimizerConfig.learning_rate = 1e-30" --gin "OptimizerConfig.group_rates = {}"
for policy in "$before" stage2; do
    step "$policy-answers" quiz "$out/$policy" "$out/questions" --out "$out/answers/$policy"
done
score untrained id
score "$before" id
for condition in ${CONDITIONS:-id moved look}; do
    score stage2 "$condition"
done
mbjax compare "$out/scores/$before-id" "$out/scores/stage2-id" --out "$out/comparison"
