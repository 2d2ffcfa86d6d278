#!/usr/bin/env bats
# The memory peak is what the job could not have done without.

load helpers

# bats test_tags=core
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
    assert_memory_peak 100
    assert_job '.state == "COMPLETED" and (.memory_peak_with_cache_bytes | about_mib(400))'
    assert_matches "$(guest "jobeff-query $JOB")" '^With page cache the peak was (39[0-9]|400) MiB'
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

# bats test_tags=core
@test "a spike between two ticks is found, and called an estimate" {
    run_job --mem=600M --jobeff-interval=10m <<<'work hold 500 free'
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
