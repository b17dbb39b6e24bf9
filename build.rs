//! Compiles the physics headers twice: with the host compiler for the CPU back end, and with nvcc
//! into a fatbin for the CUDA back end.

#[path = "build/declarations.rs"]
mod declarations;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

/// Machine code for Turing to Blackwell. A card runs the code of its own major version.
const ARCHITECTURES: &str = "75,80,86,90,100,120";

/// Where `./setup` puts NVIDIA's wheels.
const WHEEL_NVCC: &str = ".cuda/nvidia/cu13/bin/nvcc";

fn main() {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-env-changed=NVCC");
    println!("cargo::rerun-if-env-changed=NOYES_ARCHITECTURES");
    println!("cargo::rerun-if-env-changed=NOYES_CHECK_INDICES");
    println!("cargo::rerun-if-env-changed=NOYES_LINTING");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    declarations::generate(&out);

    let fatbin = out.join("kernels.fatbin");
    // A linter links nothing, and needs no machine code.
    if env::var_os("NOYES_LINTING").is_some() {
        return fs::write(fatbin, []).expect("OUT_DIR is writable");
    }

    thread::scope(|scope| {
        scope.spawn(|| compile_cpu(&out));
        match find_nvcc() {
            Some(nvcc) => compile_cuda(&nvcc, &out, &fatbin),
            None => {
                println!(
                    "cargo::warning=no nvcc 13 was found, so only the CPU back end is built; \
                     `./run` installs nvcc, or set NVCC to its path"
                );
                fs::write(&fatbin, []).expect("OUT_DIR is writable");
            }
        }
    });
}

fn compile_cpu(include: &Path) {
    let mut host = cc::Build::new();
    // With debug assertions, the CPU back end checks every index into a buffer.
    if env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none()
        && env::var_os("NOYES_CHECK_INDICES").is_none()
    {
        host.define("NDEBUG", None);
    }
    host.cpp(true)
        .std("c++17")
        .opt_level(3)
        .flag("-fno-math-errno")
        .flag("-fno-trapping-math")
        .flag("-Wno-psabi")
        // Joining the members of vectors costs more in stalls than it saves.
        .flag("-fno-tree-slp-vectorize")
        .includes([include, Path::new("kernels")])
        .file("kernels/backend/cpu.cpp")
        .compile("noyes_cpu");
}

fn find_nvcc() -> Option<PathBuf> {
    let is_suitable = |nvcc: &&str| {
        let version = Command::new(nvcc).arg("--version").output();
        version
            .is_ok_and(|version| String::from_utf8_lossy(&version.stdout).contains("release 13."))
    };
    let found = || [WHEEL_NVCC, "nvcc", "/usr/local/cuda/bin/nvcc"].into_iter().find(is_suitable);
    env::var_os("NVCC").or_else(|| found().map(Into::into)).map(PathBuf::from)
}

fn compile_cuda(nvcc: &Path, include: &Path, fatbin: &Path) {
    let mut command = Command::new(nvcc);
    command.args(["-fatbin", "-std=c++17", "-O3", "--threads=0", "-Werror=all-warnings"]);
    command.args(["-ftz=true", "-prec-div=false", "-prec-sqrt=false", "-DNDEBUG", "-Ikernels"]);
    let architectures = env::var("NOYES_ARCHITECTURES").unwrap_or(ARCHITECTURES.into());
    for (index, number) in architectures.split(',').enumerate() {
        command.arg(format!("-gencode=arch=compute_{number},code=sm_{number}"));
        if index == 0 {
            command.arg(format!("-gencode=arch=compute_{number},code=compute_{number}"));
        }
    }
    command.arg("-I").arg(include).arg("-o").arg(fatbin).arg("kernels/backend/cuda.cu");
    let status =
        command.status().unwrap_or_else(|error| panic!("cannot run {}: {error}", nvcc.display()));
    assert!(
        status.success(),
        "{} failed; the kernels need CUDA 13, which `./run` installs",
        nvcc.display()
    );
}
