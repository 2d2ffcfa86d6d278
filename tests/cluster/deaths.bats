#!/usr/bin/env bats
# What a job died of.

load helpers

# bats test_tags=smoke
@test "the process that the OOM killer took is named, though no reading saw it" {
    run_job --mem=100M <<<'cp "$(command -v work)" glutton; ./glutton hold 300; exit 1'
    assert_job '.oom_victim == "glutton" and .nodes[0].oom_victim == "glutton"'
    assert_job '[.nodes[0].series[].event | values] == ["OOM kill"]'
    assert_file_matches job.out 'was "glutton"\.$'
}

@test "the task that crashed is found, long before its step ended" {
    run_job -N2 <<'END'
srun sh -c '[ $SLURM_PROCID = 0 ] && exec sleep 12; kill -ILL $$'
END
    assert_job '.failed_step == "0" and (.end_time | unix) - (.failed_step_time | unix) >= 8'
    assert_job '[.nodes[] | [.series[].event | values]] == [[], ["step 0 failed"]]'
    assert_file_matches job.out '^Step 0 \(sh\) failed first, on n2 at .* signal 4: an illegal'
    assert_file_matches job.out 'a build for a newer CPU than n2 has'
}

@test "a step that a cancel ended is no cause" {
    submit <<<'srun sh -c "touch began; sleep 100"'
    await '[ -e began ]'
    guest "scancel $JOB"
    await_job
    assert_lacks 'failed' 'was cancelled' guest "jobeff-query $JOB; cat job.out"
}
