"""Noyes simulates solids dissolving in moving liquid. All values are SI."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _noyes
from ._noyes import BackendError, BadInput, DeviceArray, Error, ExternalError, Fault

__version__ = _noyes.VERSION
__all__ = [
    "BackendError",
    "BadInput",
    "DeviceArray",
    "Error",
    "ExternalError",
    "Fault",
    "Result",
    "RunWarning",
    "Simulation",
    "run",
]

File = str | os.PathLike[str]
Scene = File | Mapping[str, Any]
"""A scene file, a run's `summary.json`, the name of a built-in scene, or a scene's keys."""
Solver = Literal["projection", "sph"]
Table = dict[str, NDArray[Any]]


class RunWarning(UserWarning):
    """A note on a scene, or a doubt about its results."""


def _plain(value: Any) -> Any:
    """What JSON can hold, for a path, a mapping or a NumPy value."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise BadInput(f"a scene cannot hold {value!r}")


def _json(value: Any) -> str:
    return json.dumps(value, default=_plain)


def _overrides(
    scene: Scene, changes: Mapping[str, Any] | None, solver: Solver | None, **more: Any
) -> str:
    values = {**(changes or {}), **({"simulation.solver": solver} if solver else {})}
    return _json({"data" if isinstance(scene, Mapping) else "scene": scene, "set": values, **more})


def _pass_on_notes(running: _noyes.Run) -> None:
    for note in running.take_notes():
        if note.startswith(("note: ", "warning: ")):
            warnings.warn(note.split(": ", 1)[1], RunWarning, stacklevel=3)


class _OnHost(Mapping[str, NDArray[Any]]):
    """Copies a field when it is asked for."""

    def __init__(self, fields: Mapping[str, DeviceArray]) -> None:
        self._fields = fields

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._fields[name].numpy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)


class Simulation:
    """A scene that goes on when it is told to. It writes no files.

    `particles` chooses the spacing that gives about that many. `backend` is `auto`, `cpu`, `cuda`
    or `cuda:N`. `set`, `solver`, `mesh` and `material` are as on the command line.
    """

    def __init__(
        self,
        scene: Scene = "default",
        *,
        particles: float | None = None,
        backend: str = "auto",
        solver: Solver | None = None,
        set: Mapping[str, Any] | None = None,
        mesh: File | None = None,
        material: str | None = None,
    ) -> None:
        overrides = _overrides(
            scene, set, solver, particles=particles, mesh=mesh, material=material
        )
        self._run = _noyes.Run(overrides, backend, None, False, "{}")
        self._exported: tuple[int, dict[str, DeviceArray]] = (-1, {})
        _pass_on_notes(self._run)

    @property
    def time(self) -> float:
        """In simulated seconds. Lab time is this times the scene's speed-up."""
        return self._run.clock()[0]

    @property
    def steps(self) -> int:
        return self._run.clock()[1]

    def advance_to(self, time: float) -> None:
        """Steps until the simulated time is at least this. Ctrl-C stops it between steps."""
        self._run.advance_to(time)
        _pass_on_notes(self._run)

    def step(self, count: int = 1) -> None:
        self._run.step(count)
        _pass_on_notes(self._run)

    @property
    def device_particles(self) -> Mapping[str, DeviceArray]:
        """The same fields as `particles`, where the simulation runs, for `from_dlpack` to read in place.

        They keep these values when the simulation goes on, and after it has gone.
        """
        if self._exported[0] != self.steps:
            self._exported = (self.steps, dict(self._run.export()))
        return self._exported[1]

    @property
    def particles(self) -> Mapping[str, NDArray[Any]]:
        """The liquid's `id`, `position`, `velocity`, `pressure` and `concentration`, as they are now.

        With several substances there is also `concentration_NAME` for each. The particles' order
        changes from step to step, and `id` tells which is which.
        """
        return _OnHost(self.device_particles)

    def move_hand(
        self,
        position: ArrayLike | None = None,
        turn: ArrayLike | None = None,
        *,
        seconds: float = 0.0,
    ) -> None:
        """Has the hand take the held body steadily to a pose, over the next simulated `seconds`.

        `turn` is a quaternion (x, y, z, w) from the body's starting orientation.
        """
        pose = [
            None if part is None else np.asarray(part, float).tolist() for part in (position, turn)
        ]
        self._run.move_hand(pose[0], pose[1], seconds)

    def picture(
        self,
        size: tuple[int, int] = (1280, 720),
        *,
        style: Literal["water", "particles", "slice"] = "water",
        colour: Literal[
            "concentration", "speed", "pressure", "transfer", "residual"
        ] = "concentration",
        cut_away: bool = False,
        legend: tuple[float, float] | None = None,
        annotate: Sequence[Literal["clock", "dissolved", "scale"]] = (),
    ) -> NDArray[np.uint8]:
        """sRGB pixels, of shape (height, width, 3). `size` is the width and the height.

        `legend` has the values at the ends of the colour scale.
        """
        look = {
            "size": size,
            "style": style.title(),
            "colour": colour.title(),
            "cut_away": cut_away,
            "range": legend,
            "annotations": [name.title() for name in annotate],
        }
        return np.ascontiguousarray(self._run.picture(_json(look))[:, :, :3])

    def sample(self) -> dict[str, Any]:
        """Masses, concentrations, `bodies`, `powders`, `walls` and `probes`, as they are now."""
        return dict(json.loads(self._run.sample()))

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` would hold now."""
        return dict(json.loads(self._run.summary()))

    @property
    def state_hash(self) -> str:
        """A fingerprint of all that the next step depends on."""
        return str(self.summary["state_hash"])


@dataclass(frozen=True)
class Result:
    """A finished run. Each table is its CSV file by column, and is empty if the run has none."""

    summary: dict[str, Any]
    folder: Path | None
    series: Table
    bodies: Table
    walls: Table
    probes: Table = field(default_factory=dict)
    substances: Table = field(default_factory=dict)
    powders: Table = field(default_factory=dict)
    hand: Table = field(default_factory=dict)
    lightning: Table = field(default_factory=dict)


def run(
    scene: Scene = "default",
    *,
    particles: float | None = None,
    backend: str = "auto",
    solver: Solver | None = None,
    set: Mapping[str, Any] | None = None,
    mesh: File | None = None,
    material: str | None = None,
    out: File | None = None,
    force: bool = False,
    picture: bool = False,
    frames: float | None = None,
    vtk: float | None = None,
    meshes: float | None = None,
) -> Result:
    """Runs a scene to its end, as `noyes run` does. The first options are those of `Simulation`.

    Its files go to `out`, and are not kept without it. `force` replaces earlier results there.
    `picture` adds `final.png`, and `frames`, `vtk` and `meshes` are rates for each simulated
    second. Ctrl-C leaves a checkpoint in `out`.
    """
    overrides = _overrides(scene, set, solver, particles=particles, mesh=mesh, material=material)
    outputs = _json({"no_picture": not picture, "frames": frames, "vtk": vtk, "meshes": meshes})
    with TemporaryDirectory() as scratch:
        folder = Path(scratch if out is None else out)
        running = _noyes.Run(overrides, backend, folder, force, outputs)
        try:
            running.finish()
            _pass_on_notes(running)
        finally:
            # A traceback would keep it, and its lock on the folder.
            del running
        files = {name: folder / f"{name}.csv" for name in Result.__annotations__}
        tables = {
            name: {heading: np.asarray(cells) for heading, cells in _noyes.read_table(file).items()}
            for name, file in files.items()
            if file.exists() and name not in ("summary", "folder")
        }
        summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
        return Result(summary, None if out is None else folder, **tables)
