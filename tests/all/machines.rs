//! Machines that lack something: no panic, the cause and its fix, and the tables still written.

use assert_cmd::assert::OutputAssertExt;
use tempfile::tempdir;

use crate::program::{build_mock, command, json, notes, noyes, noyes_under};
use crate::support::graphics;

const BRIEF: [&str; 6] =
    ["--particles", "600", "--set", "simulation.duration=0.02", "--size", "16x16"];

#[apply(test_case)]
fn an_old_driver_and_a_stale_display_are_named_and_the_run_goes_on() {
    let folder = tempdir().unwrap();
    build_mock(
        folder.path(),
        "libcuda.so",
        "extern \"C\" int cuDriverGetVersion(int* version) { return *version = 12020, 0; }",
    );
    let old = |arguments: &[&str]| {
        let mut command = noyes(folder.path());
        command
            .args(arguments)
            .env("LD_LIBRARY_PATH", folder.path())
            .env("VK_DRIVER_FILES", "none.json");
        command.env("WAYLAND_DISPLAY", folder.path().join("gone")).assert()
    };
    let said = notes(old(&BRIEF).success());
    assert!(
        ["CUDA 12.2", "driver 580", "DISPLAY", "libvulkan1"]
            .iter()
            .all(|words| said.contains(words)),
        "{said}"
    );
    assert!(folder.path().join("out/default-001/series.csv").exists());
    assert!(notes(old(&["run", "--backend", "cuda"]).code(1)).contains("driver 580"));

    let findings = json(old(&["doctor", "--json"]));
    for (check, fix) in [
        ("driver", "580"),
        ("vulkan", "libvulkan1"),
        ("interop", "CUDA"),
        ("display", "DISPLAY"),
        ("dhd", "SDK"),
        ("openhaptics", "libHD.so"),
    ] {
        let finding =
            findings.as_array().unwrap().iter().find(|finding| finding["check"] == check).unwrap();
        assert!(
            finding["ok"] == false && finding["detail"].as_str().unwrap().contains(fix),
            "{finding}"
        );
    }
}

#[apply(test_case)]
fn what_will_not_fit_under_a_memory_cap_is_refused_with_what_would() {
    let folder = tempdir().unwrap();
    let capped = |arguments: &str| {
        notes(
            noyes_under("-v 2097152", folder.path())
                .args(arguments.split(' '))
                .env("RAYON_NUM_THREADS", "2")
                .assert()
                .code(2),
        )
    };
    for size in ["--set simulation.spacing=0.001mm", "--particles 12M"] {
        let said = capped(&format!("run --backend cpu {size}"));
        assert!(said.contains("bytes") && said.contains("would fit"), "{said}");
    }
    if graphics().is_some_and(|graphics| graphics.is_software()) {
        assert!(capped("run --backend cpu --particles 600 --size 8192x8192").contains("would fit"));
    }
    assert!(!folder.path().join("out").exists());
}

#[apply(test_case)]
fn help_has_examples_and_shells_get_completions() {
    let folder = tempdir().unwrap();
    for (arguments, words) in [
        ("--help", "Examples:"),
        ("run --help", "noyes run --resume"),
        ("completions bash", "--checkpoint-every"),
        ("completions fish", "doctor"),
    ] {
        assert!(
            String::from_utf8_lossy(
                &command(folder.path(), arguments).success().get_output().stdout
            )
            .contains(words),
            "{arguments}"
        );
    }
    assert_eq!(json(command(folder.path(), "schema"))["title"], "Scene");
}

/// In a mount namespace of its own, the program is shown a control group like the one that Slurm makes.
#[apply(test_case)]
fn what_will_not_fit_in_the_processs_own_control_group_is_refused() {
    let folder = tempdir().unwrap();
    let (root, job) = (folder.path().join("cgroup"), folder.path().join("cgroup/job"));
    std::fs::create_dir_all(&job).unwrap();
    for (path, text) in [
        (root.join("cgroup.controllers"), "memory\n".into()),
        (job.join("memory.max"), "300000000\n".into()),
        (job.join("memory.current"), "0\n".into()),
        (job.join("memory.stat"), "anon 0\n".into()),
        (folder.path().join("own"), "0::/job\n".into()),
        (
            folder.path().join("mounts"),
            format!("1 0 0:1 / {} rw - cgroup2 cgroup2 rw\n", root.display()),
        ),
    ] {
        std::fs::write::<_, String>(path, text).unwrap();
    }
    let in_job = |command: &str| {
        let script = format!(
            "mount --bind own /proc/$$/cgroup && mount --bind mounts /proc/$$/mountinfo && exec {command}"
        );
        let mut unshare = std::process::Command::new("unshare");
        unshare.current_dir(&folder).args(["--map-root-user", "--mount", "sh", "-c", &script]);
        unshare.arg(noyes(folder.path()).get_program()).output()
    };
    let works = in_job("true").is_ok_and(|output| output.status.success());
    let Some(()) = crate::support::require(
        "unshare",
        works.then_some(()).ok_or(anyhow::anyhow!("no namespace")),
    ) else {
        return;
    };
    let said = notes(in_job("\"$0\" check --backend cpu --particles 2M").unwrap().assert().code(2));
    assert!(said.contains("286.10 MiB are free") && said.contains("would fit"), "{said}");
}
