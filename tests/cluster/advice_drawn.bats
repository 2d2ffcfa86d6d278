#!/usr/bin/env bats
# Sites, requests and workloads are drawn from a seed, and Slurm judges their advice. See
# guest/drawn-jobs. An odd seed has two threads on each core.

load helpers
load advice

setup_file() {
    one_at_a_time
}

teardown_file() {
    reconfigure
}

# judge SEED COUNT: in parts of 25, as a command in the guest has five minutes.
judge() {
    local site first status=0
    mapfile -t site < <(guest "drawn-jobs $1 site")
    reconfigure EnforcePartLimits=ALL "${GPU_LINES[@]}" "${site[@]}"
    lower_min_runtime too_many_cores serial_program too_much_memory long_time_limit idle_gpus idle_nodes
    busy_every_other_gpu
    for ((first = 0; first < $2; first += 25)); do
        told=$(guest "drawn-jobs $1 $first $(($2 - first < 25 ? $2 - first : 25))") || status=1
        echo "$told"
        echo "# seed $1: ${told##*$'\n'}" >&3
    done
    return $status
}

@test "Slurm accepts the advice for a dozen drawn jobs, and they run with it" {
    judge 2 12
}

# bats test_tags=long
@test "and that for a hundred" {
    judge 4 100
}

# bats test_tags=long
@test "and that for a hundred more, on cores of two threads" {
    judge 7 100
}
