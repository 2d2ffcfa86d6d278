#!/usr/bin/env bats
# Steps, tasks, processes, I/O and the other counters.

load helpers

# bats test_tags=core
@test "steps have their names, times, CPU time and exit status" {
    run_job -J job <<'END'
srun -J first-step sh -c 'work tally cpu spin 2; times >shell'
srun sh -c 'exit 4' secret-argument
srun sh -c 'kill -USR1 $$'
true
END
    assert_job '[.nodes[0].steps[] | [.step, .name, .exit_code, .signal]]
        == [["batch", "batch", 0, 0], ["0", "first-step", 0, 0], ["1", "sh", 4, 0], ["2", "sh", 0, 10]]'
    assert_job ".nodes[0].steps[1] | (.cpu_seconds | near($(tally); 0.3)) and .elapsed_seconds >= 2"
    assert_job '.nodes[0].steps | .[1].end_time <= .[2].start_time'
    assert_job '([.nodes[0].steps[].cpu_seconds] | add) - .cpu_seconds | near(0; 0.05)'
    assert_job ".nodes[0].steps[1].cpu_user_seconds | near($(guest 'cat shell' | sed -nE '2s/^0m([0-9.]+)s .*/\1/p'); 0.4)"
    assert_job '.cpu_user_seconds >= .nodes[0].steps[1].cpu_user_seconds - 0.2'
    assert_job '.cpu_user_seconds + .cpu_system_seconds - .cpu_seconds | near(0; 0.2)'
    assert_lacks secret-argument first-step as root "grep -rahoE 'secret-argument|first-step' /var/lib/jobeff"
    assert_equal "$(as root "sqlite3 /var/lib/jobeff/jobeff.db 'SELECT group_concat(steps.name) FROM steps JOIN jobs USING (run) WHERE job_id = $JOB'")" batch,first-step,sh,sh
}

# bats test_tags=core
@test "each task has its own memory peak" {
    run_job -n3 -N1 --mem=600M <<'END'
srun sh -c 'exec work hold $((SLURM_PROCID ? 50 : 400)) mark $SLURM_PROCID await 0 await 1 await 2'
END
    assert_memory_peak 500
    assert_job '.nodes[0].steps[1].tasks | map(.task) == [0, 1, 2] and (.[0].memory_peak_bytes | about_mib(400))
        and all(.[1:][]; .memory_peak_bytes | about_mib(50)) and .[0].cpu_seconds > .[1].cpu_seconds'
}

# bats test_tags=core,long
@test "what a step does after a quiet minute is seen, and its series has no holes" {
    run_job -n2 -N1 --mem=400M --jobeff-interval=2 <<'END'
srun sh -c 'sleep 86; head -c 30M /dev/zero >/dev/null; work name late hold $((SLURM_PROCID ? 50 : 150)) sleep 6'
END
    assert_memory_peak 200
    assert_job '.written_bytes | about_mib(60)'
    assert_job '[.nodes[0].processes[] | select(.name == "late")] | length == 2'
    assert_job '.nodes[0].steps[1].tasks | (.[0].memory_peak_bytes | about_mib(150)) and (.[1].memory_peak_bytes | about_mib(50))'
    assert_job '.nodes[0].series[5:-2] | all(.[]; .processes >= 6 and .node_load != null and .memory_bytes > 0 and .read_bytes_per_second != null)'
}

# bats test_tags=core,long
@test "each checkpoint of a steady step is drawn in its own interval, also one that overwrites the last" {
    run_job --mem=400M <<'END'
perl -e 'open F, ">checkpoint"; $part = "x" x 2**16; sleep 60;
    for (1..3) { sleep 30 - (time - 12) % 30; sysseek F, 0, 0; syswrite F, $part for 1..640; sleep 10 }'
END
    assert_job '.written_bytes | about_mib(120)'
    assert_job '[.nodes[0].series[] | .written_bytes_per_second * 10 | select(. > 8 * 1048576)] | length == 3 and min > 32 * 1048576'
}

# bats test_tags=core,long
@test "a small detached program is seen in a step that never stops taking page faults" {
    run_job <<'END'
perl -e 'until (-e "stop") { fork or exit; wait; sleep 2 }' &
sleep $((121 - $(date +%s) % 30))
setsid -f perl -e '$0 = "late"; open F, ">/dev/null"; syswrite F, "x" x 2**20 for 1..40; sleep 14'
sleep 18
touch stop
END
    assert_job '.written_bytes | about_mib(40)'
    assert_job 'any(.nodes[0].processes[]; .name == "late")'
}

@test "each rank of an mpirun shows, with its CPU and memory" {
    run_job -n4 -N1 --mem=400M --jobeff-interval=1 <<'END'
/opt/mpich/usr/bin/mpiexec.hydra -n 4 work tally cpu hold 40 spin 2 sleep 4
END
    assert_job '[.nodes[0].processes[] | select(.name == "work")] | length == 4 and
        all(.[]; (.resident_peak_bytes | about_mib(40)) and .cpu_seconds > 2 and .virtual_peak_bytes > .resident_peak_bytes)'
    assert_job "[.nodes[0].processes[] | select(.name == \"work\").cpu_seconds] | add | near($(tally); 0.6)"
    assert_job '.nodes[0].processes[0] | ([.series[] | .cpu_cores * .seconds] | add) - .cpu_seconds | near(0; 0.05)'
}

# bats test_tags=smoke
@test "bytes are counted off block devices too, for ended and orphaned processes" {
    run_job --jobeff-interval=1 <<'END'
head -c 30M /dev/zero >/dev/shm/$SLURM_JOB_ID
srun cat /dev/shm/$SLURM_JOB_ID >/dev/null
rm /dev/shm/$SLURM_JOB_ID
(sh -c 'head -c 20M /dev/zero >/dev/null; sleep 4; touch gone' &)
work await gone sleep 2
head -c 10M /dev/zero >file
END
    # srun also writes what its task wrote, and depending on the release reads it.
    assert_job '.written_bytes | between(119.5 | mib; 123 | mib)'
    assert_job '.storage_written_bytes | between(10 | mib; 12 | mib)'
    assert_job '.read_bytes | between(89.5 | mib; 124 | mib)'
    assert_job '([.nodes[0].series[] | (.written_bytes_per_second // 0) * .seconds] | add) / .written_bytes | near(1; 0.001)'
}

@test "bytes that follow a killed process tree are counted" {
    run_job --jobeff-interval=1 <<'END'
setsid sh -c 'sh -c "head -c 40M /dev/zero >/dev/null; work mark wrote await never"; true' &
work await wrote sleep 3
kill -9 -$!
sleep 4
head -c 10M /dev/zero >/dev/null
END
    assert_job '.written_bytes | between(49.5 | mib; 51 | mib)'
}

# bats test_tags=core
@test "the series has the job's memory, processes and the node's state" {
    run_job --mem=300M --jobeff-interval=1 <<'END'
head -c 40M /dev/zero >file
work hold 100 fork 2 sleep 10
END
    assert_job '.nodes[0].series[-4] | (.memory_bytes, .memory_average_bytes | about_mib(100))
        and (.cache_bytes | about_mib(40)) and .swap_bytes == 0 and (.virtual_bytes | about_mib(310))
        and .processes == 4 and .threads == 4 and .node_load >= 0 and (.node_free_bytes | between(100 | mib; 4096 | mib))'
    assert_job '.memory_average_bytes | between(30 | mib; 105 | mib)'
    assert_job '.minor_faults > 50 and .major_faults >= 0 and .voluntary_switches >= 3'
    assert_job '.cpu_average_hertz == null and any(.not_measured[]; startswith("CPU frequency"))'
    assert_job '.nodes[0].cores == [] and any(.not_measured[]; test("not confined"))'
}

@test "context switches are not guessed for processes that no one waited for" {
    run_job <<<'work detach spin 3 mark spun; work await spun'
    assert_job '.voluntary_switches == null and any(.not_measured[]; startswith("context switches"))'
}

@test "names of any bytes are kept whole, and do no harm" {
    guest "cp /usr/local/bin/work \$'a) \\n\\e[1m\\xe9字'"
    name=$'a|b\n\'",%s=1+1<script>\e[31m字\xe9'
    run_job -J "$name" <<<'./a*  sleep 4'
    assert_job '.name == "a|b\n'"'"'\",%s=1+1<script>\u001b[31m字\\xE9"'
    assert_job 'any(.nodes[0].processes[]; .name == "a) \n\u001b[1m\\xE9字")'
    for command in "jobeff-query $JOB" "jobeff-query --json $JOB" 'cat job.out'; do
        assert_lacks $'\e' '<script>' guest "$command"
    done
    assert_matches "$(guest "jobeff-query $JOB")" '^Job [0-9]+ \(a\|b\\x0A'
}
