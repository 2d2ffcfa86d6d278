#!/usr/bin/env bats
# Jobs whose series jobeff-query puts aside in a file while the collector's answer comes in.

load helpers

setup_file() {
    one_at_a_time
}

teardown_file() {
    reconfigure
}

@test "large jobs come through the collector as they do from a file, with room for temporary files or none" {
    as root "mkdir store full && fill store/db 2 40 1 0 1835520 1 && cp store/db copy && chown -R slurm store &&
        echo \"store: \$PWD/store/db\" >>/etc/jobeff.yaml && slurm-service restart controller && await 'jobeff-query 5000001'" >/dev/null
    words='--csv --series -N node00039,node00079 -a -S now-1days'
    as root "jobeff-query --db copy $words >expected && [ \$(wc -l <expected) -gt 1400 ]"
    as root "jobeff-query $words | cmp - expected"
    as root "mount -t tmpfs -o size=64k none full && TMPDIR=full jobeff-query $words >seen; umount full && cmp seen expected"
}
