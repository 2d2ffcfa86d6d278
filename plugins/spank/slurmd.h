// SPDX-License-Identifier: GPL-2.0-or-later
// What the plugin does outside any job's cgroup: in slurmd, and in the epilog that slurmd starts.
// Both take the arguments of the plugstack.conf line.
#pragma once

#include <slurm/spank.h>

void slurmd_start_agent(int argc, char **argv);

// Hands the job's files to the agent, and does not wait for it. Only this tells a node where no
// step ran from one that was not heard from.
void slurmd_close_job(spank_t spank, int argc, char **argv);

// With PrologFlags=RunInJob, Slurm calls no epilog hook. The extern step, which ends last, then
// does its work.
void slurmd_close_job_from_within(spank_t spank);
