#!/usr/bin/env bats
# Advice on a site with ordinary limits, for the request as it was typed.

load helpers
load advice

setup_file() {
    local nodes='Nodes=n[1-2]'
    reconfigure EnforcePartLimits=ALL PreemptType=preempt/partition_prio PreemptMode=CANCEL "${GPU_LINES[@]}" \
        'NodeName=DEFAULT CPUs=32 RealMemory=8000 Gres=gpu:a100:4,lscratch:500' \
        "slurm.conf:PartitionName=capped $nodes MaxMemPerCPU=200" "slurm.conf:PartitionName=wide $nodes MinNodes=2" \
        "slurm.conf:PartitionName=gpu $nodes DefMemPerGPU=300" "slurm.conf:PartitionName=whole $nodes OverSubscribe=EXCLUSIVE" \
        "slurm.conf:PartitionName=spare $nodes PriorityTier=0 GraceTime=60"
    lower_min_runtime too_many_cores serial_program too_much_memory long_time_limit idle_gpus idle_nodes too_few_threads queued_steps
    busy_every_other_gpu
}

teardown_file() {
    reconfigure
}

# bats test_tags=long
@test "a job that dies of its warning signal has run out of time" {
    advise -J nf-align --time=00:02:00 --signal=B:USR2@30 <<'END'
[ ! -e again ] || exit 0
trap 'touch again; exit 140' USR2
while :; do work spin 0.3 sleep 0.7; done
END
    assert_advice time_limit_reached
    assert_changes '--time=00:02:00 -> --time=00:10:00'
    assert_matches "$(guest "jobeff-query --rollup $JOB")" '^ +--time=00:02:00 +-> +--time=00:10:00$'
}

# bats test_tags=long
@test "a job that is preempted, and ends well in its grace time, is not made smaller" {
    submit -w n2 -p spare --gres=lscratch:500 --mem=900M --time=1-0 <<<'srun sh -c "trap \"exit 0\" TERM; work sleep 4 mark started await stop & wait"'
    await '[ -e started ]'
    guest 'srun -Q -w n2 --gres=lscratch:500 true'
    await_job
    assert_job '.state == "PREEMPTED" and .exit_code == 0 and .changes == []'
    assert_lacks '->' 'may have been preempted' guest 'cat job.out'
}

# bats test_tags=long
@test "steps that wait for each other's memory are told so, and keep their tasks" {
    run_job -N1 -n3 --mem=600M <<<'for i in 1 2 3; do srun -Q -n1 --exact work sleep 8 & done; wait'
    assert_job '.advice[0].rule == "queued_steps" and .changes == []'
    run_job -N1 -n3 --mem-per-cpu=100M <<<'for i in 1 2 3; do srun -Q -n1 --exact work sleep 8 & done; wait'
    assert_job 'all(.advice[]; .rule != "queued_steps")'
}

# bats test_tags=long
@test "whole nodes that the partition gives are not blamed" {
    run_job -p whole -w n1 <<<'work spin 4'
    assert_job '.gpu_count == 4 and .cpus == 32 and .advice == [] and .changes == []'
    assert_file_matches job.out '^It asked for 1 CPU, and got 32, as its partition gives whole nodes'
}

# bats test_tags=core
@test "a run that fails with what was advised is sent back, and that is not offered again" {
    advise -J "picky-$SRANDOM" --mem=900M <<<'work hold 20 sleep 4; [ "$(printenv SLURM_MEM_PER_NOD""E)" -ge 500 ]'
    first=$JOB
    assert_changes '--mem=900M -> --mem=100M'
    follow_advice '.jobs[0].changes'
    await_job
    assert_advice failed_with_less
    assert_changes '--mem=100M -> --mem=900M'
    JOB=$first load_job
    assert_job '.changes == [] and any(.advice[]; .text | test("has failed with less"))'
    assert_lacks 'mem=[1-4]00M' 'mem=900M' guest "jobeff-query --rollup --name ${OPTIONS[1]}"
}

@test "CPUs that came with the memory are not blamed, in totals either" {
    run_job -p capped -c1 --mem-per-cpu=800M <<<'work hold 420 sleep 2'
    assert_job '.cpus == 4 and .cpu_unused_seconds == 0 and .changes == [] and all(.advice[]; .rule | test("cores|serial") | not)'
    assert_file_matches job.out '^It asked for 1 CPU, and got 4 with its memory'
    assert_equal "$(guest 'jobeff-query --totals partition -r capped --json' | jq '.totals[0].unused_core_hours')" 0
}

# bats test_tags=core
@test "--gres keeps its type and its scratch, and a default for GPUs is not quoted" {
    advise -p gpu -w n1 --gres=gpu:a100:2,lscratch:50 --mem=1500M <<<'work sleep 15'
    assert_changes '--gres=gpu:a100:2,lscratch:50 -> --gres=gpu:a100:1,lscratch:50' '--mem=1500M -> --mem=100M'
    assert_advice_helps gpu_utilization
}

@test "a partition's least number of nodes is kept" {
    advise -p wide --nodes=2 --cpus-per-task=4 <<<'work spin 4'
    assert_job '.advice[0].text | test("no job of under 2 nodes")'
    assert_changes '--cpus-per-task=4 -> --cpus-per-task=1'
    guest 'sbatch --test-only -p wide --nodes=2 --cpus-per-task=1 --wrap true'
}

# bats test_tags=core
@test "the time limit stays above the lead of --signal, wherever they were typed" {
    JOB=$(guest 'SBATCH_TIMELIMIT=1-0 sbatch --parsable -o job.out --export=NONE' <<'END'
#!/bin/sh
#SBATCH --signal=B:USR1@5400
/usr/local/bin/work sleep 4
env
END
    )
    await_job
    assert_changes '--time=1-00:00:00 -> --time=02:00:00'
    assert_lacks SLURM_JOBEFF '^SBATCH_TIMELIMIT sets --time' guest 'cat job.out'
}

@test "a wrong number of threads gets its export line" {
    run_job -c4 <<<'export OMP_NUM_THREADS=1; work threads $OMP_NUM_THREADS spin 5'
    assert_job '.advice[0].rule == "too_few_threads" and .changes == []'
    assert_job '.script_lines == ["export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK"]'
    assert_file_matches job.out '^    export OMP_NUM_THREADS=\$SLURM_CPUS_PER_TASK$'
}

@test "what an srun asks for itself stays, and what follows the request does not" {
    run_job -c4 --mem=900M <<<'srun -c 4 --mem=800M work sleep 4'
    assert_job '.changes == [] and any(.advice[]; .text | test("asks for -c 4 itself"))'
    run_job -c4 <<<'srun -l -c $SLURM_CPUS_PER_TASK sh -c "work sleep 4"'
    assert_changes '--cpus-per-task=4 -> --cpus-per-task=1'
}

@test "the options of salloc and of srun are known too, and no other argument is kept" {
    guest 'salloc -Q --mem=900M --mail-user=secret-address srun sh -c "echo \$SLURM_JOB_ID >one; work sleep 4 spin 1" &
        srun -Q -c3 sh -c "echo \$SLURM_JOB_ID >two; work spin 4"; wait'
    JOB=$(guest 'cat one') await_job
    assert_job '.changes == [{old: "--mem=900M", new: "--mem=100M"}]'
    JOB=$(guest 'cat two') await_job
    assert_job '.changes == [{old: "--cpus-per-task=3", new: "--cpus-per-task=1"}]'
    assert_lacks secret-address 'cpus-per-task=3' as root "grep -rahoE 'secret-address|cpus-per-task=3' /var/lib/jobeff"
}

@test "a job that did not pass the plugin in sbatch is advised from Slurm's record" {
    guest 'sed "1i PlugStackConfig=/dev/null" /etc/slurm/slurm.conf >slurm.conf'
    JOB=$(guest 'SLURM_CONF=$PWD/slurm.conf sbatch --parsable -o job.out -c4 -t 1-0 --wrap "work spin 4"')
    await_job
    assert_job '.changes == [{old: "--cpus-per-task=4", new: "--cpus-per-task=1"}, {old: null, new: "--time=00:10:00"}]'
    assert_lacks '->' 'are not known' guest 'cat job.out'
}
