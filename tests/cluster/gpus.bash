# shellcheck shell=bash
# For the tests of GPUs. They have real GRES devices, behind which are the stand-ins of fake_gpus.h.
# Both nodes see the same cards. With ConstrainDevices, Slurm's GPUs 0 to 3 are the cards 1, 3, 0
# and 2. Without, a job's processes get the card of that number.

# with_gpus KIND [[FILE:]LINE...]: as for fake-gpus and reconfigure.
with_gpus() {
    as root "fake-gpus $1; ln -sf /opt/cluster/fake_nvml.so /usr/lib/libnvidia-ml.so.1"
    reconfigure GresTypes=gpu "${@:2}"
}

# shellcheck disable=SC2034
FOUR=('NodeName=DEFAULT CPUs=16 RealMemory=2000 Gres=gpu:4' 'gres.conf:Name=gpu File=/dev/nvidia[0-3]')
# shellcheck disable=SC2034
CONFINED=cgroup.conf:ConstrainDevices=yes

teardown_file() {
    as root 'fake-gpus nvidia'
    reconfigure
}

# set_gpus FLAG...: all cards are idle, and the stand-in has these files.
set_gpus() {
    as root "cd /run/gpus && rm -f ./* && touch readings opened $*"
}

# assert_gpu JQ_CONDITION: of the job's first GPU.
assert_gpu() {
    assert_job "first(.nodes[].gpus[]) | $1"
}

# assert_measured_what_it_used [FILE]: use-gpu has printed its card there.
assert_measured_what_it_used() {
    assert_gpu "(.uuid[11:12] + (.uuid[-1:] | sub(\"0\"; \"\") | sub(\"(?<n>.)\"; \"-gi\(.n)\"))) == \"$(guest "head -n 1 ${1:-job.out}")\""
}
