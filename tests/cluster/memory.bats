#!/usr/bin/env bats
# The memory peak is what the job could not have done without.

load helpers

# bats test_tags=smoke
@test "memory that is held is the peak" {
    run_job --mem=500M --jobeff-interval=1 <<<'work hold 200 sleep 3'
    assert_memory_peak 200
    assert_job '.memory_allocated_bytes == (500 | mib) and (.memory_efficiency | between(0.38; 0.44))'
    assert_job '.memory_peak_is_estimate == false'
    assert_job '[.nodes[0].series[].memory_bytes] | max | about_mib(200)'
    assert_file_matches job.out '^Memory Efficiency: +4[0-3]% \[#{8,9}\.+\] peak 2[01][0-9] of 500 MiB$'
}

@test "memory held for a second is seen at the default interval" {
    run_job --mem=400M <<<'work hold 300 sleep 1'
    assert_memory_peak 300
}

# bats test_tags=core
@test "page cache is not need" {
    run_job --mem=400M --jobeff-interval=1 <<'END'
work hold 100 mark held await finished &
await '[ -e held ]'
dd if=/dev/zero of=big bs=1M count=600 conv=fsync status=none && cat big >/dev/null
touch finished
wait
END
    guest 'rm big'
    assert_job '.memory_sampled_peak_bytes | about_mib(100)'
    # Cgroup v1 cannot tell a large reclaim from a spike while other jobs fault huge pages in.
    assert_job '(.memory_peak_bytes | about_mib(100)) or (.cpu_stall_seconds == null and .memory_peak_bytes < (180 | mib))'
    assert_job '.state == "COMPLETED" and (.memory_peak_with_cache_bytes | about_mib(400))'
    assert_matches "$(guest "jobeff-query $JOB")" '^With page cache the peak was (39[0-9]|400) MiB'
    assert_job 'all(.advice[]; .rule | test("thrashing|memory_limit") | not) and all(.changes[]; .new | scan("[0-9]+") | tonumber < 400)'
}

# bats test_tags=core
@test "files in /dev/shm are need" {
    run_job --mem=500M <<'END'
dd if=/dev/zero of=/dev/shm/$SLURM_JOB_ID bs=1M count=300 status=none
work hold 100
END
    guest "rm /dev/shm/$JOB"
    assert_memory_peak 400
}

@test "pages that forked children share count once" {
    run_job --mem=400M --jobeff-interval=1 <<<'work hold 300 fork 4 read sleep 3'
    assert_memory_peak 300
}

# bats test_tags=smoke
@test "a spike between two ticks is found, and called an estimate" {
    run_job --mem=600M --jobeff-interval=10m <<'END'
# Ticks come after 1 and 3 seconds, and then at whole intervals of the clock.
sleep 4
await '(($(date +%s) % 600 > 2 && $(date +%s) % 600 < 570))'
work hold 500 free
END
    assert_memory_peak 500
    assert_job '.memory_peak_is_estimate and .memory_sampled_peak_bytes < (50 | mib)'
    assert_file_matches job.out 'peak about 5[01][0-9] of 600 MiB$'
}

@test "steps in turn do not add up" {
    run_job --mem=400M <<<'for step in 1 2 3; do srun work hold 250; done'
    assert_memory_peak 250
}

# bats test_tags=core
@test "steps at once add up" {
    run_job -n3 --mem=750M <<'END'
for step in 1 2 3; do
    srun --exact -n1 --mem=250M work hold 200 mark $step await 1 await 2 await 3 sleep 1 &
done
wait
END
    assert_memory_peak 600
}

@test "tasks that take turns do not add up" {
    run_job -n3 --mem=800M <<'END'
touch turn0
srun sh -c 'exec work await turn$SLURM_PROCID hold 250 free mark turn$((SLURM_PROCID + 1)) await turn3'
END
    assert_memory_peak 250
}

# bats test_tags=smoke
@test "a job that is killed at its limit needed at least that" {
    run_job --mem=200M <<<'exec work hold 1024'
    assert_job '.state == "OUT_OF_MEMORY" and .oom_kills == 1 and .signal == 9'
    assert_memory_peak 200
    assert_file_matches job.out 'at least (19[0-9]|200) of 200 MiB$'
}

# bats test_tags=core
@test "the kill of a child is reported, with its time, though the script goes on" {
    run_job --mem=100M --jobeff-interval=1 <<<'sleep 2; work hold 300; date +%s >killed; sleep 5'
    assert_job '.exit_code == 0 and .oom_kills == 1 and .nodes[0].steps[0].oom_kills == 1'
    assert_job ".first_oom_time | unix | near($(guest 'cat killed'); 3)"
    assert_file_matches job.out '^1 process was killed for lack of memory, on n[12] by 00:00:'
}

@test "the peaks of two nodes add up" {
    run_job -N2 --mem=500M <<<'srun sh -c "exec work hold \$((SLURM_PROCID ? 100 : 400))"'
    assert_memory_peak 500
    assert_job '.nodes[0].memory_peak_bytes | about_mib(400)'
    assert_file_matches job.out ' 5[0-4][0-9] of 1000 MiB$'
}

# bats test_tags=core
@test "a spike is found after cache has filled the limit" {
    run_job --mem=200M --jobeff-interval=10m <<'END'
dd if=/dev/zero of=big bs=1M count=220 conv=fsync status=none
sleep 3
work hold 150 free
cat big >/dev/null
END
    guest 'rm big'
    assert_memory_peak 150
    assert_job '.memory_peak_bound_bytes >= (150 | mib)'
}

# bats test_tags=core
@test "a scratch file that comes and goes between two ticks is not need" {
    run_job --mem=400M --jobeff-interval=10m <<<'sleep 4; head -c 200M /dev/zero >scratch; rm scratch'
    assert_job '.memory_peak_bytes < (30 | mib) and (.memory_peak_with_cache_bytes | about_mib(200))'
}

# bats test_tags=core
@test "a file on tmpfs that comes and goes between two ticks is need" {
    run_job --mem=400M --jobeff-interval=10m <<<'sleep 4; head -c 150M /dev/zero >/dev/shm/$$; rm /dev/shm/$$'
    assert_memory_peak 150
}

@test "a file that stays mapped is told apart from other cache" {
    run_job --mem=400M --jobeff-interval=1 <<<'head -c 150M /dev/zero | tr "\0" "\1" >data; work map data read sleep 3; rm data'
    assert_job '(.mapped_peak_bytes | about_mib(150)) and .memory_sampled_peak_bytes < (30 | mib)'
}
