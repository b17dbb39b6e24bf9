#!/usr/bin/env bash
# How long does my tablet take at 50, 75 and 100 rpm, and is that converged?
# Arguments go to each sweep. docs/examples.md walks through it.
set -euo pipefail
scene=$(dirname "$0")/tablet.toml

noyes check --scene "$scene" "$@"
noyes sweep --scene "$scene" --vary obstacle.0.spin.2=50rpm,75rpm,100rpm --no-picture --out speeds "$@"
noyes compare speeds --out similarity --force
noyes sweep --scene "$scene" --converge --no-picture --out converged "$@"
