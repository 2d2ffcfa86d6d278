#!/usr/bin/env bats
# A job's fate is the same with the plugin and without, at and around each limit that it can have.

load helpers
load faults

teardown_file() {
    reconfigure
}

# both_ways <JOBS: see guest/both-ways. Sets TOLD.
both_ways() {
    TOLD=$(guest both-ways) || { echo "$TOLD" && return 1; }
}

# bats test_tags=long,core
@test "the plugin adds under 256 KiB to a job's memory" {
    without=$(guest 'jobeff-switch off; job-charge')
    with=$(guest 'jobeff-switch on; job-charge')
    echo "# a batch job is charged $with KiB with the plugin, and $without KiB without" >&3
    ((without > 100 && with - without < 256))
}

# bats test_tags=long,core
@test "and also to that of a job with an extern step, a batch step and one of 8 tasks" {
    reconfigure PrologFlags=Contain
    without=$(guest 'jobeff-switch off; job-charge "srun -O -n8"')
    with=$(guest 'jobeff-switch on; job-charge "srun -O -n8"')
    echo "# it is charged $with KiB with the plugin, and $without KiB without" >&3
    reconfigure
    ((without > 100 && with - without < 256))
}

@test "while tasks run, the sampler takes no page fault, and only reads, locks and talks to the agent" {
    JOB_USER=alice submit -w n1 --jobeff-interval=1 <<<'work mark started hold 20 crowd 20 await stop'
    await '[ -e started ]'
    thread=$(guest "grep -lx jobeff /proc/\$(pgrep -f '^slurmstepd: .$JOB.batch')/task/*/comm | cut -d/ -f5")
    faults="cut -d' ' -f10 /proc/$thread/task/$thread/stat"
    before=$(guest "$faults")
    guest "strace -qq -o calls -p $thread & await '[ \$(grep -c ^sendmsg calls) -ge 5 ]'; kill \$!; wait"
    assert_equal "$(guest "$faults")" "$before"
    assert_equal "$(guest "grep -oE '^[a-z0-9_]+' calls" | sort -u | grep -vxE 'futex|restart_syscall|clock_nanosleep' | xargs)" \
        'fcntl getrusage poll pread64 recvmsg sendmsg'
    guest 'touch stop'
    await_job
}

# bats test_tags=core
@test "at and around the memory limit" {
    reconfigure cgroup.conf:MinRAMSpace=1
    # With or without jobeff, 26.05's slurmstepd does not outlive a kill in 3 MiB.
    tiny=3
    [[ $(guest 'sinfo -V') != *26.05* ]] || tiny=8
    both_ways <<END
under|--mem=50M|exec work hold 47 sleep 4
over|--mem=50M|exec work hold 51 sleep 4
child-over|--mem=50M|work hold 60; echo went on with \$?
tmpfs-under|--mem=50M|dd if=/dev/zero of=/dev/shm/both-ways.1 bs=1M count=45 status=none && sleep 4
cache|--mem=20M|dd if=/dev/zero of=cache bs=64k count=800 oflag=dsync status=none && rm cache
tiny|--mem=${tiny}M|echo small; exec work sleep 4
tiny-over|--mem=${tiny}M|exec work hold $((tiny + 1))
step-over|--mem=100M|srun --mem=20M work hold 30; echo went on with \$?
END
    for line in 'under: COMPLETED 0:0' 'over: OUT_OF_MEMORY' 'tmpfs-under: COMPLETED' 'cache: COMPLETED' 'tiny: COMPLETED' \
        'tiny-over: OUT_OF_MEMORY' 'went on with 137'; do
        assert_matches "$TOLD" "^$line"
    done
}

# bats test_tags=long,core
@test "at and around the limit of memory and swap together" {
    MEND='swapoff swap'
    guest 'fallocate -l 300M swap && chmod 600 swap && mkswap -q swap && swapon swap'
    reconfigure cgroup.conf:AllowedSwapSpace=100
    both_ways <<'END'
swaps|--mem=40M|exec work hold 60 sleep 4 read
over|--mem=40M|exec work hold 90
tmpfs-swaps|--mem=40M|dd if=/dev/zero of=/dev/shm/both-ways.1 bs=1M count=60 status=none && sleep 4
END
    guest "$MEND"
    reconfigure
    for line in 'swaps: COMPLETED' 'over: OUT_OF_MEMORY' 'tmpfs-swaps: COMPLETED'; do assert_matches "$TOLD" "^$line"; done
}

@test "under ulimits, pids.max and fork storms" {
    # The sampler is one of slurmstepd's threads, so only a limit on the tasks has an exact count.
    enable='for dir in .. . step_batch; do echo +pids >$dir/cgroup.subtree_control; done'
    both_ways <<END
files|--propagate=NONE|ulimit -n 4; work sleep 2; ulimit -n 3; work sleep 1
size||ulimit -f 1; head -c 2000 /dev/zero >big; echo \$? \$(wc -c <big)
space||ulimit -v 20000; work hold 10 sleep 2; work hold 30
time||ulimit -t 1; exec work spin 5
storm|--mem=400M|work storm 300; for i in \$(seq 100); do /bin/true & done; wait
task-pids||as-root '$enable; echo 20 >step_batch/user/pids.max'; exec work sleep 2 storm 100
job-pids||as-root '$enable; echo 30 >pids.max'; work storm 100 sleep 2 | cut -d' ' -f2
END
    for line in 'files: FAILED 127:0' '153 512' 'space: FAILED' 'time: FAILED 0:9' '300 children' '19 children' 'job-pids: COMPLETED'; do
        assert_matches "$TOLD" "^$line"
    done
}

@test "with ulimits that sbatch passes on" {
    TOLD=$(guest 'ulimit -Sn 24 -Ss 256 -Sf 8 -Su 200 -Sv 400000; both-ways' <<<'all||ulimit -n; ulimit -s; srun -Q work hold 5 sleep 2') ||
        { echo "$TOLD" && false; }
    assert_equal "$(xargs <<<"$TOLD")" 'all: COMPLETED 0:0 24 256'
}

@test "at a quota, and with a process in D state" {
    MEND='fsfreeze -u disk; on-node n1 umount /mnt; umount disk'
    mount_disk n1 /mnt -O quota
    guest 'quotaon -u disk; on-node n1 quotaon -u /mnt; setquota -u alice 0 100 0 0 disk'
    both_ways <<END
quota||head -c 200000 /dev/zero >/mnt/file; echo \$?; rm /mnt/file; as-root 'fsfreeze -f $TEST_DIR/disk'; mkdir /mnt/d & sleep 4; ps -o stat= \$!; as-root 'fsfreeze -u $TEST_DIR/disk'; wait; rmdir /mnt/d
END
    assert_matches "$TOLD" 'Disk quota exceeded'
    assert_matches "$TOLD" '^D'

    # The job's own output fills the quota, but for part of its last block.
    JOB_USER=alice run_job -w n1 -o /mnt/job.out <<<'yes | head -c $((100 * 1024 - 100))'
    assert_job '.state == "COMPLETED"'
    assert_equal "$(guest 'wc -c <disk/job.out')" $((100 * 1024 - 100))
    assert_logged n1 "job $JOB: no summary was written: .*quota"
    guest "$MEND; true"
}

# assert_fates ROUNDS: of 16 jobs each. Beside them, ordinary jobs must be measured as ever.
assert_fates() {
    local round way sizes=(30 60 100)
    local -A died=([on]=0 [off]=0)
    for ((round = 0; round < $1; round++)); do
        for way in off on; do
            fates=$(guest "jobeff-switch $way; fill-shm ${sizes[round % 3]}")
            assert_equal "$(wc -l <<<"$fates")" 16
            died[$way]=$((died[$way] + $(grep -vc 'survived OUT_OF_MEMORY' <<<"$fates" || true)))
        done
    done
    echo "# of $((16 * $1)) jobs each, ${died[on]} did not end as OUT_OF_MEMORY with the plugin, and ${died[off]} without" >&3
    # Slurm alone loses about one in a hundred, and 26.05 most. One more is chance, and so are two
    # standard deviations.
    excess=$((died[on] - died[off] - 1))
    ((excess <= 0 || excess * excess <= 4 * died[off]))
}

# bats test_tags=core
@test "a job that fills its limit with tmpfs ends as OUT_OF_MEMORY, and the jobs beside it are unaffected" {
    guest 'job-stream start'
    fates=$(guest 'fill-shm 30')
    # 26.05 loses most of them by itself, so there only the long test can tell.
    [[ $(guest 'sinfo -V') == *26.05* ]] || (($(grep -c 'survived OUT_OF_MEMORY' <<<"$fates") >= 14))
    assert_nothing_harmed_or_lost
    # On a busy host one job's own wait may run out, but the node never takes the collector for down.
    assert_lacks 'jobeff.*(SlurmUser|: readings will be sent later)' 'oom.kill' guest 'cat /var/log/slurm/n?.log'
}

# bats test_tags=long
@test "over 100 such jobs end so as often with the plugin as without" {
    assert_fates 7
}
