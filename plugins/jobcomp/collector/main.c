// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/jobcomp/collector/collector.h"

int main(void)
{
    supervisor_begin("slurmctld starts this: set JobCompType=jobcomp/jobeff");
    supervisor_run(service_run, NULL);
    service_hand_over();
    return 0;
}
