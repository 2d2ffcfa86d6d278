#!/usr/bin/env bats
# GPUs, with real GRES devices and a stand-in for NVIDIA's library. Both nodes see the same four.

load helpers
load advice

with_gpus() {
    reconfigure GresTypes=gpu,shard 'NodeName=DEFAULT CPUs=16 RealMemory=2000 Gres=gpu:4,shard:8' \
        'gres.conf:Name=gpu File=/dev/nvidia[0-3]' 'gres.conf:Name=shard Count=8' "$@"
}

setup_file() {
    one_at_a_time
    with_gpus cgroup.conf:ConstrainDevices=yes
}

teardown_file() {
    reconfigure
}

# set_gpus 'PERCENT MIB'...: from GPU 0 on.
set_gpus() {
    as root "rm -f /run/gpus/*; n=0; for state in ${*@Q}; do echo \$state >/run/gpus/\$((n++)); done
        ln -sf /opt/cluster/fake_nvml.so /usr/lib/libnvidia-ml.so.1"
}

assert_only_its_own_gpus() {
    set_gpus '99 9000' '99 9000' '80 1000' '0 0'
    submit -w n1 --gres=gpu:2 -o other.out <<<'work mark other await stop'
    await '[ -e other ]'
    run_job -w n1 --gres=gpu:2 --jobeff-interval=1 <<<'srun --gres=gpu:1 sleep 6'
    guest 'touch stop'
    assert_job '[.nodes[0].gpus[] | [.gpu, .uuid, .memory_peak_bytes, .power_peak_watts]]
        == [[2, "GPU-2", (1000 | mib), 210], [3, "GPU-3", 0, 50]]'
    assert_job '.nodes[0] | (.gpus[0].busy_seconds / .steps[0].elapsed_seconds | near(0.8; 0.03)) and .gpus[1].utilization == 0'
    assert_job '.nodes[0].gpus[0].busy_seconds / (.elapsed_seconds - .overhead_seconds) - 2 * .gpu_utilization | near(0; 0.1)'
    assert_job '.nodes[0].gpus[0] | (.power_average_watts | near(210; 1)) and .energy_joules > 6 * 210'
    assert_job '.nodes[0].gpus[0].series[2] | .memory_bytes == (1000 | mib) and (.utilization | near(0.8; 0.01))'
    assert_job '.gpu_count == 2'
    assert_file_matches job.out '^GPU Utilization: +(39|40)% \[#{8}\.+\] 0\.(79|8) of 2 GPUs$'
    assert_matches "$(guest "jobeff-query $JOB")" '^n1 +3 +Stand-in GPU +0% +0 B of 16 GiB +50 W$'
}

# bats test_tags=core
@test "only the job's own GPUs count, each by itself" {
    assert_only_its_own_gpus
}

@test "GPUs that no step was given are unused" {
    set_gpus '0 0'
    run_job -N2 --gres=gpu:1 <<<'sleep 2'
    assert_job '.gpu_count == 2 and .gpu_utilization == 0 and [.nodes[].gpus[].utilization] == [0, 0]'
}

@test "an idle GPU is named and can be given up, and a busy one excuses the cores" {
    lower_min_runtime idle_gpus underused_gpus idle too_many_cores serial_program
    set_gpus '80 1000' '0 0'
    advise --gres=gpu:2 --cpus-per-task=4 --mem=100M <<<'sleep 5'
    assert_advice idle_gpus
    assert_job '.advice[0].text | startswith("1 of 2 GPUs stayed idle: GPU 1.")'
    assert_changes '--gres=gpu:2 -> --gres=gpu:1'
    assert_advice_helps gpu_utilization
    assert_advice
    assert_matches "$(guest "jobeff-query --plot $JOB")" '^GPUs busy$'

    set_gpus '10 1000'
    run_job --gpus-per-node=1 <<<'sleep 5'
    assert_advice underused_gpus
    set_gpus '0 0'
    run_job -N2 --gpus-per-node=1 <<<'sleep 5'
    assert_job '.advice[0].text | startswith("None of its 2 GPUs was ever busy")'
    assert_job 'any(.changes[]; . == {old: "--gpus-per-node=1", new: null})'
    with_gpus cgroup.conf:ConstrainDevices=yes
}

@test "a step away from the batch node, with fewer GPUs than its job" {
    set_gpus '50 10' '0 0' '99 99'
    run_job -N2 --gres=gpu:2 <<<'srun -N1 -w n2 --gres=gpu:1 sleep 4'
    assert_job '.nodes[1].gpus | map(.gpu) == [0, 1] and (.[0].busy_seconds | near(2.1; 0.4)) and .[1].busy_seconds == 0'
}

@test "NVML is not loaded for a job without GPUs, whatever its environment claims" {
    set_gpus '99 99'
    run_job --export=ALL,SLURM_JOB_GPUS=0,SLURM_STEP_GPUS=0,SLURM_GPUS_ON_NODE=1 <<<'srun sleep 2'
    assert_job '.gpu_count == 0 and .gpu_utilization == null'
    assert_equal "$(as root 'ls /run/gpus')" 0
}

@test "a MIG slice is not measured" {
    set_gpus '99 99'
    as root 'touch /run/gpus/0.mig'
    run_job --gres=gpu:1 <<<'sleep 2'
    assert_job '.gpu_count == 1 and .gpu_utilization == null and any(.not_measured[]; test("MIG"))'
}

@test "a shared GPU is not measured" {
    set_gpus '99 99'
    run_job --gres=shard:1 <<<'sleep 2'
    assert_job '.gpu_utilization == null and any(.not_measured[]; test("shared with other jobs"))'
    assert_equal "$(as root 'ls /run/gpus')" 0
}

@test "a driver that hangs costs the GPU's figures alone" {
    set_gpus '80 10'
    run_job --gres=gpu:1 --jobeff-interval=1 <<<'work tally cpu hold 50 spin 2; touch /run/gpus/hang; sleep 6; date +%s >ended'
    as root 'rm /run/gpus/hang'
    assert_job '.state == "COMPLETED" and .gpu_utilization == null'
    assert_job ".end_time | unix - $(guest 'cat ended') <= 4"
    assert_cpu_time 0.7
    assert_memory_peak 50
    assert_file_matches job.out '^Not measured: GPUs, as their driver did not answer'
}

@test "a missing library costs the GPU's figures alone" {
    as root 'rm -f /usr/lib/libnvidia-ml.so.1; slurm-service restart n1 n2'
    run_job --gres=gpu:1 <<<'work tally cpu spin 1'
    assert_job '.state == "COMPLETED" and .gpu_count == 1 and .gpu_utilization == null'
    assert_cpu_time 0.5
    assert_file_matches job.out '^Not measured: GPUs, as libnvidia-ml.so.1 cannot be loaded'
}

@test "without ConstrainDevices too, only the job's own GPUs count" {
    with_gpus
    assert_only_its_own_gpus
}
