#!/usr/bin/env bats
# Whole GPUs of NVIDIA's.

load helpers
load advice
load gpus

setup_file() {
    one_at_a_time
    with_gpus nvidia "${FOUR[@]}" "$CONFINED" PrologFlags=Contain
    lower_min_runtime idle_gpus waiting_gpus underused_gpus oversized_gpus idle too_many_cores serial_program
}

# assert_only_its_own_gpus CARDS: those of Slurm's GPUs 2 and 3.
assert_only_its_own_gpus() {
    set_gpus
    submit -w n1 --gres=gpu:2 -o other.out --jobeff-interval=1 <<<'use-gpu 0 0 0; work mark other await stop'
    await '[ -e other ]'
    as root "for card in \$(seq 0 3 | grep -v '[$1]'); do echo 99 9000 >/run/gpus/\$card; done; : >/run/gpus/opened"
    run_job -w n1 --gres=gpu:2 --jobeff-interval=1 <<<'srun --gres=gpu:1 use-gpu 6 80 1000'
    guest 'touch stop'
    assert_measured_what_it_used
    assert_equal "$(guest 'sort /run/gpus/opened' | tr -d '\n')" "$1"
    assert_job '[.nodes[0].gpus[] | [.gpu, .kind, .memory_peak_bytes, .power_peak_watts]]
        == [[2, "whole", (1000 | mib), 210], [3, "whole", 0, 50]]'
    assert_job '.nodes[0].gpus | (.[0].busy_seconds | near(4.8; 0.5)) and .[1].utilization == 0'
    assert_job '.nodes[0].gpus[0].busy_seconds / (.elapsed_seconds - .overhead_seconds) - 2 * .gpu_utilization | near(0; 0.15)'
    assert_gpu '.energy_joules > 5.5 * 210 and any(.series[]; .memory_bytes == (1000 | mib) and (.utilization | near(0.8; 0.01)))'
    assert_job '.gpu_count == 2 and .gpu_sm_activity == null and .gpu_utilization_is_estimate == false'
    assert_file_matches job.out '^GPU Utilization: +[0-9]+% \[#+\.+\] 0\.[0-9]+ of 2 GPUs$'
    assert_matches "$(guest "jobeff-query $JOB")" '^n1 +3 +Stand-in GPU +0% +0 B of 16 GiB +5[0-9] W$'
}

# bats test_tags=core
@test "the GPUs that are measured are those that the job's processes get, and no others are opened" {
    assert_only_its_own_gpus 02
}

@test "bursts are seen whole at the default interval, and failed readings cost only their own time" {
    set_gpus
    run_job --gres=gpu:1 <<<'use-gpu 20 100 1000 burst=4000/10000'
    assert_gpu '(.busy_seconds | near(8; 0.6)) and .utilization_is_estimate == false'

    set_gpus
    run_job --gres=gpu:1 --jobeff-interval=1 <<<'use-gpu 13 80 1000 & sleep 4; touch /run/gpus/fail; sleep 4; rm /run/gpus/fail; wait'
    assert_gpu '(.utilization | between(0.6; 0.82)) and .memory_peak_bytes == (1000 | mib) and any(.series[]; .utilization == null)'
    assert_file_matches job.out "^Not measured: part of its GPUs' time, as NVML failed"
}

# bats test_tags=long
@test "without the driver's samples, bursts are estimated from readings that cannot keep step" {
    set_gpus no-samples
    run_job --gres=gpu:1 <<<'use-gpu 50 100 1000 burst=4000/10000'
    assert_job '(.gpu_utilization | near(0.4; 0.1)) and .gpu_utilization_is_estimate'
    assert_file_matches job.out '^GPU utilization is an estimate from single readings'
}

# A process joins that step on n2, as one from ssh does, and no other step runs there.
assert_extern_step_is_read() {
    set_gpus
    submit -N2 --gres=gpu:1 --jobeff-interval=1 <<<'work mark started await leave'
    await "[ -e started ] && [ \$(pgrep -cf '^slurmstepd: .$JOB.extern') = 2 ]"
    as root "join-extern n2 $JOB use-gpu 6 80 1000 >card; touch leave"
    await_job
    assert_job ".nodes[1] | .step_count == 0 and (.gpus | length) == 1 and .gpus[0].uuid[11:12] == \"$(guest 'cat card')\""
    assert_job '.nodes[1].gpus[0] | (.busy_seconds | between(2.5; 5.3)) and .memory_peak_bytes == (1000 | mib)'
}

# bats test_tags=core
@test "a GPU that is used only from the extern step is read" {
    assert_extern_step_is_read
}

@test "how hard it worked reaches every view, and a busy but empty GPU is offered a slice" {
    set_gpus gpm
    as root 'echo 100 1000 sm=20 >/run/gpus/1'
    submit -w n1 -J "${TEST_DIR##*/}" --gres=gpu:1 --mem=100M --jobeff-interval=1 <<<'sleep 5; jobeff-query $SLURM_JOB_ID >/dev/null; jobeff-query --prometheus >export'
    await_job
    assert_file_matches export "^jobeff_gpu_sm_activity_seconds_total\{jobid=.$JOB.,node=.n1.,gpu=.0.\} [01]\.[0-9]+$"
    assert_job '[.gpu_sm_activity, .gpu_sm_occupancy, .gpu_tensor_activity, .gpu_memory_bandwidth]
        | map(. * 100 | round) | . == [20, 10, 5, 4] or . == [19, 10, 5, 4]'
    assert_gpu 'any(.series[]; .sm_activity | near(0.2; 0.01))'
    assert_advice oversized_gpus
    assert_file_matches job.out '^GPU SM Activity: +(19|20)% .* occupancy 10%, tensor cores 5%$'
    assert_matches "$(guest "jobeff-query --gpus $JOB")" '^n1 +0 +(19|20)% +10% +5% +4%$'
    assert_matches "$(guest "jobeff-query --plot=gpu-tensor $JOB")" '^GPU tensor cores$'
    assert_matches "$(guest "jobeff-query --html $JOB")" 'GPU memory bandwidth'
    assert_matches "$(guest "jobeff-query -o GPUSM,GPUBandwidth $JOB")" '^ *(19|20)% +4%$'
    assert_matches "$(guest "jobeff-query --totals user --name ${TEST_DIR##*/} -o GPUSM")" '^ *(19|20)%$'
    assert_equal "$(as root "sqlite3 /var/lib/jobeff/jobeff.db 'SELECT round(max(tensor_activity), 2) FROM gpu_samples JOIN jobs USING (run) WHERE job_id = $JOB'")" 0.05
}

@test "an idle GPU is named and can be given up, and one that waits for its CPUs keeps them" {
    set_gpus
    advise --gres=gpu:2 --cpus-per-task=4 --mem=100M <<<'APPTAINERENV_CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES use-gpu 5 80 1000'
    assert_advice idle_gpus
    assert_job '.advice[0].text | startswith("1 of 2 GPUs stayed idle: GPU")'
    assert_changes '--gres=gpu:2 -> --gres=gpu:1'
    assert_advice_helps gpu_utilization
    assert_advice
    assert_matches "$(guest "jobeff-query --plot $JOB")" '^GPUs busy$'

    run_job --gres=gpu:1 -c4 --mem=100M <<<'use-gpu 5 30 1000 & work spin 5'
    assert_advice waiting_gpus
    assert_job '.changes == []'
    run_job -N2 --gpus-per-node=1 <<<'sleep 4'
    assert_job '.advice[0].text | startswith("None of its 2 GPUs was ever busy")'
    assert_job 'any(.changes[]; . == {old: "--gpus-per-node=1", new: null})'
}

# bats test_tags=long
@test "GPUs are read once on a node however many steps run, and through a restart of the agent" {
    set_gpus
    submit -N2 -n8 --gres=gpu:1 --jobeff-interval=1 <<<'for n in 1 2 3; do srun -N1 -n1 -w n2 --overlap use-gpu 20 20 100 & done; wait'
    await '[ "$(cat /run/gpus/1 | wc -l)" = 6 ]'
    assert_equal "$(as root 'cat /proc/*/task/*/comm | grep -cx gpus')" 2
    as root 'slurm-service restart n2'
    await_job
    assert_job '.nodes[1].gpus | length == 1 and (.[0] | (.busy_seconds | between(8; 12.5)) and .memory_peak_bytes == (300 | mib))'
    await '! grep -qx gpus /proc/*/task/*/comm'
}

# bats test_tags=long
@test "a roll-up's request gets the GPUs that its jobs had, however they asked for them" {
    local options count=0
    set_gpus
    for options in '-n2 --gpus-per-task=2' '--gpus=2 --ntasks-per-gpu=2' '--sockets-per-node=1 --gpus-per-socket=2' \
        '-n1 --tres-per-task=cpu=2,gres/gpu=2' '--gres=gpu:1 --gpus=2'; do
        name=${TEST_DIR##*/}-$((++count))
        # shellcheck disable=SC2086 # these are several options
        run_job -J "$name" $options <<<'for n in 0 1 2 3; do echo 80 1000 >/run/gpus/$n; done; sleep 2'
        had=$(jq -c '.jobs[0] | [.gpu_count, .cpus]' <<<"$JSON")
        mapfile -t line < <(guest "jobeff-query --rollup --json --name $name" | jq -r '.groups[0].request[].new // empty')
        run_job "${line[@]}" <<<'sleep 2'
        assert_job "[.gpu_count, .cpus] == $had"
    done
}

@test "no driver is called for a job without GPUs, whatever its environment claims" {
    set_gpus
    run_job --export=ALL,SLURM_JOB_GPUS=0,SLURM_STEP_GPUS=0,SLURM_GPUS_ON_NODE=1 <<<'srun sleep 1'
    assert_job '.gpu_count == 0 and .gpu_utilization == null and all(.not_measured[]; test("GPU") | not)'
    assert_silent guest 'cat /run/gpus/opened'
}

@test "a driver that hangs costs the GPU's figures alone" {
    set_gpus
    run_job --gres=gpu:1 --jobeff-interval=1 <<<'work tally cpu hold 50 spin 2; touch /run/gpus/hang; sleep 6; date +%s >ended'
    as root 'rm /run/gpus/hang'
    assert_job '.state == "COMPLETED" and .gpu_utilization == null and all(.advice[]; .rule != "idle_gpus")'
    assert_job ".end_time | unix - $(guest 'cat ended') <= 4"
    assert_cpu_time 0.7
    assert_memory_peak 50
    assert_file_matches job.out '^GPU Utilization: +- +not measured'
    assert_file_matches job.out '^Not measured: .*GPUs.* as their driver did not answer'
}

# bats test_tags=long
@test "without ConstrainDevices too, the GPUs are those that its processes get, in any step" {
    with_gpus nvidia "${FOUR[@]}" PrologFlags=Contain
    assert_only_its_own_gpus 23
    # The extern step gets no options, and its processes are seen only at a reading.
    as root 'echo "interval: 1s" >>/etc/jobeff.yaml'
    assert_extern_step_is_read
}

# bats test_tags=long
@test "without an extern step, GPUs that no step was given are unused, and the others idle between steps" {
    with_gpus nvidia "${FOUR[@]}"
    set_gpus
    run_job -N2 --gres=gpu:2 <<<'srun -N1 -w n2 --gres=gpu:1 use-gpu 4 50 10; sleep 4; srun -N1 -w n2 --gres=gpu:1 use-gpu 4 50 10'
    assert_job '.nodes[1].gpus | map(.gpu) == [0, 1] and (.[0].busy_seconds | near(4; 0.6)) and .[1].busy_seconds == 0'
    assert_job '.nodes[1].gpus[0].utilization | between(0.2; 0.34)'
}

# bats test_tags=long
@test "without the driver's list in /proc, NVML's is used" {
    as root 'rm -r /proc/driver/nvidia'
    reconfigure GresTypes=gpu "${FOUR[@]}"
    set_gpus
    run_job --gres=gpu:1 <<<'use-gpu 3 80 1000'
    assert_measured_what_it_used
}

@test "a missing library costs the GPU's figures alone" {
    as root 'fake-gpus nvidia; rm -f /usr/lib/libnvidia-ml.so.1'
    reconfigure GresTypes=gpu "${FOUR[@]}"
    run_job --gres=gpu:1 <<<'work tally cpu spin 1'
    assert_job '.state == "COMPLETED" and .gpu_count == 1 and .gpu_utilization == null'
    assert_cpu_time 0.5
    assert_file_matches job.out '^Not measured: GPUs, as libnvidia-ml.so.1 cannot be loaded'
}
