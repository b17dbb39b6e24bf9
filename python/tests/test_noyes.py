"""`NOYES_BINARY` names the program, for the tests that compare with it."""

import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import noyes
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
BINARY = os.environ.get("NOYES_BINARY", str(ROOT / "target/release/noyes"))
SMALL = {"particles": 3000, "backend": "cpu"}
TANK = {
    "simulation": {"spacing": "4 mm", "duration": 0.2},
    "container": {"shape": {"box": {"size": [0.06, 0.06, 0.06]}}, "position": [5, 0, 0.03]},
    "fill": [{"volume": "120 mL", "concentration": {"sugar": 10, "salt": "5 g/L"}}],
    "body": [
        {
            "name": "=1",
            "material": "salt",
            "shape": {"sphere": {"radius": np.float32(0.008)}},
            "position": np.array([5, 0, 0.02]),
            "motion": "held",
        }
    ],
}


@pytest.mark.parametrize("scene", ["default", "stir"])
def test_a_run_has_the_commands_hash(scene, tmp_path):
    command = [BINARY, "run", "--scene", scene, "--particles", "3000", "--backend", "cpu", "--json"]
    command += ["--set", "simulation.duration=0.2", "--no-picture", "--out", tmp_path / "command"]
    expected = json.loads(subprocess.check_output(command))["state_hash"]
    result = noyes.run(scene, set={"simulation.duration": "200 ms"}, out=tmp_path / "ours", **SMALL)
    assert result.summary["state_hash"] == expected
    assert (result.folder / "series.csv").read_bytes() == (
        tmp_path / "command/series.csv"
    ).read_bytes()

    simulation = noyes.Simulation(scene, set={"simulation.duration": 0.2}, **SMALL)
    simulation.step(3)
    assert simulation.steps == 3 and len(simulation.particles["id"]) > 0
    simulation.advance_to(0.2)
    assert simulation.state_hash == expected
    assert noyes.run(result.summary["scene"], backend="cpu").summary["state_hash"] == expected


def test_tables_are_arrays_by_column():
    result = noyes.run(
        TANK, backend="cpu", set={"body.0.spin": [0, 0, 1.5], "dissolution": {"speedup": 9}}
    )
    assert result.folder is None and result.probes == {}
    assert result.series["dissolution_time_s"][-1] == pytest.approx(1.8)
    assert np.all(np.diff(result.series["dissolved_percent"]) > 0)
    assert set(result.bodies["body"]) == {"=1"}
    assert set(result.substances["substance"]) == {"salt", "sugar"}


def test_particles_are_in_si_and_in_the_scenes_coordinates():
    simulation = noyes.Simulation(TANK, backend="cpu")
    simulation.advance_to(0.1)
    particles = simulation.particles
    count = simulation.sample()["liquid_particles"]
    assert particles["position"].shape == particles["velocity"].shape == (count, 3)
    assert len(np.unique(particles["id"])) == count
    assert particles["position"][:, 0].mean() == pytest.approx(5, abs=1e-3)
    assert particles["concentration_sugar"] == pytest.approx(10, rel=1e-3)
    total = particles["concentration_sugar"] + particles["concentration_salt"]
    assert particles["concentration"] == pytest.approx(total)
    slope = np.polyfit(particles["position"][:, 2], particles["pressure"], 1)[0]
    assert slope == pytest.approx(-1005 * 9.81, rel=0.03)


def test_a_view_is_no_copy_and_outlasts_its_simulation():
    simulation = noyes.Simulation(TANK, backend="cpu")
    field, expected = simulation.device_particles["position"], simulation.particles["position"]
    view = np.from_dlpack(field)
    assert view.ctypes.data == field.address
    simulation.advance_to(0.05)
    del simulation, field
    gc.collect()
    noyes.Simulation(TANK, backend="cpu").advance_to(0.02)
    assert np.array_equal(view, expected)


def test_a_held_body_follows_the_hand():
    simulation = noyes.Simulation(TANK, backend="cpu")
    simulation.move_hand([5.015, 0, 0.02], [0, 0, 0.6, 0.8], seconds=0.2)
    simulation.advance_to(0.1)
    assert simulation.sample()["bodies"][0]["centre"][0] == pytest.approx(5.0075, abs=0.002)
    simulation.advance_to(0.4)
    body = simulation.sample()["bodies"][0]
    assert body["centre"] == pytest.approx([5.015, 0, 0.02], abs=0.001)
    assert body["orientation"] == pytest.approx([0, 0, 0.6, 0.8], abs=0.02)


def test_a_picture_is_an_array_that_shows_the_body():
    simulation = noyes.Simulation(TANK, backend="cpu", set={"materials.salt.colour": "#00ff00"})
    pixels = simulation.picture((96, 64), cut_away=True).astype(int)
    assert pixels.shape == (64, 96, 3)
    assert np.any(pixels[:, :, 1] > pixels[:, :, 0] + pixels[:, :, 2] + 30)


def test_errors_have_types_and_causes(tmp_path):
    for options, cause in [
        ({"scene": "tabelt"}, "tablet"),
        ({"set": {"liquid.temperature": 37}}, "37 °C"),
        ({"set": {"body.0.material": object()}}, "cannot hold"),
        ({"backend": "metal"}, "cuda"),
        ({"particles": -1}, "particles"),
        ({"scene": {"simulation": {}}}, "spacing"),
    ]:
        with pytest.raises(noyes.BadInput, match=cause):
            noyes.Simulation(**options)
    with pytest.raises(noyes.BackendError):
        noyes.Simulation(backend="cuda:99")
    with pytest.raises(noyes.BadInput, match="held"):
        noyes.Simulation(**SMALL).move_hand([0, 0, 0.05])
    rammed = {"body.0.motion": "driven", "body.0.velocity": [0, 0, -0.5]}
    with pytest.raises(noyes.Fault, match="went into the wall"):
        noyes.run(TANK, backend="cpu", set=rammed, out=tmp_path)
    with pytest.raises(noyes.BadInput, match="earlier results"):
        noyes.run(TANK, backend="cpu", out=tmp_path)


def test_other_threads_go_on_and_ctrl_c_stops_it():
    # A shell's background job starts with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    simulation = noyes.Simulation(**SMALL)

    def interrupt():
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        simulation.advance_to(1e6)
    stopped = simulation.time
    simulation.step()
    assert 0 < stopped < simulation.time


def test_the_example_of_three_speeds_runs(tmp_path):
    environment = {**os.environ, "PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}"}
    small = ["--set", "simulation.spacing=9mm", "--set", "simulation.duration=1"]
    script = ROOT / "examples/three-speeds.sh"
    subprocess.run([script, *small], check=True, cwd=tmp_path, env=environment)
    assert (tmp_path / "speeds/sweep.csv").read_text().count("finished") == 3
    assert "spacing × 0.64" in (tmp_path / "converged/sweep.csv").read_text()


def test_the_example_of_a_fit_finds_the_diffusivity(tmp_path):
    script = ROOT / "examples/fit_diffusivity.py"
    output = subprocess.check_output([sys.executable, script, "--rough"], cwd=tmp_path)
    assert float(output.split()[2]) == pytest.approx(6e-10, rel=0.25)
    assert (tmp_path / "fit.svg").stat().st_size > 0
