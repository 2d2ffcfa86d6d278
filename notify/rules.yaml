# The rules that jobeff-notify has if jobeff.yaml names none. To change them, copy them there.
notify:
  rules:
    idle_gpu:
      title: An idle GPU
      where: GPUIdle>1h
      say: >-
        A GPU that you hold has done no work for over an hour. Check that the program was built for
        GPUs, and can use as many as you asked for. If the job has hung or you are done with it,
        please end it.
    idle_job:
      title: An idle job
      where: Idle>1h, GPUIdle=-
      say: >-
        For over an hour it has hardly used a CPU, nor read or written. If it has hung or you are
        done with it, please end it.

    unused_cores:
      digest: cores
      where: CPUEff<50%, UnusedCPU>0, Elapsed>10m
      having: UnusedCoreHrs>500
    unused_gpus:
      title: Unused GPUs
      digest: gpus
      where: GPUEff<25%, Elapsed>10m
      having: UnusedGPUHrs>24
    unused_memory:
      digest: memory
      where: State=COMPLETED, MemEff<30%, Elapsed>10m
      having: UnusedGiBHrs>5000
    long_time_limits:
      digest: time
      where: State=COMPLETED, TimeEff<20%, Elapsed>10m
      having: UnusedLimitHrs>200
      say: With a closer limit, Slurm can start a job in a gap.
