#!/usr/bin/env bats
# jobeff-query, and who may see what.

load helpers

setup_file() {
    TEST_DIR=/var/tmp
    run_job -N2 -J shared -o /dev/null --comment=why -t 7 <<<'srun work spin 1 hold 20'
    export SHARED_JOB=$JOB
}

# bats test_tags=smoke
@test "the JSON has every field of the contract" {
    JOB=$SHARED_JOB load_job
    assert_json '.schema == 1 and (.jobs | length) == 1'
    assert_job '"job_id array_job_id array_task_id het_job_id het_job_offset attempt cluster user group
        account partition qos name comment work_dir stdout_path state exit_code signal submit_time
        start_time end_time elapsed_seconds suspended_seconds time_limit_seconds cpus cpu_seconds
        cpu_allocated_seconds cpu_efficiency memory_allocated_bytes memory_peak_bytes
        memory_peak_with_cache_bytes memory_efficiency complete nodes advice" as $contract
        | [$contract | splits("\\s+")] - keys == []'
    assert_job '[.attempt, .cluster, .user, .group, .partition, .name, .comment, .work_dir, .array_job_id]
        == [1, "test", "alice", "alice", "main", "shared", "why", "/var/tmp", null]'
    assert_job '.start_time | test("^[0-9-]{10}T[0-9:]{8}\\+00:00$")'
    assert_job '[.nodes[] | [.name, .cpus, .memory_allocated_bytes]] == [["n1", 1, (100 | mib)], ["n2", 1, (100 | mib)]]'
    assert_job 'all(.nodes[]; .cpu_seconds > 1 and .memory_peak_bytes > (20 | mib) and .series[0].time)'
}

@test "times are in the caller's zone" {
    JSON=$(guest "TZ=NST3:30 jobeff-query --json $SHARED_JOB")
    assert_job '.start_time | endswith("-03:30")'
    assert_job '.nodes[0] | has("series") | not'
}

@test "the text has the figures, the nodes and the series" {
    text=$(guest "jobeff-query --series $SHARED_JOB")
    assert_matches "$text" "^Job $SHARED_JOB \(shared\) finished \(exit code 0\) after .* on n\[1-2\]\.$"
    assert_matches "$text" '^Time Limit Used: .* of 00:07:00$'
    assert_matches "$text" '^n2 +1 +00:00:0[12] +00:00:[0-9]+ +[0-9]+% +[0-9.]+ MiB +100 MiB +[0-9]+%$'
    assert_matches "$text" '^n2 +[0-9-]{10} [0-9:]{8} +[01]\.[0-9]{2} '
}

@test "another user's job looks like no job" {
    run -1 as bob "jobeff-query --json --series $SHARED_JOB 2>&1"
    hidden=${output//job $SHARED_JOB/job ID}
    run -1 as bob 'jobeff-query --json --series 999999 2>&1'
    assert_equal "$hidden" "${output//job 999999/job ID}"
}

@test "root, SlurmUser and the admins group see every job" {
    for user in root carol; do
        assert_matches "$(as $user "jobeff-query $SHARED_JOB")" '^User +alice '
    done
    assert_matches "$(as root "setpriv --reuid=slurm jobeff-query $SHARED_JOB")" '^User +alice '
}

@test "users cannot read the store" {
    run -3 guest "jobeff-query --db /var/lib/jobeff/jobeff.db $SHARED_JOB"
    assert_matches "$output" 'Permission denied'
}

@test "--db gives the same answer from a copy of the store" {
    as root 'sqlite3 /var/lib/jobeff/jobeff.db ".backup copy.db" && chown alice copy.db'
    assert_equal "$(guest "jobeff-query --db copy.db --json --series $SHARED_JOB")" \
        "$(guest "jobeff-query --json --series $SHARED_JOB")"
}

@test "the store's plain tables hold the same figures" {
    JOB=$SHARED_JOB load_job
    row=$(as root "sqlite3 -json /var/lib/jobeff/jobeff.db 'SELECT user, state, complete, cpu_seconds,
        (SELECT sum(cpu_cores * seconds) FROM samples WHERE samples.run = jobs.run) AS in_samples,
        (SELECT count(*) FROM nodes WHERE nodes.run = jobs.run) AS nodes FROM jobs WHERE job_id = $SHARED_JOB'")
    assert_job "$row as [\$row] | [\$row.user, \$row.state, \$row.complete, \$row.nodes] == [\"alice\", \"COMPLETED\", 1, 2]
        and (.cpu_seconds | near(\$row.cpu_seconds; 0.000001) and near(\$row.in_samples; 0.01))"
}

@test "a running job shows what it has used so far" {
    submit --jobeff-interval=1 <<<'work await stop'
    # The first report may be of a moment before the script has run.
    await "jobeff-query --json $JOB 2>/dev/null | grep -qP '\"cpu_seconds\": *[0.]*[1-9]'"
    load_job
    guest 'touch stop'
    assert_job '.state == "RUNNING" and .complete == false and .end_time == null and .user == "alice"'
    assert_job '.cpus == 1 and .cpu_seconds > 0 and .exit_code == null'
}

@test "bad usage gives 2, and no collector 3" {
    run -2 guest 'jobeff-query 12x'
    assert_matches "$output" "'12x' is not a job id"
    run -2 guest 'jobeff-query --no-such-option 1'
    guest 'echo "collector: localhost:1" >closed.yaml'
    run -3 guest 'jobeff-query --config closed.yaml 1'
    assert_matches "$output" 'collector localhost:1: Connection refused'
}

@test "nodes share no jobeff folder with each other, and neither spool nor store with the controller" {
    folders=$(as root 'for daemon in slurmctld/slurmctld slurmd-n1 slurmd-n2; do
            nsenter -m -t $(cat /run/$daemon.pid) stat -c %d:%i /var/spool/jobeff /var/lib/jobeff; done
        for node in n1 n2; do on-node $node stat -c %d:%i /run/jobeff; done')
    assert_equal "$(sort -u <<<"$folders" | wc -l)" 8
}

@test "bash completes options, columns and job ids" {
    run_job <<<'true'
    assert_equal "$(guest ". /usr/share/bash-completion/completions/jobeff-query
        for words in 'x --roll x' 'x JobID,CPUEf -o' 'x acc --totals' 'x $JOB x'; do _jobeff_query \$words; echo \${COMPREPLY[-1]}; done" | xargs)" \
        "--rollup JobID,CPUEff account $JOB"
}
