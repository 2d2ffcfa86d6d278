# shellcheck shell=bash
# For the tests of advice.

# advise SBATCH_OPTION... <SCRIPT: runs the job, and keeps what follow_advice needs.
advise() {
    OPTIONS=("$@")
    SCRIPT=$(cat)
    run_job "$@" <<<"$SCRIPT"
}

# assert_advice RULE...: exactly these notes, in this order.
assert_advice() {
    assert_equal "$(jq -r '[.jobs[0].advice[].rule] | join(" ")' <<<"$JSON")" "$*"
}

# assert_changes 'OLD -> NEW'...: exactly these, in jobeff-query and in the job's output.
assert_changes() {
    assert_equal "$(jq -r '.jobs[0].changes[] | "\(.old // "(not set)") -> \(.new // "(remove it)")"' <<<"$JSON")" \
        "$(printf '%s\n' "$@")"
    assert_equal "$(guest 'grep -e "  ->  " job.out' | tr -s ' ' | cut -c2-)" "$(printf '%s\n' "$@")"
}

# follow_advice JQ_CHANGES: submits the script again, with the options changed as advised. Sets
# FOLLOWED to those.
follow_advice() {
    BEFORE=$(jq -c '.jobs[0] | del(.nodes)' <<<"$JSON")
    mapfile -t FOLLOWED < <(jq -r --arg options "${OPTIONS[*]}" \
        "$1"' | (($options | split(" ")) - map(.old))[], (.[].new | values)' <<<"$JSON")
    submit "${FOLLOWED[@]}" <<<"$SCRIPT"
}

# assert_advice_helps FIELD...: followed, it gives a job that completes, is better in each of these
# and has nothing more to change.
assert_advice_helps() {
    local field
    follow_advice '.jobs[0].changes'
    await_job
    assert_job '.state == "COMPLETED" and .oom_kills == 0 and .changes == []'
    for field; do
        assert_job "(.$field) > 1.3 * ($BEFORE | .$field)"
    done
}

# lower_min_runtime RULE...: so that these rules speak of jobs of a few seconds.
lower_min_runtime() {
    "$CLUSTER" run root "{ echo advice:; printf '  %s: {min_runtime: 3s}\n' $*; } >>/etc/jobeff.yaml"
}

# Both nodes see the same four. The first and the third are busy, whoever has them.
# shellcheck disable=SC2034
GPU_LINES=('GresTypes=gpu,lscratch' 'gres.conf:Name=gpu Type=a100 File=/dev/nvidia[0-3]' 'gres.conf:Name=lscratch Count=500 Flags=CountOnly')
busy_every_other_gpu() {
    "$CLUSTER" run root 'rm -f /run/gpus/*; echo 80 1000 | tee /run/gpus/0 >/run/gpus/2
        ln -sf /opt/cluster/fake_nvml.so /usr/lib/libnvidia-ml.so.1'
}
