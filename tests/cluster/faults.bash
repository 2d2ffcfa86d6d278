# shellcheck shell=bash
# For the tests that inject a fault while a stream of jobs runs. They run as root, one at a time.

# shellcheck disable=SC2034 # the helpers and the tests read these
JOB_USER=root STORE=/var/lib/jobeff/jobeff.db SERVICE='$(pgrep -nf ^/usr/libexec/jobeff/jobeff-collector)'

setup_file() {
    one_at_a_time
}

setup() {
    TEST_DIR=/var/tmp/test-$SRANDOM
    "$CLUSTER" run root "mkdir -m 777 $TEST_DIR; truncate -s 0 /var/log/slurm/*.log"
}

# A test sets MEND to what undoes its fault, so that a failure does not spread to the next test.
teardown() {
    [ -n "${BATS_TEST_COMPLETED:-}" ] && return
    guest "grep -h jobeff /var/log/slurm/*.log | tail; touch stream.stop stream.go; ${MEND:-true}; scancel -u alice; sleep 3" || true
    reconfigure
}

# with_fault BREAK MEND [JOBS]: that many jobs must end between the two commands.
with_fault() {
    MEND=$2
    guest "job-stream start && { $1; } && job-stream pass ${3:-4} && { $2; }"
}

# assert_nothing_harmed_or_lost [SQL_CONDITION]
assert_nothing_harmed_or_lost() {
    guest "job-stream stop && job-stream check ${1:+${1@Q}}"
}

# assert_logged DAEMON REGEX
assert_logged() {
    assert_matches "$(guest "grep jobeff /var/log/slurm/$1.log")" "$2"
}

# assert_few_waited JOBS: of that many in the outage, only the steps that end together on n1, once
# in 30 seconds, may wait for the collector.
assert_few_waited() {
    local log waited
    log=$(guest 'grep jobeff /var/log/slurm/n1.log')
    waited=$(grep -c 'waited in vain' <<<"$log")
    ((waited >= 1 && 2 * waited <= $1)) && return
    echo "$log"
    return 1
}

# mount_disk NODE FOLDER [MKFS_OPTION...]: a new ext4, as that node sees it and under ./disk.
mount_disk() {
    mke2fs -q -t ext4 "${@:3}" "$BATS_TEST_TMPDIR/image" 200M
    tar -C "$BATS_TEST_TMPDIR" -Scf - image | guest "tar -xf - && modprobe -a loop quota_v2 && mkdir disk && mount -o loop image disk &&
        chmod 777 disk && on-node $1 mount \$(findmnt -no SOURCE disk) $2"
}

NFS_MEND='umount -l mounted; exportfs -ua; rpc.nfsd 0; pkill -x rpc.mountd'

# Serves ./served, and mounts it on ./mounted.
mount_nfs() {
    guest 'mkdir -m 777 served mounted; modprobe -a nfsd nfsv4; mountpoint -q /proc/fs/nfsd || mount -t nfsd none /proc/fs/nfsd
        exportfs -o rw,fsid=0,no_root_squash 127.0.0.1:$PWD/served && rpc.mountd -N 3 >/dev/null 2>&1 && rpc.nfsd -N 3 -G 10 1 &&
        mount -t nfs4 127.0.0.1:/ mounted'
}
