#!/usr/bin/env bats
# The store, the spools and the settings fail under a stream of jobs.

load helpers
load faults

SQL="sqlite3 -cmd '.timeout 20000' $STORE"

# fill FOLDER MIB: leaves that much free.
fill() {
    echo "rm -f $1/filler; fallocate -l \$((\$(df -k --output=avail $1 | tail -n 1) - $2 * 1024))K $1/filler"
}

# with_store_in FOLDER: a store of this test's own.
with_store_in() {
    guest "chown slurm $1; echo 'store: $1/jobeff.db' >>/etc/jobeff.yaml; slurm-service restart controller"
}

locked_while() {
    MEND='touch unlock'
    guest "job-stream start; $SQL 'BEGIN IMMEDIATE' '.shell work mark locked await unlock' >/dev/null &
        await '[ -e locked ]' && $1 && jobeff-query >/dev/null && $MEND"
    assert_logged slurmctld 'nothing is stored, and all waits in the spools: .* database is locked'
    assert_nothing_harmed_or_lost
}

@test "another program locks the store" {
    locked_while 'job-stream pass 4'
}

# bats test_tags=long
@test "another program locks the store for a minute" {
    locked_while 'while ((SECONDS < 60)); do job-stream pass 1 || exit; done'
}

# bats test_tags=long
@test "the store and its folder are read-only" {
    with_fault "chmod -R a-w /var/lib/jobeff && kill -9 $SERVICE" 'chmod -R u+w /var/lib/jobeff'
    assert_logged slurmctld 'jobeff.db: it is read-only'
    assert_logged slurmctld 'cannot write to the spool .* /dev/shm/jobeff-spool-[0-9]+ stands in'
    assert_nothing_harmed_or_lost
}

# bats test_tags=long
@test "a damaged store is kept and reported, and a backup takes its place" {
    MEND="rm -f $STORE*"
    # A copy of a page in the store's log would hide the damage. Whatever arrives first must meet it:
    # a message that was stored before that would be newer than the backup, and lost with the file.
    guest "slurm-service stop controller; $SQL 'PRAGMA wal_checkpoint(TRUNCATE)' | grep -qx '0|0|0' || exit
        cp -p $STORE backup.db
        for page in \$($SQL \"SELECT rootpage - 1 FROM sqlite_master WHERE name IN ('records', 'reports')\"); do
            yes damage | dd of=$STORE bs=4096 seek=\$page count=1 iflag=fullblock conv=notrunc status=none
        done
        sha256sum $STORE >sum; slurm-service start controller && job-stream start && job-stream pass 3"
    await "grep -q 'It is damaged' /var/log/slurm/slurmctld.log"
    guest 'sha256sum -c sum'
    assert_logged slurmctld 'jobeff.db: database disk image is malformed\. It is damaged, and is left as it is'
    guest "job-stream hold && slurm-service stop controller && mv $STORE* . && mv backup.db $STORE &&
        slurm-service start controller && job-stream release 1"
    assert_nothing_harmed_or_lost
}

# bats test_tags=long
@test "a store of a newer format is left untouched" {
    with_fault "$SQL 'PRAGMA user_version = 99' && $SQL .sha3sum >before" "$SQL .sha3sum >after; $SQL 'PRAGMA user_version = 2'"
    guest 'cmp before after'
    assert_logged slurmctld 'it has format 99, and this jobeff knows format 2; upgrade jobeff'
    assert_nothing_harmed_or_lost
}

# bats test_tags=long
@test "rows from another release are rebuilt while jobs end, though the collector is killed" {
    MEND="$SQL 'DROP TRIGGER IF EXISTS stuck; DROP TABLE IF EXISTS gate'"
    JOB_USER=alice run_job <<<'true'
    await "[ \"\$($SQL 'SELECT count(*) FROM jobs WHERE job_id = $JOB AND complete')\" = 1 ]"
    # The trigger fails the rebuild at that job for as long as the gate has a row.
    guest "slurm-service stop controller
        $SQL \"UPDATE jobs SET cpus = 999 WHERE job_id = $JOB; UPDATE upgrades SET derivation = 0; CREATE TABLE gate AS SELECT 1;
            CREATE TRIGGER stuck BEFORE UPDATE ON jobs WHEN old.cpus = 999 AND EXISTS (SELECT 1 FROM gate)
            BEGIN SELECT abs(-9223372036854775808); END\"
        slurm-service start controller && job-stream start && job-stream pass 2"
    assert_logged slurmctld "the store's upgrade waits: .* integer overflow"
    assert_equal "$(guest "jobeff-query --json -o AllocCPUS $JOB | grep -o '\"cpus\": [0-9]*'")" \
        "$(guest "jobeff-query --json $JOB | grep -om 1 '\"cpus\": [0-9]*'")"
    guest "kill -9 $SERVICE; $SQL 'DELETE FROM gate'"
    await "grep -q \"upgrade 'rebuild' is done; 0 runs\" /var/log/slurm/slurmctld.log"
    assert_equal "$(guest "$SQL 'SELECT count(*) FROM jobs WHERE cpus = 999'; $MEND")" 0
    assert_nothing_harmed_or_lost
}

@test "a store that is moved away in use stays whole, and a new one is begun" {
    JOB_USER=alice run_job <<<'true'
    before=$JOB
    guest "mv $STORE moved.db"
    JOB_USER=alice submit <<<'true'
    await "on-node n1 jobeff-query --flush; on-node n2 jobeff-query --flush; jobeff-query --json $JOB | grep -q '^      \"complete\": true'"
    assert_equal "$(guest "sqlite3 moved.db 'SELECT max(job_id) FROM jobs WHERE complete; PRAGMA integrity_check'" | xargs)" "$before ok"
}

@test "a message that cannot be stored is set aside, and holds up no other" {
    MEND="$SQL 'DROP TRIGGER poison; DELETE FROM rejected'"
    JOB_USER=alice submit -H <<<'true'
    guest "$SQL \"CREATE TRIGGER poison BEFORE INSERT ON jobs WHEN new.job_id = $JOB BEGIN SELECT raise(ABORT, 'poison'); END\"
        kill -STOP $SERVICE; job-stream start; scancel $JOB; job-stream pass 2; kill -CONT $SERVICE; job-stream stop"
    await "[ \"\$($SQL 'SELECT kind, why FROM rejected')\" = 'Record|poison' ]"
    assert_logged slurmctld "could not be stored \(poison\), and is kept in the table 'rejected'"
    guest "$MEND; job-stream check"
}

@test "a node's spool is missing, full, and has a torn file" {
    MEND="umount /var/spool/nodes/n1; on-node n1 umount /var/spool/jobeff; kill -CONT $SERVICE"
    guest "on-node n1 mount -t tmpfs -o size=1m none /var/spool/jobeff; on-node n2 mount -t tmpfs -o ro none /var/spool
        mkdir -m 700 -p /run/nodes/n1/spool; printf '\\x12\\x7f torn' >/run/nodes/n1/spool/0123456789abcdef.request"
    with_fault "kill -STOP $SERVICE" "await '[ \$(grep -l \"stands in\" /var/log/slurm/n?.log | wc -l) = 2 ]'; kill -CONT $SERVICE"
    assert_logged n1 'the spool /var/spool/jobeff is full, or its disk nearly so; /run/jobeff/spool stands in'
    assert_logged n2 'cannot write to the spool /var/spool/jobeff: .* stands in'
    assert_nothing_harmed_or_lost
    assert_equal "$(guest 'ls /run/nodes/n1/spool; rm /run/nodes/n1/spool/*')" 0123456789abcdef.bad
    reconfigure
}

# bats test_tags=long
@test "the settings are missing, unreadable and wrong" {
    MEND='rm -rf /etc/jobeff.yaml; slurm-service configure'
    guest 'job-stream start && job-stream hold && rm /etc/jobeff.yaml && slurm-service restart controller && job-stream release 2 &&
        mkdir /etc/jobeff.yaml && job-stream pass 2 && rmdir /etc/jobeff.yaml &&
        printf "interval: [\ncollector: ctl\n" >/etc/jobeff.yaml && job-stream pass 2'
    assert_logged slurmctld "records wait in the spool: /etc/jobeff.yaml cannot be read, or has no valid 'collector: HOST'"
    assert_logged n1 '/etc/jobeff.yaml: not a plain file'
    guest "$MEND"
    assert_nothing_harmed_or_lost
}

@test "on a disk that fills up, series are given up, then summaries wait, and a reserve is kept" {
    MEND='slurm-service configure; slurm-service restart controller; umount disk'
    guest 'mkdir disk; mount -t tmpfs -o size=100m none disk'
    with_store_in "$TEST_DIR/disk"
    guest "$(fill disk 30); job-stream start && job-stream pass 2"
    await "jobeff-query \$(cat stream.id.1) | xargs | grep -q 'Not measured: some or all of the series, as a disk'"
    assert_logged slurmctld 'nearly full, so new series are given up; summaries are still stored'
    guest "$(fill disk 12); job-stream pass 3"
    assert_logged slurmctld 'its disk is nearly full, so jobeff writes no more to it'
    [ "$(guest 'df -m --output=avail disk | tail -n 1')" -ge 11 ]
    guest "$(fill disk 0); job-stream pass 2; rm disk/filler; job-stream stop; STORE=disk/jobeff.db job-stream check true; $MEND"
}

@test "sorting many jobs does not eat the reserve" {
    MEND='slurm-service configure; slurm-service restart controller; umount -l disk'
    guest 'mkdir disk; mount -t tmpfs -o size=100m none disk'
    with_store_in "$TEST_DIR/disk"
    await_collector
    guest "sqlite3 -cmd '.timeout 20000' disk/jobeff.db \"INSERT INTO jobs (job_id, uid, state, start_time, end_time)
        SELECT value, value % 2, 'COMPLETED', unixepoch() - 9, unixepoch() FROM generate_series(1, 30000)\""
    assert_matches "$(guest 'jobeff-query --totals user')" '^\(all\) +30000'
    guest "$(fill disk 12)"
    run -3 guest 'jobeff-query --totals user 2>&1'
    assert_matches "$output" 'too full to sort'
    assert_matches "$(guest 'jobeff-query --list 7')" '^7 .*COMPLETED'
    guest "$MEND"
}

# bats test_tags=long
@test "a store on NFS is refused with the reason" {
    MEND="slurm-service configure; slurm-service restart controller; $NFS_MEND"
    mount_nfs
    with_store_in "$TEST_DIR/mounted"
    guest 'job-stream start && job-stream pass 2'
    assert_logged slurmctld "jobeff.db: it is on NFS, and SQLite's locks .* Set 'store:' to a file on one"
    assert_silent guest 'ls served'
    guest "job-stream stop; $MEND"
    assert_nothing_harmed_or_lost
}
