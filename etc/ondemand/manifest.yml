name: Job Efficiency
description: What your recent and running jobs really used, and what to ask for next time.
category: Jobs
icon: fas://tachometer-alt
new_window: true
