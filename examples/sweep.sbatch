#!/usr/bin/env bash
# One job for each member of a sweep, which `noyes sweep --list` numbers. Submit it from this folder.
# Submitting it again goes on from any checkpoints, and repeats no finished run.
#SBATCH --array=0-2
#SBATCH --gpus=1
#SBATCH --mem=8G
#SBATCH --time=1:00:00
exec noyes sweep --scene tablet.toml --vary obstacle.0.spin.2=50rpm,75rpm,100rpm \
    --no-picture --out speeds --only "$SLURM_ARRAY_TASK_ID" "$@"
