# shellcheck shell=bash
# For tests of programs, libraries and waiting.

# assert_waiting_as_counted SHARE: job.out has the lines of "uneven", which was made to wait for that
# share of its time. jobeff's share is within 10 points of what it counted of itself.
assert_waiting_as_counted() {
    local counted
    counted=$(guest "awk '/^worker/ { all += \$3; waited += \$4 } END { print waited / all }' job.out")
    jq -r --arg counted "$counted" \
        '.jobs[0] | "# waiting \(.cpu_waiting_seconds / .cpu_seconds), counted \($counted), \(.cpu_samples) samples"' <<<"$JSON" >&3
    assert_json "$counted | near($1; 0.1)"
    assert_job ".cpu_samples >= 100 and (.cpu_waiting_seconds / .cpu_seconds | near($counted; 0.1))"
}

assert_tables_add_up() {
    assert_job 'all(., .nodes[]; .cpu_seconds as $cpu | all(.programs, .libraries; map(.cpu_seconds) | add | near($cpu; 0.02)))'
}
