#!/usr/bin/env bats
# Each CPU second of a job counts once, and none of Slurm's own.

load helpers

@test "a job that reaches its time limit keeps its CPU time" {
    submit -c2 -t 5 <<<'work tally cpu fork 1 spin 3 mark spun sleep 600'
    await '[ -e spun ]'
    as root "scontrol update JobId=$JOB EndTime=now+1"
    await_job
    assert_job '.state == "TIMEOUT" and .signal == 15'
    assert_cpu_time 0.5
    assert_blocks job.out 1
    assert_file_matches job.out '^Job [0-9]+ \(sbatch\) reached its time limit after'
}

# bats test_tags=smoke
@test "a cancelled job keeps the CPU time of its children" {
    submit -c2 <<<'work tally cpu fork 1 spin 2 mark spun spin 600'
    await '[ -e spun ]'
    guest "scancel $JOB"
    await_job
    assert_job '.state == "CANCELLED" and .cancelled_by == "alice" and .cpu_seconds > 2'
    assert_cpu_time 0.5
    assert_blocks job.out 1
    assert_file_matches job.out '^Job [0-9]+ \(sbatch\) was cancelled by alice after'
}

# bats test_tags=core
@test "processes that detach are counted" {
    run_job -c2 <<'END'
work tally cpu detach spin 2 mark one
work tally cpu detach spin 2 mark two sleep 600
work await one await two
END
    assert_job '.cpu_seconds > 4'
    assert_cpu_time 0.7
}

# bats test_tags=smoke
@test "steps in turn and at once, away from the batch step, count once" {
    run_job -N2 --ntasks-per-node=3 <<'END'
other=$(scontrol show hostnames | tail -n 1)
step="srun -N1 -n1 --exact -w $other work tally cpu spin 1"
$step; $step; $step
$step & $step & $step &
wait
END
    assert_job ".nodes[1] | .step_count == 6 and (.cpu_seconds | near($(tally); 0.7))"
    assert_job '.nodes[1] | ([.series[] | .cpu_cores * .seconds] | add) - .cpu_seconds | near(0; 0.05)'
}

@test "slurmstepd's own CPU time is left out" {
    run_job <<'END'
for step in 1 2 3 4 5 6 7 8; do srun work tally cpu; done
times >shell
END
    # The steps' slurmstepds use several seconds here.
    assert_job ".cpu_seconds - $(shell_seconds) | near($(tally); 0.8)"
}

# bats test_tags=smoke
@test "a child that is waited for long after its end counts once" {
    run_job --jobeff-interval=1 <<'END'
python3 -c 'import subprocess, time
child = subprocess.Popen("head -c 50000000 /dev/zero >/dev/null; exec work tally cpu spin 2 sleep 2", shell=True)
time.sleep(10)
child.wait()
time.sleep(2)'
END
    # An emulated Python is slow to start, so its own time is left out.
    assert_job ".cpu_seconds - first(.nodes[0].processes[] | select(.name == \"python3\")).cpu_seconds - $(tally) | between(-0.4; 1.5)"
    assert_job '.written_bytes | between(50e6; 51e6)'
}
