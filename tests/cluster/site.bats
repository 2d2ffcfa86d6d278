#!/usr/bin/env bats
# Other ways to set Slurm and jobeff up. Each test starts from the standard cluster.

load helpers

setup_file() {
    one_at_a_time
}

teardown_file() {
    reconfigure
}

# bats test_tags=core
@test "with PrologFlags=Contain, each CPU second counts once" {
    reconfigure PrologFlags=Contain
    run_job -N2 --ntasks-per-node=3 --jobeff-interval=1 <<'END'
step="srun -N1 -n1 --exact -w n2 work tally cpu spin 1"
$step; $step; $step
$step & $step & $step &
wait
END
    assert_job ".nodes[1] | .step_count == 6 and (.cpu_seconds | near($(tally); 0.7))"
    assert_job '.memory_peak_bytes > 0 and all(.nodes[0].series[]; .seconds <= 1)'
    assert_file_matches job.out ' of 6 cores, '
}

@test "the plugstack line alone gives summaries" {
    as root 'slurm-service configure JobCompType=jobcomp/none; rm /etc/jobeff.yaml; slurm-service restart'
    submit -N2 --mem=200M <<<'srun -N1 -w n1 work tally cpu hold 100 spin 3'
    await_slurm_done
    assert_blocks job.out 1
    used=$(guest 'cat job.out' | sed -nE 's/.* of 1 core, 00:00:0?([0-9]+) used$/\1/p')
    jq -en "$used - $(tally) | . >= -0.7 and . <= 1.7"
    assert_file_matches job.out 'peak (about )?1[01][0-9] of 200 MiB$'
    assert_file_matches job.out '^These figures cover 1 of 2 nodes, without n2: this cluster has no jobeff'
    as root "await '! find /run/nodes /var/spool/nodes -type f ! -name watching ! -name agent.lock ! -name gpu-files | grep .'"
}

@test "wrong settings are logged with their line, and stop nothing" {
    as root 'slurm-service configure
        printf "collector: ctl\nintervall: 5s\nsummary: loud\n" >/etc/jobeff.yaml
        echo "required spank_jobeff.so interval=1 colour=red" >/etc/slurm/plugstack.conf
        truncate -s 0 /var/log/slurm/*.log; slurm-service restart'
    await_collector
    run_job <<<'echo mine; sleep 3'
    assert_job '.state == "COMPLETED" and (.nodes[0].series | length >= 3)'
    assert_equal "$(guest 'head -n 2 job.out' | cut -c1-4 | xargs)" 'mine ===='
    assert_blocks job.out 1
    for log in slurmctld n1; do
        text=$(as root "cat /var/log/slurm/$log.log")
        assert_matches "$text" "jobeff[-a-z]*: /etc/jobeff.yaml:2: unknown key 'intervall'; the nearest is 'interval'"
        assert_matches "$text" "jobeff[-a-z]*: /etc/jobeff.yaml:3: 'summary' cannot be 'loud'"
    done
    assert_matches "$text" "plugstack.conf: unknown argument 'colour=red'"
}

# bats test_tags=core
@test "a job without cgroups runs, and is told what is not measured" {
    reconfigure ProctrackType=proctrack/linuxproc TaskPlugin=task/none JobAcctGatherType=jobacct_gather/none
    run_job <<<'work spin 1'
    assert_job '.state == "COMPLETED" and .cpu_seconds == null and .memory_peak_bytes == null'
    assert_file_matches job.out '^CPU Efficiency: +- not measured$'
    assert_file_matches job.out '^Not measured: CPU and memory'
}

@test "a job id that comes again from another user is kept apart" {
    restart_ids='slurm-service stop; rm -r /var/lib/slurm/slurmctld/* /var/lib/slurm/n?/*; slurm-service start'
    as root "slurm-service configure FirstJobId=5000; $restart_ids"
    await_collector
    run_job -J first <<<'work spin 3'
    as root "$restart_ids"
    await_collector
    JOB_USER=bob run_job -J second -o bob.out <<<'work hold 50'
    assert_json '[.jobs[] | [.job_id, .user, .name]] == [[5000, "bob", "second"]] and .jobs[0].cpu_seconds < 2'
    load_job
    assert_json '[.jobs[] | [.job_id, .user, .name]] == [[5000, "alice", "first"]] and .jobs[0].cpu_seconds > 3'
    assert_job '.memory_peak_bytes < (20 | mib)'
    JOB_USER=root load_job
    assert_json '[.jobs[] | [.user, .all_attempts.count]] == [["bob", 1], ["alice", 1]]'
}

@test "with contain_spank, job_container/tmpfs and no jobacct_gather" {
    reconfigure PrologFlags=Contain SlurmdParameters=config_overrides,contain_spank \
        JobContainerType=job_container/tmpfs JobAcctGatherType=jobacct_gather/none \
        job_container.conf:AutoBasePath=true 'job_container.conf:BasePath=/var/lib/slurm/containers-%n EntireStepInNS=true'
    run_job -N2 --mem=200M <<<'srun work tally cpu hold 100 spin 2'
    assert_cpu_time 1.5
    assert_memory_peak 200
    assert_blocks job.out 1
    assert_file_matches job.out ' of 2 cores, '
    assert_job '.nodes[1].processes[0].name == "work" and .written_bytes < (1 | mib)'
}

@test "memory that is not scheduled has no allocation" {
    reconfigure SelectTypeParameters=CR_Core DefMemPerCPU=0
    run_job <<<'work hold 50'
    assert_memory_peak 50
    assert_job '.memory_allocated_bytes == null and .memory_efficiency == null'
    assert_file_matches job.out '^Memory Efficiency: +- peak (about )?5[0-9.]+ MiB$'
}

# bats test_tags=core
@test "a job whose node dies keeps what was delivered, and is incomplete" {
    reconfigure
    submit -w n2 --no-requeue --jobeff-interval=2 <<<'work spin 600'
    await "jobeff-query $JOB >/dev/null 2>&1"
    as root 'kill -9 $(cat /run/slurmd-n2.pid) $(agent-pids n2) $(pgrep slurmstepd) $(pgrep -x work); rm /run/nodes/n2/*
        scontrol update NodeName=n2 State=DOWN Reason=test'
    await "jobeff-query $JOB | grep -q NODE_FAIL"
    load_job
    text=$(guest "jobeff-query $JOB")
    as root 'scontrol update NodeName=n2 State=RESUME'
    assert_job '.complete == false and .cpu_seconds > 0 and (.cpu_efficiency | between(0.3; 1.05))'
    assert_matches "$text" '^Incomplete: the readings of n2 stop before'
    # Slurm names the node since 23.02.
    [[ $(guest 'sinfo -V') == *22.05* ]] || assert_job '.failed_node == "n2"'
}

# bats test_tags=core
@test "memory that is swapped out is still need" {
    as root 'fallocate -l 300M swap && chmod 600 swap && mkswap -q swap && swapon swap'
    reconfigure cgroup.conf:AllowedSwapSpace=200
    run_job --mem=100M --jobeff-interval=1 <<<'work hold 180 sleep 3'
    as root 'swapoff swap && rm swap'
    assert_memory_peak 180
    assert_job '.nodes[0].steps[0].tasks[0].memory_peak_bytes | about_mib(180)'
    assert_job '.swap_peak_bytes | between(75 | mib; 185 | mib)'
    assert_job '[.nodes[0].series[].swap_bytes] | max > (75 | mib)'
}

@test "CPU frequency is read where the kernel gives it" {
    reconfigure
    # The guest has no cpufreq. Files stand in for it, until n1's slurmd is next restarted.
    as root 'nsenter -m -t $(cat /run/slurmd-n1.pid) sh -ec "for cpu in /sys/devices/system/cpu/cpu[0-9]; do
        mount -t tmpfs none \$cpu; mkdir \$cpu/cpufreq; echo 2400000 >\$cpu/cpufreq/scaling_cur_freq; done"'
    run_job -w n1 <<<'work spin 2'
    assert_job '(.cpu_average_hertz | near(2.4e9; 2e7)) and all(.not_measured[]; test("frequency") | not)'
}

# bats test_tags=core,long
@test "a scratch file is not taken for memory when the idle extern step reads the job's cgroup" {
    reconfigure PrologFlags=Contain
    run_job --mem=400M <<<'sleep 70; sleep $((11 - $(date +%s) % 10)); head -c 200M /dev/zero >scratch; rm scratch; sleep 15'
    assert_job '.memory_peak_bytes < (30 | mib) and (.memory_peak_with_cache_bytes | about_mib(200))'
}
