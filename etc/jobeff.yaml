# jobeff's settings. Put the same file on the controller, the nodes and the login hosts.

# The host of slurmctld, as HOST or HOST:PORT. Without it, jobs get summaries but no history.
#collector: head-node

# Or, for hosts of several clusters, one for each.
#collectors:
#  alpha: head-node-a
#  beta: head-node-b

# The rest have these defaults.
#sampling: on
#programs: on
#hints: on
#interval: 10s
#min_interval: 1s
#summary: auto
#store: /var/lib/jobeff/jobeff.db
#series_points: 720
#keep_series: forever
#keep_jobs: forever

# These have none.
#partitions: [debug]
#admins: hpc-staff
#help_url: https://example.org/slurm-help
#also_jobcomp: jobcomp/filetxt
#account_viewers:
#  physics-pis: [physics, astro]

# For jobeff-notify. /usr/share/jobeff/notify/rules.yaml has the usual rules, which those here replace.
#notify:
#  from: HPC support <hpc-help@example.org>
#  domain: example.org
#  staff: hpc-staff@example.org
#  exempt: [ci-runner]
#  rules:
#    idle_gpu:
#      where: GPUIdle>1h
#    unused_cores:
#      digest: cores
#      where: CPUEff<50%, Elapsed>10m
#      having: UnusedCoreHrs>500

# Rules of advice can be tuned or turned off. The manual's page on advice lists them.
#advice:
#  too_many_cores:
#    threshold: 65%
#    min_runtime: 20s
#  long_time_limit: on
