#!/usr/bin/env bats
# MIG slices, shared GPUs, AMD's GPUs, and the check for real hardware.

load helpers
load gpus

NODES='NodeName=DEFAULT CPUs=16 RealMemory=2000'
CAP=/dev/nvidia-caps/nvidia-cap

setup_file() {
    one_at_a_time
}

# run_pair SBATCH_OPTION SCRIPT OTHER_SCRIPT: two jobs side by side on n1. It loads the first.
run_pair() {
    submit -w n1 "$1" -o other.out <<<"work mark other await own; $3"
    submit -w n1 "$1" --jobeff-interval=1 <<<"work mark own await other; $2"
    await_job
}

assert_own_slice() {
    set_gpus 0.mig gpm
    run_pair --gres=gpu:1 'use-gpu 5 40 700 sm=50' 'use-gpu 5 99 5000'
    assert_measured_what_it_used
    assert_gpu '.kind == "slice" and .memory_peak_bytes == (700 | mib) and .memory_total_bytes == (8192 | mib)'
    assert_gpu '(.busy_seconds | near(2; 0.3)) and (.sm_activity / .utilization | near(0.5; 0.05)) and .energy_joules == null'
    assert_file_matches job.out '^GPU Utilization: .* of 1 GPU slice$'
}

@test "a MIG slice has its own memory, and from Hopper on its own use" {
    with_gpus mig "$CONFINED" "$NODES Gres=gpu:2" "gres.conf:Name=gpu MultipleFiles=/dev/nvidia2,${CAP}282,${CAP}283" \
        "gres.conf:Name=gpu MultipleFiles=/dev/nvidia2,${CAP}291,${CAP}292"
    assert_own_slice
    set_gpus 0.mig
    run_job --gres=gpu:1 <<<'use-gpu 3 40 700'
    assert_gpu '.memory_peak_bytes == (700 | mib) and .utilization == null'
    assert_job 'any(.not_measured[]; . == "how busy its GPUs were, as NVML tells only the memory of this MIG slice")'
}

# Slurm takes the lines of fake_gpus.conf for what AutoDetect has found. Debian's lacks the plugin for
# NVML, so the one that finds nothing takes its name.
# bats test_tags=long
@test "with AutoDetect, a slice is found by its UUID, and a card by the bus" {
    as root 'cd /usr/lib/*/slurm-wlm; sed "s,gpu/generic,gpu/nvml\x00\x00\x00," gpu_generic.so >gpu_nvml.so'
    slice() { echo "fake_gpus.conf:(null)|16|0-15|$1|/dev/nvidia2,$CAP$2,$CAP$(($2 + 1))|MIG-00000000-0000-0000-0000-00000000000$3|nvidia_gpu_env,env_uuid"; }
    with_gpus mig "$NODES Gres=gpu:2" gres.conf:AutoDetect=nvml "$(slice -1 282 1)" "$(slice -1 291 2)"
    assert_own_slice

    card() { echo "fake_gpus.conf:(null)|16|0-15|$1|/dev/nvidia$2"; }
    with_gpus nvidia "$CONFINED" "$NODES Gres=gpu:4" gres.conf:AutoDetect=nvml \
        "$(card -1,0,0,0 2)" "$(card 0,-1,0,0 0)" "$(card 0,0,-1,0 3)" "$(card 0,0,0,-1 1)"
    run_job --gres=gpu:1 <<<'use-gpu 3 80 1000; echo $SLURM_JOB_GPUS >index'
    assert_measured_what_it_used
    assert_gpu ".gpu == $(guest 'cat index') and .memory_peak_bytes == (1000 | mib)"
}

assert_own_share() {
    assert_measured_what_it_used
    assert_gpu '.kind == "shared" and .memory_peak_bytes == (700 | mib) and .energy_joules == null and .sm_activity == null'
    assert_job '.gpu_unused_seconds == null'
    assert_file_matches job.out '^It shared its GPU with other jobs'
}

# bats test_tags=core
@test "a job with shards has the memory and use of its own processes" {
    with_gpus nvidia "$CONFINED" GresTypes=gpu,shard PrologFlags=Contain "$NODES Gres=gpu:1,shard:4" \
        'gres.conf:Name=gpu File=/dev/nvidia2' 'gres.conf:Name=shard Count=4'
    set_gpus gpm
    run_pair --gres=shard:1 'srun use-gpu 6 30 700' 'use-gpu 8 60 5000'
    assert_own_share
    assert_gpu '(.busy_seconds | near(1.8; 0.5)) and .utilization_is_estimate'
}

# bats test_tags=long,core
@test "a job with mps has its own memory, and its use is not guessed" {
    with_gpus nvidia GresTypes=gpu,mps "$NODES Gres=gpu:1,mps:100" 'gres.conf:Name=gpu File=/dev/nvidia0' 'gres.conf:Name=mps Count=100'
    set_gpus
    run_pair --gres=mps:20 'use-gpu 3 30 700 mps; sleep 5' 'use-gpu 8 60 5000 mps'
    assert_own_share
    assert_job '.gpu_utilization == null and any(.not_measured[]; test("MPS clients"))'
}

# assert_amd_card RENDER_MINOR [LINE]: Slurm's GPU 0 is that card to the job's processes.
assert_amd_card() {
    local card=/sys/class/drm/renderD$1/device
    with_gpus amd "$NODES Gres=gpu:2" 'gres.conf:Name=gpu File=/dev/dri/renderD[128-129] Flags=amd_gpu_env' "${@:2}"
    as root "echo 99 | tee /sys/class/drm/*/device/gpu_busy_percent; echo 60 >$card/gpu_busy_percent" >/dev/null
    run_job --gres=gpu:1 <<<"sleep 2; echo $((1280 << 20)) >$card/mem_info_vram_used; sleep 2"
    assert_gpu "[.gpu, .model, .uuid, .memory_peak_bytes] == [0, \"Stand-in Instinct\", \"GPU-abcdef0123456$1\", (1000 | mib)]"
    assert_gpu '(.utilization | near(0.6; 0.03)) and .utilization_is_estimate and (.power_average_watts | between(70; 90.5))'
    assert_silent guest 'cat /run/gpus/opened 2>/dev/null; true'
}

@test "AMD's GPUs are read from sysfs, by the files that the job may open" {
    assert_amd_card 128 "$CONFINED"
}

# bats test_tags=long
@test "and without ConstrainDevices, in KFD's order" {
    assert_amd_card 129
}

# with_tool LIBRARY TOOL SCRIPT: the check finds these.
with_tool() {
    printf '#!/bin/bash\n%s\n' "$3" | guest "cat >$2; chmod +x $2; ln -s /opt/cluster/fake_runtimes.so $1"
    CHECK='LD_LIBRARY_PATH=. PATH=.:$PATH jobeff-gpu-check --seconds'
}

@test "jobeff-gpu-check sets jobeff's figures beside known loads, and beside nvidia-smi's" {
    as root 'fake-gpus nvidia; ln -sf /opt/cluster/fake_nvml.so /usr/lib/libnvidia-ml.so.1; touch /run/gpus/gpm'
    run -2 guest 'jobeff-gpu-check 2>&1'
    assert_matches "$output" 'found no GPU to use: libcuda.so.1 cannot be loaded; libamdhip64.so cannot be loaded'

    with_tool libcuda.so.1 nvidia-smi '[ "$1" = --id=0000:01:00.0 ] || exit
        printf "%s\n" "utilization.gpu [%], memory.used [MiB], power.draw [W]" "77, 1234, [N/A]"'
    run -0 guest "$CHECK 4"
    assert_matches "$output" '^Loading the driver took [0-9]+ ms and [0-9.]+ MiB'
    assert_matches "$output" '^idle +0% +0% +77% +0% +0% +0% +0% +0% +1424 +1234 +50 +-$'
    assert_matches "$output" '^bursts +[34][0-9]% +[34][0-9]% '
    assert_matches "$output" '^one SM .* 1% +0% +0% +0% +1424 '
    assert_matches "$output" "^jobeff's figures agree with the loads"
}

# bats test_tags=long
@test "jobeff-gpu-check does so for AMD, and fails if a figure is wrong" {
    as root 'fake-gpus amd; ln -sf /opt/cluster/fake_nvml.so /usr/lib/libnvidia-ml.so.1'
    with_tool libamdhip64.so amd-smi 'printf "%s\r\n" gpu,gfx_activity,socket_power,total_vram,used_vram 0,77,N/A,9,1234'
    run -0 guest "$CHECK 20"
    assert_matches "$output" '^steady +[0-9]+% +[0-9]+%\* +77% +- +- +- +- +- +1324 +1234 +90 +-$'

    guest 'ln -s /opt/cluster/fake_runtimes.so libcuda.so.1; echo 50 100 >/run/gpus/0'
    run -1 guest "$CHECK 2"
    assert_matches "$output" '^idle +0% +50% .* <$'
}
