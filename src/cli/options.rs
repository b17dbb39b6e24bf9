//! Commands and their options.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use glam::UVec2;

use super::values::{
    Sizes, assignment, counts, interval, lab_time, picture_size, plane, range, rate,
};
use crate::io::{Annotation, Colour, Outputs, Pass, Picture, Plane, Style};
use crate::run::Overrides;
use crate::scene::units::count;
use crate::scene::{FlowSolver, Temperature};
use crate::study::sweep::Variation;
use crate::validate::Resolution;

const ADAPTER_HELP: &str =
    "Choose the Vulkan adapter that draws, by part of its name or by its number in `noyes doctor`";

const EXAMPLES: &str = "\
Examples:
  noyes                                 watch salt dissolve in a stirred glass
  noyes --scene stir --record me.csv    stir with the mouse, and record the motion
  noyes run --mesh bunny.obj            dissolve a mesh, and write results under out/
  noyes check --scene my.toml           describe a scene, and estimate its cost
  noyes doctor                          report what this machine has and lacks";

const RUN_EXAMPLES: &str = "\
Examples:
  noyes run --mesh bunny.obj --material sugar
  noyes run --scene stir --hand stir --video stir.mp4
  noyes run --scene tablet --vtk 10 --checkpoint-every 2s --out tablet
  noyes run --resume tablet/checkpoint.noyes --set simulation.duration=10min";

const SWEEP_EXAMPLES: &str = "\
Examples:
  noyes sweep --scene tablet --vary obstacle.0.spin.2=50rpm,75rpm,100rpm --out speeds
  noyes sweep --scene my.toml --vary material=salt,sugar --vary particles=100k,1M --out both
  noyes sweep --scene my.toml --converge --out converged";

/// Noyes simulates solids dissolving in moving liquid. With no command, it opens the interactive
/// viewer.
#[derive(Parser)]
#[command(name = "noyes", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: RunArguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Simulate a scene without a window, and write tables, a plot and a picture
    #[command(after_help = RUN_EXAMPLES)]
    Run(RunArguments),
    /// Describe a scene and estimate its memory and run time, without running it
    #[command(after_help = "Example:\n  noyes check --scene my.toml --particles 1M --json")]
    Check(CheckOptions),
    /// Run a scene at every combination of the values that you list
    #[command(after_help = SWEEP_EXAMPLES)]
    Sweep(SweepOptions),
    /// Compare dissolution profiles by the similarity factor f2, or compare benchmarks, in one
    /// table and one plot
    #[command(after_help = "Example:\n  noyes compare lab.csv speeds --at 5min,10min,15min,30min")]
    Compare(CompareOptions),
    /// Measure how fast a scene runs, for several particle counts, solvers or back ends
    #[command(
        after_help = "Example:\n  noyes bench --scene dam-break --particles 10k..10M --solver projection,sph"
    )]
    Bench(BenchOptions),
    /// Compare Noyes with experiments and exact solutions
    #[command(after_help = "Example:\n  noyes validate sloshing sphere")]
    Validate(ValidateOptions),
    /// Print the properties of the built-in materials, as a run would use them
    #[command(after_help = "Example:\n  noyes materials benzoic-acid --temperature 37C")]
    Materials(MaterialsOptions),
    /// Check the GPU, its driver, Vulkan, the display, ffmpeg and haptic devices, and say how to
    /// fix whatever is missing
    Doctor {
        /// Print the report as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the JSON Schema of scene files, with which an editor can complete and check keys
    Schema,
    /// Print a script that completes commands and options in a shell
    #[command(after_help = "Example:\n  source <(noyes completions bash)")]
    Completions {
        /// The shell that the script is for
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct MaterialsOptions {
    /// The material to print [default: all]
    pub name: Option<String>,
    /// Give the properties at this temperature, such as "37 °C", as a scene's `liquid.temperature`
    /// would
    #[arg(long, value_name = "T")]
    pub temperature: Option<Temperature>,
    /// Print the properties as JSON
    #[arg(long)]
    pub json: bool,
}

/// The options that choose a scene and change it.
#[derive(Args, Clone, Default)]
pub struct SceneChoice {
    /// The scene to use: a scene file, the name of a built-in scene, or the summary.json of an
    /// earlier run [default: the built-in scene `default`]
    #[arg(long, value_name = "FILE")]
    pub scene: Option<PathBuf>,
    /// Replace the shape of the scene's first body with this mesh, scaled to about the same size
    #[arg(long, value_name = "FILE")]
    pub mesh: Option<PathBuf>,
    /// Change the material of the first body, and of every other body that is made of the same
    /// material
    #[arg(long, value_name = "NAME")]
    pub material: Option<String>,
    /// Override one key of the scene, as in simulation.duration=2 or body.0.material=sugar. Items
    /// in a list are numbered from 0, and the option may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
}

impl SceneChoice {
    pub fn overrides(&self, solver: Option<&str>, particles: Option<f64>) -> Overrides {
        let Self { scene, mesh, material, mut set } = self.clone();
        set.extend(solver.map(|name| ("simulation.solver".into(), name.to_lowercase())));
        Overrides { scene, data: None, mesh, material, set, particles }
    }
}

#[derive(Args, Clone, Default)]
pub struct SceneOptions {
    #[command(flatten)]
    pub choice: SceneChoice,
    /// Choose the solver that computes the flow [default: the scene's solver]
    #[arg(long, ignore_case = true, value_parser = FlowSolver::ALL.map(FlowSolver::name))]
    pub solver: Option<String>,
    /// Choose whether the simulation runs on the GPU or the CPU
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub backend: BackendChoice,
}

impl SceneOptions {
    pub fn overrides(&self, particles: Option<f64>) -> Overrides {
        self.choice.overrides(self.solver.as_deref(), particles)
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum BackendChoice {
    /// Use an NVIDIA GPU if one works, and otherwise the CPU
    #[default]
    Auto,
    /// Use an NVIDIA GPU, and fail if none works
    Cuda,
    /// Use the CPU
    Cpu,
}

#[derive(Args)]
pub struct OutOptions {
    /// The folder for the results [default: a new folder under out/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Allow earlier results in the output folder to be replaced
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct RunArguments {
    #[command(flatten)]
    pub scene: SceneOptions,
    /// Set the resolution, by choosing the particle spacing that gives about this many particles,
    /// such as 250k or 1M
    #[arg(long, value_name = "N", value_parser = count)]
    pub particles: Option<f64>,
    #[command(flatten)]
    pub out: OutOptions,
    #[command(flatten)]
    pub outputs: OutputOptions,
    #[arg(long, value_name = "NAME", help = ADAPTER_HELP)]
    pub adapter: Option<String>,
    /// Write a video or an animated GIF, which needs ffmpeg. Its frame rate is that of --frames, or
    /// 30 without that option
    #[arg(long, value_name = "FILE")]
    pub video: Option<PathBuf>,
    /// Continue a run from this checkpoint, or from the checkpoint in this folder. The results go
    /// to the checkpoint's folder
    #[arg(long, value_name = "FILE", conflicts_with_all = ["scene", "mesh", "material", "solver", "particles", "out", "hand", "device", "record"])]
    pub resume: Option<PathBuf>,
    /// Print the run's summary as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub hand: HandOptions,
}

/// The options for what a run writes in addition to its tables.
#[derive(Args)]
#[command(next_help_heading = "Pictures and files")]
pub struct OutputOptions {
    #[command(flatten)]
    pub picture: PictureOptions,
    /// Do not write final.png, the picture of the end of the run
    #[arg(long)]
    pub no_picture: bool,
    /// Write this many pictures per second of playback into frames/
    #[arg(long, value_name = "FPS", value_parser = rate)]
    pub frames: Option<f64>,
    /// The simulated seconds that pass in each second of frames or video, so that 0.25 gives slow
    /// motion [default: 1]
    #[arg(long, value_name = "SPEED", value_parser = rate)]
    pub playback: Option<f64>,
    /// Write the surfaces of the bodies and the liquid as PLY files, this many times per simulated
    /// second
    #[arg(long, value_name = "FPS", value_parser = rate)]
    pub meshes: Option<f64>,
    /// Write the particles and the walls as VTK files for ParaView, this many times per simulated
    /// second
    #[arg(long, value_name = "FPS", value_parser = rate)]
    pub vtk: Option<f64>,
    /// Write checkpoint.noyes at this interval of simulated time, such as 0.5s, and at the start
    /// and the end. With or without this option, a run writes it every five minutes of wall time
    #[arg(long, value_name = "TIME", value_parser = interval)]
    pub checkpoint_every: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "The held body")]
pub struct HandOptions {
    /// Choose the device that moves the held body [default: the mouse, in the viewer]
    #[arg(long, value_enum, ignore_case = true)]
    pub device: Option<DeviceChoice>,
    /// Move the held body along the path in this hand file, or along the built-in path `stir`
    #[arg(long, value_name = "FILE", conflicts_with = "device")]
    pub hand: Option<PathBuf>,
    /// Record the motion of your hand in this file, which --hand can replay
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum DeviceChoice {
    /// The mouse, in the viewer
    Mouse,
    /// A 3D Systems Touch or Phantom, through the OpenHaptics library
    Openhaptics,
    /// A Force Dimension device or a Novint Falcon, through Force Dimension's library
    Dhd,
}

#[derive(Args)]
pub struct PictureOptions {
    /// Draw the liquid as realistic water, as coloured particles, or as a coloured cross-section
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub style: Style,
    /// Choose the quantity that colours the liquid in the particle and slice styles. `transfer`
    /// colours the dissolving bodies instead, by their mass-transfer coefficient, and `residual` by
    /// the share of solute left in each of their particles
    #[arg(long, alias = "color", value_enum, ignore_case = true, default_value_t)]
    pub colour: Colour,
    /// The size of the picture in pixels, or of the viewer's window before the display's scaling
    /// [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = picture_size)]
    pub size: Option<UVec2>,
    /// Hide the half of the scene that is nearer the camera
    #[arg(long)]
    pub cut_away: bool,
    /// Draw a cross-section of the liquid on this plane, such as z=20mm
    #[arg(long, value_name = "AXIS=POSITION", value_parser = plane, conflicts_with = "style")]
    pub slice: Option<Plane>,
    /// Set the ends of the colour scale, in the unit that the legend shows, such as 0..50 [default:
    /// chosen to suit the scene]
    #[arg(long, value_name = "LOW..HIGH", value_parser = range, allow_hyphen_values = true)]
    pub range: Option<[f32; 2]>,
    /// Label pictures with any of the lab time (clock), the percent dissolved (dissolved) and a
    /// scale bar (scale)
    #[arg(long, value_enum, ignore_case = true, value_name = "WHAT,...", value_delimiter = ',')]
    pub annotate: Vec<Annotation>,
    /// Show the output of one rendering pass in place of the finished picture
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub pass: Pass,
}

impl OutputOptions {
    pub fn outputs(&self) -> Outputs {
        let Self { no_picture, frames, playback, meshes, vtk, checkpoint_every, .. } = *self;
        let PictureOptions { style, colour, size, cut_away, pass, range, slice, ref annotate } =
            self.picture;
        Outputs {
            picture: Picture {
                style,
                colour,
                size,
                cut_away,
                pass,
                range,
                slice,
                annotations: annotate.clone(),
            },
            no_picture,
            frames,
            playback,
            meshes,
            vtk,
            checkpoint_every,
        }
    }
}

#[derive(Args)]
pub struct CheckOptions {
    #[command(flatten)]
    pub scene: SceneOptions,
    /// Set the resolution, by choosing the particle spacing that gives about this many particles,
    /// such as 250k or 1M
    #[arg(long, value_name = "N", value_parser = count)]
    pub particles: Option<f64>,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct SweepOptions {
    #[command(flatten)]
    pub scene: SceneOptions,
    /// Set the resolution, by choosing the particle spacing that gives about this many particles,
    /// such as 250k or 1M
    #[arg(long, value_name = "N", value_parser = count)]
    pub particles: Option<f64>,
    /// Name a parameter and list its values. The parameter is a key of the scene, or one of
    /// `particles`, `solver` and `material`. Repeat the option to vary several parameters
    #[arg(long, value_name = "KEY=A,B,C", required_unless_present = "converge")]
    pub vary: Vec<Variation>,
    /// Test convergence, by repeating each run at finer spacings and lower speed-ups and reporting
    /// how much the result changes
    #[arg(long)]
    pub converge: bool,
    /// Perform only this run of the sweep, numbered from 0 as in --list, for example as one job of
    /// a Slurm array
    #[arg(long, value_name = "N", conflicts_with = "force")]
    pub only: Option<usize>,
    /// List the runs of the sweep without performing them
    #[arg(long)]
    pub list: bool,
    /// The number of runs to perform at once on each GPU, or on the CPU
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    pub jobs: u8,
    /// The folder for the results. If it holds an unfinished sweep of the same scene and values,
    /// that sweep continues
    #[arg(long, value_name = "DIR", required_unless_present = "list")]
    pub out: Option<PathBuf>,
    /// Replace the earlier results in the output folder, and start every run afresh
    #[arg(long)]
    pub force: bool,
    /// Print the rows of sweep.csv as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub outputs: OutputOptions,
}

#[derive(Args)]
pub struct CompareOptions {
    /// The folders of runs, sweeps or benchmarks, or the CSV files of lab data, to compare. The
    /// first profile is the reference for f2
    #[arg(value_name = "SOURCE", required = true)]
    pub sources: Vec<PathBuf>,
    /// The lab times at which to compare the profiles, such as 5min,10min,15min [default: the
    /// sampling times of the lab data, or eight evenly spaced times if there is none]
    #[arg(long, value_name = "TIME,...", value_parser = lab_time, value_delimiter = ',')]
    pub at: Vec<f64>,
    #[command(flatten)]
    pub out: OutOptions,
    /// Print the comparison as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct BenchOptions {
    #[command(flatten)]
    pub scene: SceneChoice,
    /// The particle counts to measure, as a list such as 30k,100k,1M, or as a range such as
    /// 10k..10M, which rises by a factor of about three at a time [default: the scene's own count]
    #[arg(long, value_name = "N,...", value_parser = counts, value_delimiter = ',')]
    pub particles: Vec<Sizes>,
    /// The flow solvers to measure, separated by commas [default: the scene's solver]
    #[arg(long, ignore_case = true, value_parser = FlowSolver::ALL.map(FlowSolver::name), value_delimiter = ',')]
    pub solver: Vec<String>,
    /// The back ends to measure, separated by commas
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',', default_value = "auto")]
    pub backend: Vec<BackendChoice>,
    /// Also measure the time to draw a frame in each style
    #[arg(long)]
    pub render: bool,
    /// Also measure the timing of the haptic loop, with the first body held while the scene runs in
    /// real time
    #[arg(long)]
    pub haptics: bool,
    /// The size in pixels of the frames that --render draws
    #[arg(long, value_name = "WxH", value_parser = picture_size, default_value = "1920x1080")]
    pub size: UVec2,
    #[arg(long, value_name = "NAME", help = ADAPTER_HELP)]
    pub adapter: Option<String>,
    #[command(flatten)]
    pub out: OutOptions,
    /// Print the measurements as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct ValidateOptions {
    /// The names of the validation cases to run [default: all]
    #[arg(value_name = "CASE")]
    pub cases: Vec<String>,
    /// Run only the quick cases, which take seconds on two CPU cores
    #[arg(long, conflicts_with = "cases")]
    pub quick: bool,
    /// Choose the resolution at which the cases run [default: full on CUDA, coarse on the CPU]
    #[arg(long, value_enum, ignore_case = true)]
    pub resolution: Option<Resolution>,
    /// Run the cases on this flow solver only [default: both solvers, side by side]
    #[arg(long, ignore_case = true, value_parser = FlowSolver::ALL.map(FlowSolver::name))]
    pub solver: Option<String>,
    /// Choose whether the simulation runs on the GPU or the CPU
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub backend: BackendChoice,
    #[command(flatten)]
    pub out: OutOptions,
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
}
