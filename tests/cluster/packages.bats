#!/usr/bin/env bats
# The ways in which a site installs jobeff. The builds run at native speed, in the guest's root.

load helpers

JOB_USER=root
PLUGINS=/usr/lib/x86_64-linux-gnu/slurm-wlm

setup_file() {
    one_at_a_time
    TEST_DIR=/var/tmp
    guest "tar -cf /var/tmp/installed.tar /usr/bin/jobeff* /usr/{libexec,share}/jobeff /usr/share/bash-completion/*/jobeff* $PLUGINS/*_jobeff.so"
}

teardown_file() {
    as root 'tar -C / -xf /var/tmp/installed.tar; install -d -o slurm -m 700 /var/lib/jobeff'
    reconfigure
}

# build WAY: unpacks what tests/cluster/package makes into the test's folder.
build() {
    "$CLUSTER" package "$1" | guest 'tar --no-overwrite-dir -xmf -'
}

start_without_jobeff() {
    guest "slurm-service stop; slurm-service configure JobCompType=jobcomp/none
        rm -rf /etc/jobeff.yaml /etc/slurm/plugstack.conf /usr/bin/jobeff-* /usr/libexec/jobeff $PLUGINS/*_jobeff.so /var/lib/jobeff"
}

add_three_lines() {
    guest "echo 'optional spank_jobeff.so' >>$1/plugstack.conf; echo 'collector: ctl' >>$2/jobeff.yaml
        sed -i 's,^JobCompType=.*,JobCompType=jobcomp/jobeff,' $1/slurm.conf"
}

@test "the .deb enables nothing, works with three lines, is upgraded under a job, and leaves the store" {
    build deb
    start_without_jobeff
    guest 'dpkg -i jobeff_*.deb && slurm-service start'
    series=$(guest 'sinfo --version' | grep -oE '[0-9]+\.[0-9]+' | head -n 1)
    assert_matches "$(guest 'dpkg -s jobeff')" "^Depends: .*slurm-wlm-basic-plugins \(>= $series~\), slurm-wlm-basic-plugins \(<< $series.999\)"
    assert_equal "$(guest 'stat -c %U:%a /var/lib/jobeff')" slurm:700
    for file in /usr/bin/jobeff-query /usr/libexec/jobeff/jobeff-{collector,unpacker,agent,summary} $PLUGINS/{spank,jobcomp}_jobeff.so; do
        assert_equal "$(guest "readelf -Wlds $file" | grep -oE 'GNU_RELRO|BIND_NOW|stack_chk_fail' | sort -u | xargs)" 'BIND_NOW GNU_RELRO stack_chk_fail'
    done
    submit <<<'true'
    await_slurm_done
    assert_blocks job.out 0

    add_three_lines /etc/slurm /etc
    guest 'slurm-service restart'
    await 'jobeff-query --check >/dev/null'
    submit <<<'work mark started tally cpu spin 1 await upgraded; srun work tally cpu spin 1'
    await '[ -e started ]'
    guest 'dpkg -i later.deb && slurm-service restart && touch upgraded'
    await_job
    assert_job ".state == \"COMPLETED\" and .nodes[0].step_count == 2 and .cpu_seconds >= $(tally)"
    assert_blocks job.out 1

    run -1 guest 'dpkg --purge jobeff 2>&1'
    assert_matches "$output" 'First take JobCompType'
    guest 'slurm-service configure JobCompType=jobcomp/none; slurm-service restart; dpkg --purge jobeff'
    guest 'srun true && [ ! -e /usr/bin/jobeff-query ]'
    assert_equal "$(guest "sqlite3 /var/lib/jobeff/jobeff.db 'SELECT state FROM jobs WHERE job_id = $JOB'")" COMPLETED
}

# bats test_tags=long
@test "the tarball builds, and runs a job, with Slurm and jobeff under other prefixes" {
    build elsewhere
    start_without_jobeff
    guest "cp -a opt/. /opt && install -d -o slurm -m 700 /var/lib/jobeff && chown slurm /opt/jobeff/var/lib/jobeff && cp /etc/slurm/*.conf /opt/slurm/etc
        echo PluginDir=/opt/slurm/lib/slurm >>/opt/slurm/etc/slurm.conf"
    add_three_lines /opt/slurm/etc /opt/jobeff/etc
    there='export SLURM_CONF=/opt/slurm/etc/slurm.conf PATH=/opt/slurm/bin:/opt/jobeff/bin:$PATH'
    guest "$there; slurm-service start"
    JOB=$(as alice "$there; sbatch --parsable -o job.out --wrap 'work spin 1'")
    as alice "$there; await-job $JOB 1"
    assert_blocks job.out 1
    assert_matches "$(as alice "/opt/jobeff/bin/jobeff-query $JOB")" "^Job $JOB .*finished"
    assert_matches "$(guest '/opt/jobeff/bin/jobeff-query --check')" '^ok +/opt/slurm/etc/plugstack.conf loads'
}

# bats test_tags=long
@test "the RPM builds from the tarball, with its files, its scripts and its Slurm" {
    "$CLUSTER" package rpm | tar -C "$BATS_TEST_TMPDIR" -xf -
    facts=$(cat "$BATS_TEST_TMPDIR/facts")
    assert_equal "$(grep -oE '^\(slurm[-a-z]*' "$BATS_TEST_TMPDIR/others" | xargs)" '(slurm-ohpc (slurm-plugins'
    assert_matches "$facts" "^\(slurm >= $(guest 'sinfo --version' | grep -oE '[0-9]+\.[0-9]+' | head -n 1) with slurm < [0-9.]+\.999\)$"
    for file in slurm/spank_jobeff.so slurm/jobcomp_jobeff.so jobeff-{collector,unpacker,agent,summary} bin/jobeff-query man1/jobeff-query.1 /etc/jobeff.yaml; do
        assert_matches "$facts" "$file"
    done
    assert_matches "$facts" 'package-hook removing'
}
