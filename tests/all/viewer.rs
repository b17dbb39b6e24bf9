//! The viewer in a real window, driven by xdotool under Xvfb, and under a headless sway.

use std::fs;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Context;
use assert_cmd::assert::OutputAssertExt;
use glam::{Vec2, Vec3};
use noyes::haptics::{Holder, Mouse, Pose};
use noyes::render::Look;
use noyes::render::interop::Graphics;
use noyes::run::{Holding, Overrides, Setup};
use noyes::sim::Backend;
use noyes::viewer::{Loader, Order, Size, Stage};
use rustix::process::{Signal, geteuid};
use tempfile::tempdir;

use crate::desktop::{Desktop, SCENE};
use crate::devices::{assert_ended_safely, wrenches};
use crate::program::{Running, build_mock, command, json, notes, noyes, numbers, wait_for};
use crate::support::{graphics, on_both_back_ends, require};

on_both_back_ends!(scenes_load_beside_one_that_runs_and_is_drawn);

#[apply(test_case)]
fn a_new_user_grabs_stirs_changes_breaks_mends_resizes_hides_and_quits() {
    let Some(mut desktop) = Desktop::open("--scene mine.toml --size 200x160 --record me.csv")
    else {
        return;
    };
    let folder = desktop.folder.path().to_owned();
    desktop.xdotool("mousemove --window WINDOW 100 90 mousedown 1");
    desktop.title_with("holding lump");
    desktop.xdotool(
        "mousemove_relative 20 0 click 4 keydown shift mousemove_relative 0 10 keyup shift",
    );
    desktop.let_time_pass(0.6);
    desktop.xdotool("mouseup 1 mousemove --window WINDOW 40 120 key l");
    desktop.title_with("lightning");
    desktop.assert_redraws("mousedown 1 mousemove_relative 30 0 mouseup 1");
    desktop.xdotool("key space");
    desktop.title_with("paused");
    let last = |name: &str| numbers(&folder.join("me.csv"), name).pop().unwrap();
    assert!(last("x_m") > 0.02 && last("y_m") > 0.003 && last("qx") > 0.1);

    desktop.xdotool("key r");
    desktop.title_with("| 0.00 s");
    desktop.xdotool("key n");
    desktop.title_with("| 0.01 s");
    desktop.assert_redraws(
        "mousemove --window WINDOW 10 40 mousedown 1 mousemove_relative 30 10 mouseup 1",
    );
    desktop.assert_redraws("click --repeat 3 4");
    desktop.assert_redraws("key F1");
    desktop.xdotool("key F1 key s key F12");
    desktop.title_with("concentration");
    wait_for("the screenshot", || fs::metadata(folder.join("out/screenshots-001/001.png")).ok());

    fs::write(folder.join("mine.toml"), SCENE.replace("spacing", "spaceing")).unwrap();
    desktop.xdotool("key space");
    desktop.let_time_pass(0.5);
    fs::write(folder.join("mine.toml"), SCENE.replace("= 7", "= 9")).unwrap();
    desktop.title_with("speedup 9");

    // In a wider window there is room for the panel.
    desktop.assert_redraws("windowsize WINDOW 640 400");
    wait_for("another speed-up", || {
        desktop.xdotool("mousemove --window WINDOW 515 195 mousedown 1 sleep 1 mouseup 1 sleep 1");
        (!desktop.title_with("speedup").contains("speedup 9 ")).then_some(())
    });
    desktop.xdotool("windowunmap --sync WINDOW windowmap --sync WINDOW windowfocus --sync WINDOW");
    desktop.let_time_pass(0.05);
    assert!(desktop.quit().contains("the nearest is `spacing`"));
    command(&folder, "run --scene mine.toml --hand me.csv --no-picture").success();
}

#[apply(test_case)]
fn a_pause_a_reset_and_closing_the_window_each_leave_a_device_with_no_force() {
    let Some(mut desktop) = Desktop::open("--scene mine.toml --size 64x64 --device dhd") else {
        return;
    };
    let folder = desktop.folder.path().to_owned();
    let feels = |what: &str, is_right: fn(Vec3) -> bool| {
        wait_for(what, || wrenches(&folder).pop().filter(|wrench| is_right(wrench[0])))
    };
    feels("the weight", |force| force.z < -0.3);
    desktop.xdotool("key space");
    feels("a pause", |force| force == Vec3::ZERO);
    desktop.xdotool("key space");
    feels("the weight again", |force| force.z < -0.3);
    let before = wrenches(&folder).len();
    desktop.xdotool("key r");
    wait_for("a reset", || wrenches(&folder)[before..].contains(&[Vec3::ZERO; 2]).then_some(()));
    feels("the weight once more", |force| force.z < -0.3);
    desktop.quit();
    assert_ended_safely(&folder);
}

#[apply(test_case)]
fn escape_closes_what_is_open_before_it_closes_the_window() {
    let Some(mut desktop) = Desktop::open("--scene mine.toml --size 640x400") else { return };
    let click = |place: &str| format!("mousemove --window WINDOW {place} click 1");
    let (scene_list, path_field, speedup_field) =
        (click("500 243"), click("500 267"), click("560 195"));
    for open in [&scene_list, &path_field, "key F1", "key F12"] {
        desktop.xdotool(open);
        desktop.let_frames_pass();
        desktop.xdotool("key Escape");
        desktop.assert_takes_keys();
    }
    // A key can follow a click before there has been a frame.
    desktop.xdotool(&format!("{scene_list} key Escape"));
    desktop.let_frames_pass();
    desktop.assert_takes_keys();

    // Esc discards a typed number, and Enter takes it.
    for (last_key, speedup) in [("Escape", "speedup 7 "), ("Return", "speedup 3 ")] {
        desktop.xdotool(&speedup_field);
        desktop.let_frames_pass();
        desktop.xdotool("key 3");
        desktop.let_frames_pass();
        desktop.xdotool(&format!("key {last_key}"));
        desktop.title_with(speedup);
        desktop.assert_takes_keys();
        assert!(desktop.title_with("speedup").contains(speedup));
    }
    desktop.quit();
}

#[apply(test_case)]
fn at_twice_the_scale_the_window_and_panel_double_and_a_path_can_be_pasted() {
    let Some(mut desktop) = Desktop::open_with("--scene mine.toml --size 640x400", |viewer, _| {
        viewer.env("WINIT_X11_SCALE_FACTOR", "2");
    }) else {
        return;
    };
    assert!(desktop.xdotool("getwindowgeometry WINDOW").contains("1280x800"));
    let panel_edge = 1280 - 2 * 290;
    desktop.wait_for_panel_at([panel_edge + 6, 400], true);
    desktop.wait_for_panel_at([panel_edge - 6, 400], false);
    desktop.xdotool("mousemove --window WINDOW 350 440 mousedown 1");
    desktop.title_with("holding lump");
    desktop.xdotool("mouseup 1");

    let folder = desktop.folder.path();
    fs::write(folder.join("pasted.toml"), SCENE).unwrap();
    fs::write(folder.join("clipboard"), "pasted.toml").unwrap();
    let mut xclip = Command::new("xclip");
    xclip.args(["-quiet", "-selection", "clipboard", "clipboard"]).current_dir(folder);
    let xclip = xclip.env("DISPLAY", &desktop.display).stderr(Stdio::null()).spawn();
    let Some(_xclip) = require("xvfb", xclip.context("xclip is not installed")).map(Running) else {
        return;
    };
    desktop.xdotool("mousemove --window WINDOW 1000 534 click 1");
    desktop.let_frames_pass();
    desktop.xdotool("key ctrl+v key Return");
    desktop.title_with("Noyes: pasted");
    desktop.quit();
}

#[apply(test_case)]
fn the_scene_with_its_camera_the_tables_and_a_video_are_saved() {
    let Some(mut desktop) = Desktop::open("--scene mine.toml --size 640x400") else { return };
    let folder = desktop.folder.path().to_owned();
    let saved = |name: &str| {
        wait_for(name, || Some(folder.join("out").join(name)).filter(|path| path.exists()))
    };
    desktop.xdotool("mousemove --window WINDOW 20 380 click --repeat 3 4 key v");
    desktop.title_with("recording");
    desktop.let_time_pass(0.5);
    desktop.xdotool("key v");
    for button in [475, 530] {
        desktop.let_frames_pass();
        desktop.xdotool(&format!("mousemove --window WINDOW {button} 65 click 1"));
    }
    let (scene, series) = (saved("mine-002/mine.toml"), saved("mine-003/series.csv"));
    // The first Esc closes the message.
    desktop.let_frames_pass();
    desktop.xdotool("key Escape");
    desktop.quit();

    let [times, lab_times] = ["time_s", "dissolution_time_s"].map(|name| numbers(&series, name));
    assert!(times.len() > 50 && times[0] == 0.0 && (lab_times[50] / times[50] - 7.0).abs() < 1e-6);
    assert!(fs::metadata(saved("mine-001/video.mp4")).unwrap().len() > 1000);
    // Three notches of the wheel have brought the camera nearer.
    let setup = Setup::new(&Overrides::scene(scene), &Backend::Cpu).unwrap();
    let distance = -setup.scene().camera.position.unwrap()[1].0;
    assert!(distance < 0.3 && setup.scene().dissolution.speedup == 7.0, "{distance}");
}

#[apply(test_case)]
fn only_a_built_in_scene_whose_size_is_left_open_is_fitted_to_real_time() {
    let is_fitted = |overrides: Overrides| Size::for_opening(&overrides) == Size::RealTime;
    assert!(is_fitted(Overrides::default()) && is_fitted(Overrides::scene("candy")));
    assert!(!is_fitted(Overrides { particles: Some(1e4), ..Overrides::default() }));
    assert!(!is_fitted(Overrides::default().with("simulation.spacing", "3 mm")));
    assert!(
        !is_fitted(Overrides::scene("paper")) && !is_fitted(Overrides::scene("scenes/candy.toml"))
    );
}

/// Puts `tests/mocks/vulkan.cpp` between a command and Vulkan.
fn mock_vulkan(command: &mut Command, folder: &Path) {
    build_mock(folder, "libvulkan.so.1", include_str!("../mocks/vulkan.cpp"));
    let loader = Command::new("g++").arg("-print-file-name=libvulkan.so.1").output().unwrap();
    command.env("REAL_LOADER", String::from_utf8(loader.stdout).unwrap().trim());
    command.env("LD_LIBRARY_PATH", folder);
}

fn wait_for_frames(folder: &Path) {
    let presented = || fs::metadata(folder.join("presented.log")).map_or(0, |log| log.len());
    let before = presented();
    wait_for("frames to be presented", || (presented() > before + 2).then_some(()));
}

#[apply(test_case)]
fn an_adapter_that_cannot_present_is_passed_over_and_a_lost_surface_is_replaced() {
    for fault in ["swapchain", "device", "present"] {
        let Some(mut desktop) =
            Desktop::open_with("--scene mine.toml --size 64x64", |viewer, folder| {
                mock_vulkan(viewer.env("MOCK_FAULT", fault), folder)
            })
        else {
            return;
        };
        let folder = desktop.folder.path();
        wait_for_frames(folder);
        fs::write(folder.join("lose-surface"), "").unwrap();
        wait_for("the loss", || (!folder.join("lose-surface").exists()).then_some(()));
        wait_for_frames(folder);
        let said = desktop.quit();
        assert!(
            said.contains("note: adapter 0 (")
                && said.contains("is passed over, because it cannot present")
                && !said.contains("adapter 1"),
            "{fault}: {said}"
        );
    }
}

#[apply(test_case)]
fn an_adapter_is_chosen_by_number_or_name_and_an_unknown_one_is_refused_with_the_list() {
    let Some(mut desktop) =
        Desktop::open_with("--scene mine.toml --size 64x64 --adapter 1", mock_vulkan)
    else {
        return;
    };
    desktop.quit();
    let folder = desktop.folder.path();
    let mut mocked = noyes(folder);
    mock_vulkan(&mut mocked, folder);
    let run = |arguments: &str, fault: &str| {
        let mut command = noyes(folder);
        command.envs(mocked.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("DISPLAY", &desktop.display).env("MOCK_FAULT", fault);
        command.args(arguments.split(' ')).assert()
    };
    let findings = json(run("doctor --json", ""));
    let vulkan = findings.as_array().unwrap().iter().find(|finding| finding["check"] == "vulkan");
    let second = &vulkan.unwrap()["adapters"][1];
    let name = second["name"].as_str().unwrap();
    let line = format!("1: {name}, {}", second["kind"].as_str().unwrap());
    let report = run("doctor", "").success();
    assert!(String::from_utf8_lossy(&report.get_output().stdout).contains(&line));

    let brief = "--scene mine.toml --set simulation.duration=0.01 --size 16x16 --adapter";
    for command in ["", "run ", "bench --render "] {
        for unknown in ["2", "voodoo"] {
            let said = notes(run(&format!("{command}{brief} {unknown}"), "").code(2));
            assert!(said.contains("no such adapter") && said.contains(&line), "{said}");
        }
    }
    assert!(!folder.join("out").exists());
    let part = name.split(' ').next().unwrap()[1..].to_uppercase();
    let said = notes(run(&format!("run {brief} {part}"), "").success());
    assert!(said.contains(&format!("picture: {name}")), "{said}");

    // No other adapter takes the place of the one that was asked for.
    let said = notes(run(&format!("{brief} 1"), "swapchain").success());
    assert!(said.contains("note: adapter 1 (") && said.contains("`noyes run`"), "{said}");
}

#[apply(test_case)]
fn on_wayland_a_hidden_window_comes_back_and_ends_at_ctrl_c() {
    let Some(_) = graphics() else { return };
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("mine.toml"), SCENE).unwrap();
    fs::write(at("sway.conf"), "xwayland disable\noutput * resolution 200x160\n").unwrap();
    let mut sway = Command::new("sway");
    sway.arg("--unsupported-gpu").arg("--config").arg(at("sway.conf")).stderr(Stdio::null());
    sway.env("XDG_RUNTIME_DIR", folder.path()).env("SWAYSOCK", at("sway.sock"));
    sway.env("WLR_BACKENDS", "headless").env("WLR_RENDERER", "pixman");
    if geteuid().is_root() {
        // sway refuses to run as root.
        const NOBODY: u32 = 65534;
        chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        sway.uid(NOBODY).gid(NOBODY);
    }
    let Some(_sway) = require("sway", sway.spawn().context("sway is not installed")).map(Running)
    else {
        return;
    };
    let tell_sway = |message: &str| {
        let mut swaymsg = Command::new("swaymsg");
        let reply = swaymsg.arg("--socket").arg(at("sway.sock")).args(message.split(' ')).output();
        String::from_utf8(reply.unwrap().stdout).unwrap()
    };
    let title = || {
        let tree = tell_sway("--type get_tree");
        tree.lines().find(|line| line.contains("speedup 7")).map(str::to_owned)
    };
    let wait_for_drawing = || {
        let before = wait_for("the window", title);
        wait_for("a new title", || title().filter(|title| *title != before));
    };
    let hide = || {
        assert!(tell_sway("workspace 2").contains("true"));
        wait_for("the drawing to stop", || {
            let before = title();
            std::thread::sleep(Duration::from_secs(1));
            (title() == before).then_some(())
        });
    };

    wait_for("sway", || tell_sway("--type get_outputs").contains("HEADLESS").then_some(()));
    let mut viewer = noyes(folder.path());
    viewer.args(["--scene", "mine.toml"]).env("WAYLAND_DISPLAY", at("wayland-1"));
    let viewer = Running::start(viewer.env("XDG_RUNTIME_DIR", folder.path()));
    wait_for_drawing();
    hide();
    tell_sway("workspace 1");
    wait_for_drawing();
    hide();
    viewer.signal(Signal::INT);
    let (status, said) = viewer.end();
    assert_eq!(status, Some(0), "{said}");
}

/// All of the viewer's threads but with no window, so that it can run on a GPU with no display.
fn scenes_load_beside_one_that_runs_and_is_drawn(backend: &Backend) {
    let Some(graphics) = require("vulkan", Graphics::headless(backend, None)) else { return };
    let holding = Holding { holder: Holder::Mouse, ..Holding::default() };
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("mine.toml"), SCENE).unwrap();
    let overrides = Overrides::scene(folder.path().join("mine.toml"));
    let setup = Setup::new(&overrides, backend).unwrap();
    let scene = setup.build(backend).unwrap();
    let mut loader = Loader::new(backend.clone(), overrides, setup, scene);
    let mut loaded = wait_for("the first scene", || loader.poll()).unwrap();
    for next in ["stir", "paper"] {
        let mut stage = Stage::new(loaded, &graphics, holding.clone()).unwrap();
        let ((mouse, mut drag), size) = (Mouse::new(), Vec2::splat(24.0));
        [Order::Run(true), Order::Grab(0, mouse.into())]
            .into_iter()
            .for_each(|order| stage.engine.order(order));
        drag.add(Pose { position: Vec3::X * 0.02, ..Pose::default() });
        loader.load(
            Overrides { scene: Some(next.into()), particles: Some(1500.0), ..Overrides::default() },
            Size::AsGiven,
        );
        let mut ready = None;
        loaded = wait_for("the body to follow, and the next scene", || {
            stage.receive(Duration::ZERO, &mut stage.home(size)).unwrap();
            stage.draw(&Look::new(stage.home(size)), size).unwrap();
            ready = ready.take().or_else(|| loader.poll());
            let report = stage.shown.as_ref()?;
            let middle = report.frame.blockers.iter().map(|blocker| blocker.0.x).sum::<f32>()
                / report.frame.blockers.len() as f32;
            ready.take_if(|_| {
                middle > 0.015 && report.felt.is_some_and(|tick| tick.wrench.force.z < 0.0)
            })
        })
        .unwrap();
        assert_eq!(loaded.name, next);
    }
}
