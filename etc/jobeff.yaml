# jobeff's settings. Put the same file on the controller, the nodes and the login hosts.

# The host of slurmctld, as HOST or HOST:PORT. Without it, jobs get summaries but no history.
#collector: head-node

# The rest have these defaults.
#interval: 10s
#min_interval: 1s
#summary: auto
#store: /var/lib/jobeff/jobeff.db
#series_points: 720
#keep_series: forever
#keep_jobs: forever

# These have none.
#admins: hpc-staff
#help_url: https://example.org/slurm-help
