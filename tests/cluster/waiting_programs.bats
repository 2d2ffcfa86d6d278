#!/usr/bin/env bats
# Where the CPU time went in Debian's MPI, OpenMP and BLAS libraries.
# bats file_tags=programs

load helpers
load waiting

# It crashes on an allocation whose node is not named as its host is.
OPEN_MPIRUN='env -u SLURM_JOBID mpirun.openmpi --oversubscribe --bind-to none -n 4'

setup_file() {
    one_at_a_time
    reconfigure
}

assert_ranks_wait_for_2() {
    assert_waiting_as_counted 0.6
    assert_job '[.nodes[].ranks[] | select(.cpu_waiting_seconds < 0.3 * .cpu_seconds) | .rank] == [2]'
    assert_job '([.nodes[].ranks[].rank] | sort) == [0, 1, 2, 3] and .advice[0].rule == "waiting_ranks"'
    assert_file_matches job.out '^\* Rank 2 had the most work'
}

@test "Open MPI's ranks wait for one, under mpirun and in shared memory" {
    run_job -n4 <<<"$OPEN_MPIRUN uneven-openmpi 45 60 60 300 60"
    assert_ranks_wait_for_2
}

@test "and under srun, in the kernel's TCP between two nodes" {
    [[ $(guest 'srun --mpi=list 2>&1') == *pmix* ]] || skip 'this Slurm was built without PMIx'
    run_job -N2 -n4 <<<'OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo srun --mpi=pmix uneven-openmpi 45 60 60 300 60'
    assert_ranks_wait_for_2
    assert_job 'any(.libraries[]; .name == "(kernel)" and .cpu_waiting_seconds > 10)'
}

@test "MPICH's ranks wait for one" {
    run_job -n4 <<<'mpirun.mpich -launcher fork -n 4 uneven-mpich 45 60 60 300 60'
    assert_ranks_wait_for_2
}

@test "ranks with even work do not wait, in either" {
    for command in "$OPEN_MPIRUN uneven-openmpi" 'mpirun.mpich -launcher fork -n 4 uneven-mpich'; do
        run_job -n4 <<<"$command 60 5000"
        jq -r '.jobs[0] | "# waiting \(.cpu_waiting_seconds / .cpu_seconds), \(.cpu_samples) samples"' <<<"$JSON" >&3
        assert_job '.cpu_samples >= 100 and .cpu_waiting_seconds < 0.1 * .cpu_seconds and .advice == []'
    done
}

@test "ranks with next to no work are too many" {
    run_job -n4 --mem=600M <<<"timeout 40 $OPEN_MPIRUN python3 -m mpi4py.bench ringtest -n 262144 -l 1000000; true"
    assert_job '.advice[0].rule == "too_many_ranks"'
}

@test "LLVM's OpenMP threads spin in sched_yield" {
    run_job -c4 <<<'LD_PRELOAD=libomp.so.5 OMP_NUM_THREADS=4 KMP_BLOCKTIME=infinite KMP_USE_YIELD=1 uneven 45 300 60 60 60'
    assert_waiting_as_counted 0.6
    assert_job '.advice[0].rule == "spinning_threads"'
}

@test "numpy on the reference BLAS is told of a tuned one, with the modules that it loaded" {
    guest "mkdir -p modules/numpy; echo '#%Module' >modules/numpy/2.2"
    run_job --mem=300M <<'END'
. /usr/share/modules/init/sh; module use "$PWD/modules"; module load numpy
python3 -c 'import numpy, time
a = numpy.ones((300, 300))
while time.process_time() < 40: a @ a'
END
    assert_job '.advice[0].rule == "reference_blas" and (.libraries[0].name | startswith("libblas.so"))'
    assert_job '.variables[0].value == "numpy/2.2"'
}

@test "GNU parallel's brief processes are explained" {
    run_job -c4 <<<'seq 200 | parallel --will-cite -j 4 -N 0 work spin 0.3'
    assert_tables_add_up
    assert_job '[.programs[] | select(.name == "work") | .cpu_seconds] | add | between(48; 75)'
    assert_job 'all(.programs[]; .name != "(rest)" or .cpu_seconds < 5)'
}

@test "a user's own perf works beside it" {
    as root 'echo 2 >/proc/sys/kernel/perf_event_paranoid'
    run_job --mem=300M <<<'perf record -F 99 -e cpu-clock:u -o perf.data work spin 12 && perf report -i perf.data --stdio --sort comm'
    assert_file_matches job.out '^ *(99|100)\.[0-9]+% +work'
    assert_job '.state == "COMPLETED" and .programs[0].name == "work"'
}
