#!/usr/bin/env bats
# What running jobs do now, and conditions on it through the collector.

load helpers
load gpus

setup_file() {
    TEST_DIR=/var/tmp
    with_gpus nvidia "${FOUR[@]}" "$CONFINED" PrologFlags=Contain
    set_gpus
}

# matches CONDITION: waits until JOB meets it, and loads the job.
matches() {
    await "jobeff-query --where ${1@Q} $JOB >/dev/null 2>&1"
    load_job
}

# bats test_tags=core
@test "a job that worked and then hung is above one that works, for those who may see it" {
    submit -w n1 --jobeff-interval=1 <<<'work hold 40 spin 4 await stop'
    hung=$JOB
    submit -w n1 --jobeff-interval=1 <<<"work $(printf 'spin 0.3 sleep 0.7 %.0s' {1..200}) & work await stop; kill \$!"
    matches 'TotalCPU>4s,CoresNow>0'
    assert_job '.idle_seconds < 3 and (.recent_cpu_cores | between(0.15; 0.5))'
    busy=$JOB JOB=$hung
    matches 'Idle>=20s'
    assert_job '(.last_reading_time | unix) - (.start_time | unix) - .idle_seconds | between(3; 15)'
    assert_job '(.recent_memory_bytes | about_mib(40)) and .gpu_idle_seconds == null and .program == "work"'
    assert_equal "$(as carol "jobeff-query -a -s R --sort -Idle -n -o JobID --where 'JobID=$hung|$busy'" | xargs)" "$hung $busy"
    assert_matches "$(guest "timeout 3 jobeff-query --watch $hung; true")" '^It has been idle for 00:0[0-9]:[0-9]{2}\.$'
    assert_matches "$(guest 'timeout 3 jobeff-query --watch; true')" ' CoresNow .* MemNow .* Idle'
    for view in --list --report --rollup --prometheus '--totals node' '--totals day --html' --sick-nodes; do
        assert_matches "$(as carol "jobeff-query -a --where 'Idle>=20s,JobIDRaw=$hung' $view")" 'alice|\bn1\b|Runs'
        assert_equal "$(as bob "jobeff-query -a --where 'Idle>=20s' $view 2>/dev/null" | grep -cE 'alice|\bn1\b|Runs' || true)" 0
    done
    guest 'touch stop'
    await_job
    assert_job '.idle_seconds == null and .recent_cpu_cores == null'
}

@test "a job with one busy GPU is not idle, but its other GPU is" {
    submit -w n2 --gres=gpu:2 --jobeff-interval=1 <<<'use-gpu 200 80 1000 & work await stop; kill $!'
    matches 'GPUIdle>=20s'
    assert_job '.idle_seconds < 3 and (.recent_gpus_busy | between(0.6; 0.85))'
    assert_matches "$(guest "jobeff-query $JOB")" '^One of its GPUs has been idle for '
    guest 'touch stop'
}

@test "the script of a heterogeneous job is not idle while another component works" {
    submit -w n1 --jobeff-interval=1 : -w n2 -c2 <<<"srun --het-group=1 work $(printf 'spin 0.3 sleep 0.7 %.0s' {1..200}) &
        work await stop; kill \$!"
    leader=$JOB JOB=$JOB+1
    matches 'TotalCPU>4s,CoresNow>0'
    assert_job '.cpus == 2 and .idle_seconds < 3 and .het_job_offset == 1'
    JOB=$leader+0
    matches 'CoresNow<0.2'
    assert_job '.idle_seconds == null'
    guest 'touch stop'
}

@test "an allocation that runs nothing is idle, with its GPU" {
    guest "salloc -w n2 --gres=gpu:1 -J unused${TEST_DIR##*-} work await stop >/dev/null 2>&1 &"
    await "squeue -h -t R -n unused${TEST_DIR##*-} -o %i | grep . >id"
    JOB=$(guest 'cat id')
    matches 'Idle>=5s'
    assert_job '.gpu_count == 1 and .gpu_idle_seconds >= 5'
    guest 'touch stop'
}
