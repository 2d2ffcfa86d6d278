"""Prints a table of the benchmarks' results. Run it through ./run."""

import os
import sys
import time

import accounting
import collector
import node
import store
import year
from common import shell

PARTS = {
    "sampler": node.sampler,
    "hooks": node.hooks,
    "mpi": node.mpi,
    "accounting": accounting.run,
    "queries": store.queries,
    "year": year.run,
    "collector": collector.run,
    "sizes": store.sizes,
    "extremes": store.extremes,
    "large": store.large,
    "upgrade": store.upgrade,
}

chosen = sys.argv[1:] or list(PARTS)
if not set(chosen) <= set(PARTS):
    sys.exit("the parts are: " + " ".join(PARTS))
has_kvm = os.path.exists("/dev/kvm") and shell("grep -cwE 'vmx|svm' /proc/cpuinfo || true").strip() != "0"
model = shell("sed -n 's/^model name.*: //p' /proc/cpuinfo").splitlines()[0]
print(f"{time.strftime('%F')}: {os.cpu_count()} CPUs, {model}, {'with' if has_kvm else 'without'} KVM\n")
print("| What | jobeff | Baseline | Result | Target |\n|---|--:|--:|--:|---|")
for part in chosen:
    PARTS[part]()
