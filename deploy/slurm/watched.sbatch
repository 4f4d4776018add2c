#!/bin/bash
# Watches one MPI program on all nodes of a batch job:
#   sbatch watched.sbatch ./ocean input.nml
# Meanwhile, on the login node: typewatch status JOBID, or typewatch top JOBID.
#SBATCH --job-name=watched
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1

# Nodes share their reports through the state directory, by default ~/.local/state/typewatch.
# Where compute nodes cannot write there, name a shared one, in your login shell too:
#export TYPEWATCH_STATE_DIR=/scratch/$USER/typewatch

# Add the flags that your srun always needs, such as --mpi=pmi2.
# The job exits 3 if an alert fired, for any kind of handle on any node.
typewatch run --report "typewatch-$SLURM_JOB_ID.json" --fail-if 'any alerts > 0' -- srun "$@"
