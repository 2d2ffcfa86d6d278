#!/usr/bin/env bats
# Debian's programs ask for too much, and then follow their advice twice.
# bats file_tags=programs

load helpers
load advice

setup_file() {
    one_at_a_time
    reconfigure 'NodeName=DEFAULT CPUs=16 RealMemory=3500'
    lower_min_runtime too_many_cores serial_program too_much_memory long_time_limit missing_srun idle_nodes too_few_threads
}

teardown_file() {
    reconfigure
}

# follows_twice SBATCH_OPTION... <SCRIPT: every run completes. Sets FIRST to the first one's JSON.
follows_twice() {
    local round
    advise -J "program-$SRANDOM" --time=1-00:00:00 "$@"
    FIRST=$(jq -c '.jobs[0] | del(.nodes)' <<<"$JSON")
    for round in 0 1 2; do
        assert_job '.state == "COMPLETED" and .oom_kills == 0'
        jq -r '.jobs[0] | "# \(.cpus) CPUs, \(.memory_peak_bytes / 1048576 | round) of \(.memory_allocated_bytes / 1048576) MiB, \(.elapsed_seconds) s"' \
            <<<"$JSON" >&3
        ((round < 2)) && jq -e '.jobs[0].changes != []' <<<"$JSON" >/dev/null || return 0
        follow_advice '.jobs[0].changes'
        OPTIONS=("${FOLLOWED[@]}")
        await_job
    done
}

assert_shrunk() {
    local field
    for field in "$@" time_limit_seconds; do assert_job ".$field < ($FIRST | .$field)"; done
}

# It keeps 120 MiB alive, and makes garbage for some seconds.
compile_java() {
    guest '[ -e ../Keep.class ] || { cat >../Keep.java && javac ../Keep.java; }' <<'END'
public class Keep {
    public static void main(String[] arguments) throws Exception {
        byte[][] live = new byte[1920][];
        for (int i = 0; i < 4 * live.length; i++) {
            live[i % live.length] = new byte[65536];
            if (i % 10 == 0) Thread.sleep(5);
        }
    }
}
END
}

@test "Java with its default heap" {
    compile_java
    follows_twice --cpus-per-task=8 --mem=1G <<<'java -cp .. Keep'
    assert_shrunk cpus
    heap=$(jq -r '.advice[].text | capture("with (?<x>-Xmx[0-9]+m), then (?<m>[0-9]+) MiB") | "\(.x) \(.m)"' <<<"$FIRST")
    run_job --mem="${heap#* }M" <<<"java ${heap% *} -cp .. Keep"
    assert_job '.state == "COMPLETED" and .memory_allocated_bytes < (600 | mib)'
}

@test "Java with -Xmx" {
    compile_java
    follows_twice --cpus-per-task=8 --mem=3G <<<'java -Xmx600m -cp .. Keep'
    assert_shrunk cpus memory_allocated_bytes
    assert_job '.memory_allocated_bytes > (600 | mib)'
}

@test "Node.js" {
    follows_twice --cpus-per-task=8 --mem=3G <<'END'
node -e 'const live = []; for (let i = 0; i < 1500; i++) live.push(new Array(10000).fill(i)); setTimeout(() => live.length, 4000)'
END
    assert_shrunk cpus memory_allocated_bytes
}

@test "R" {
    follows_twice --cpus-per-task=4 --mem-per-cpu=600M <<<"Rscript -e 'x <- runif(3e6); print(median(sort(x)))'"
    assert_shrunk cpus memory_allocated_bytes
}

@test "Python with numpy and multiprocessing" {
    follows_twice --cpus-per-task=8 --mem=3G <<'END'
python3 -c 'import multiprocessing, numpy
def work(seed): return numpy.sort(numpy.random.default_rng(seed).random(2_000_000)).sum()
with multiprocessing.get_context("fork").Pool(2) as pool: print(sum(pool.map(work, range(6))))'
END
    assert_shrunk cpus memory_allocated_bytes
}

@test "bwa into samtools sort" {
    guest "python3 -c 'import random
genome = \"\".join(random.choices(\"ACGT\", k=200000))
open(\"genome.fa\", \"w\").write(f\">one\\n{genome}\\n\")
open(\"reads.fa\", \"w\").writelines(f\">r{i}\\n{genome[i * 9:i * 9 + 100]}\\n\" for i in range(20000))' && bwa index genome.fa 2>/dev/null"
    follows_twice --cpus-per-task=8 --mem=3G <<<'bwa mem -t 2 genome.fa reads.fa | samtools sort -o sorted.bam && [ "$(samtools view -c sorted.bam)" = 20000 ] && sleep 3'
    assert_shrunk cpus memory_allocated_bytes
}

@test "GNU sort" {
    guest 'seq 1500000 >numbers'
    follows_twice --cpus-per-task=8 --mem=3G <<<'LC_ALL=C sort -r --parallel=2 numbers >sorted && sleep 3'
    assert_shrunk cpus memory_allocated_bytes
}

@test "an MPI program keeps its ranks, and is asked about srun only without it" {
    [[ $(guest 'srun --mpi=list 2>&1') == *pmix* ]] || skip 'this Slurm was built without PMIx'
    follows_twice --ntasks=2 --cpus-per-task=4 --mem=3G <<<'srun --mpi=pmix python3 -m mpi4py.bench ringtest -n 65536 -l 2000'
    assert_shrunk cpus memory_allocated_bytes
    assert_job '.nodes[0].steps[1].tasks | length == 2'
    run_job --ntasks=4 <<<'env -i PATH=$PATH HOME=$HOME python3 -c "from mpi4py import MPI; sum(range(40_000_000))"'
    assert_job '.advice[0].rule == "missing_srun"'
}
