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

# follow_advice JQ_CHANGES: submits the script again, with the options changed as advised.
follow_advice() {
    local options
    BEFORE=$(jq -c '.jobs[0] | del(.nodes)' <<<"$JSON")
    mapfile -t options < <(jq -r --arg options "${OPTIONS[*]}" \
        "$1"' | (($options | split(" ")) - map(.old))[], (.[].new | values)' <<<"$JSON")
    submit "${options[@]}" <<<"$SCRIPT"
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
    "$CLUSTER" run root "{ echo advice:; printf '  %s: {min_runtime: 4s}\n' $*; } >>/etc/jobeff.yaml"
}
