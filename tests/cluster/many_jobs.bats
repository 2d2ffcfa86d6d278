#!/usr/bin/env bats
# Totals over a part of a job, and the roll-up of whole workflows, as an ordinary user.

load helpers

setup_file() {
    one_at_a_time
}

# bats test_tags=long
@test "totals are clipped to the period, with CPU time split by the series" {
    run_job -J clipped --jobeff-interval=1 <<<'work spin 6 mark spun sleep 12'
    cut=$(guest 'date -d @$(($(stat -c %Y spun) + 3)) +%FT%T')
    totals="jobeff-query --totals user --name clipped --json"
    whole=$(jq '.jobs[0] | {held: .cpu_allocated_seconds, used: (.cpu_allocated_seconds * .cpu_efficiency)}' <<<"$JSON")
    JSON=$(guest "$totals -E $cut; $totals -S $cut" |
        jq -s 'map(.totals[0] | {held: (.core_hours * 3600), used: (.core_hours * 3600 * .cpu_efficiency)})')
    assert_json ".[0].held + .[1].held | near($whole.held; 0.01)"
    assert_json ".[0].used + .[1].used | near($whole.used; 0.01)"
    assert_json '.[0].used > 5.5 and .[1].used < 0.5 and (.[1].held | between(7; 14))'
}

# bats test_tags=long
@test "200 Snakemake jobs and 200 of Nextflow get a request for each rule and process" {
    for sent in {0..175..25}; do
        guest "for i in {$((sent + 1))..$((sent + 25))}; do"'
            sbatch -Q -o /dev/null -J workflow --comment=rule_step$((i % 2))_wildcards_s$i --wrap true
            sbatch -Q -o /dev/null -J "nf-ALIGN_(s$i)" --wrap true
        done'
        await "[ \$(jobeff-query --workdir \$PWD --csv -n -o complete | grep -c 1) = $((2 * sent + 50)) ]"
    done
    JSON=$(guest 'jobeff-query --workdir $PWD --rollup --json')
    assert_json '[.groups[] | [.name, .count]] | sort == [["ALIGN", 200], ["step0", 100], ["step1", 100]]'
    assert_equal "$(guest 'jobeff-query --workdir $PWD --rollup' | grep -c '^One request that fits')" 3
}
