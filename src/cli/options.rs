//! Commands and their options.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use glam::UVec2;

use crate::io::{Annotation, Colour, MAX_PICTURE_SIDE, Outputs, Pass, Picture, Plane, Style};
use crate::run::Overrides;
use crate::scene::units::{Length, Time, count};
use crate::scene::{FlowSolver, Temperature};
use crate::study::sweep::Variation;
use crate::validate::Resolution;

const ADAPTER_HELP: &str =
    "The Vulkan adapter that draws: a part of its name, or its number in `noyes doctor`";

const EXAMPLES: &str = "\
Examples:
  noyes                                 watch salt dissolve in a stirred glass
  noyes --scene stir --record me.csv    stir with the mouse, and record it
  noyes run --mesh bunny.obj            tables, a curve and a picture, under out/
  noyes check --scene my.toml           what a scene holds and will cost
  noyes doctor                          what this machine has and lacks";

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

/// Simulates solids dissolving in moving liquid. With no command, opens the viewer.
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
    /// Simulate without a window, and write tables, a curve and a picture
    #[command(after_help = RUN_EXAMPLES)]
    Run(RunArguments),
    /// Report what a scene holds and will cost, without running it
    #[command(after_help = "Example:\n  noyes check --scene my.toml --particles 1M --json")]
    Check(CheckOptions),
    /// Run a scene at every combination of some values
    #[command(after_help = SWEEP_EXAMPLES)]
    Sweep(SweepOptions),
    /// Overlay runs, lab data or benches in one table and plot, with f2
    #[command(after_help = "Example:\n  noyes compare lab.csv speeds --at 5min,10min,15min,30min")]
    Compare(CompareOptions),
    /// Measure speed over particle counts, solvers and back ends
    #[command(
        after_help = "Example:\n  noyes bench --scene dam-break --particles 10k..10M --solver projection,sph"
    )]
    Bench(BenchOptions),
    /// Compare with experiments and exact answers
    #[command(after_help = "Example:\n  noyes validate sloshing sphere")]
    Validate(ValidateOptions),
    /// Print the built-in materials, with the values that a run would use
    #[command(after_help = "Example:\n  noyes materials benzoic-acid --temperature 37C")]
    Materials(MaterialsOptions),
    /// Check the GPU, driver, Vulkan, interop and haptic devices, and say how to mend what is missing
    Doctor {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the JSON Schema of scene files, for editors
    Schema,
    /// Print a shell's completions
    #[command(after_help = "Example:\n  source <(noyes completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct MaterialsOptions {
    /// One material, in place of all
    pub name: Option<String>,
    /// As a scene's `liquid.temperature`, such as "37 °C"
    #[arg(long, value_name = "T")]
    pub temperature: Option<Temperature>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// A scene and the changes to it.
#[derive(Args, Clone, Default)]
pub struct SceneChoice {
    /// A scene file, a run's summary.json, or the name of a built-in scene
    #[arg(long, value_name = "FILE")]
    pub scene: Option<PathBuf>,
    /// Put this mesh, scaled to fit, in place of the scene's first body
    #[arg(long, value_name = "FILE")]
    pub mesh: Option<PathBuf>,
    /// Make the scene's bodies of this substance
    #[arg(long, value_name = "NAME")]
    pub material: Option<String>,
    /// Override a key of the scene, as in simulation.duration=2 or body.0.material=sugar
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
    /// How the liquid's flow is worked out [default: the scene's]
    #[arg(long, ignore_case = true, value_parser = FlowSolver::ALL.map(FlowSolver::name))]
    pub solver: Option<String>,
    /// Where the simulation runs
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
    /// CUDA if it works, else the CPU
    #[default]
    Auto,
    Cuda,
    Cpu,
}

#[derive(Args)]
pub struct OutOptions {
    /// Where results go [default: a new folder under out/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Replace earlier results in that folder
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct RunArguments {
    #[command(flatten)]
    pub scene: SceneOptions,
    /// Choose the spacing that gives about this many particles, such as 250k
    #[arg(long, value_name = "N", value_parser = count)]
    pub particles: Option<f64>,
    #[command(flatten)]
    pub out: OutOptions,
    #[command(flatten)]
    pub outputs: OutputOptions,
    #[arg(long, value_name = "NAME", help = ADAPTER_HELP)]
    pub adapter: Option<String>,
    /// Write a video through ffmpeg, at the rate of --frames or at 30
    #[arg(long, value_name = "FILE")]
    pub video: Option<PathBuf>,
    /// Go on from a checkpoint, in its folder
    #[arg(long, value_name = "FILE", conflicts_with_all = ["scene", "mesh", "material", "solver", "particles", "out", "hand", "device", "record"])]
    pub resume: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub hand: HandOptions,
}

/// What a run writes beside its tables.
#[derive(Args)]
#[command(next_help_heading = "Pictures and files")]
pub struct OutputOptions {
    #[command(flatten)]
    pub picture: PictureOptions,
    /// Write no final.png
    #[arg(long)]
    pub no_picture: bool,
    /// Write this many pictures for each second of playback into frames/
    #[arg(long, value_name = "FPS", value_parser = rate)]
    pub frames: Option<f64>,
    /// The simulated seconds in each second of frames or video: 0.25 is slow motion [default: 1]
    #[arg(long, value_name = "SPEED", value_parser = rate)]
    pub playback: Option<f64>,
    /// Write the surfaces of the bodies and the liquid as PLY this many times in each simulated second
    #[arg(long, value_name = "FPS", value_parser = rate)]
    pub meshes: Option<f64>,
    /// Write particles and walls for ParaView this many times in each simulated second
    #[arg(long, value_name = "FPS", value_parser = rate)]
    pub vtk: Option<f64>,
    /// Write checkpoint.noyes this often in simulated time, such as 0.5s, and at the end. One is
    /// written every five minutes by the wall clock in any case
    #[arg(long, value_name = "TIME", value_parser = interval)]
    pub checkpoint_every: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "The held body")]
pub struct HandOptions {
    /// What holds it [default: the mouse in the viewer]
    #[arg(long, value_enum, ignore_case = true)]
    pub device: Option<DeviceChoice>,
    /// Replay a hand file, or the built-in `stir`
    #[arg(long, value_name = "FILE", conflicts_with = "device")]
    pub hand: Option<PathBuf>,
    /// Write the hand's motion as a hand file
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum DeviceChoice {
    Mouse,
    /// 3D Systems' Touch and Phantom
    Openhaptics,
    /// Force Dimension's devices and the Novint Falcon
    Dhd,
}

#[derive(Args)]
pub struct PictureOptions {
    /// How the liquid is drawn
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub style: Style,
    /// What colours the liquid in the particle and slice styles; `transfer` (k) and `residual` colour the bodies
    #[arg(long, alias = "color", value_enum, ignore_case = true, default_value_t)]
    pub colour: Colour,
    /// The picture's size in pixels, or the window's before the display's scaling [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = picture_size)]
    pub size: Option<UVec2>,
    /// Leave out the half of the scene that is nearer the camera
    #[arg(long)]
    pub cut_away: bool,
    /// Draw a slice through the liquid on this plane, such as z=20mm
    #[arg(long, value_name = "AXIS=POSITION", value_parser = plane, conflicts_with = "style")]
    pub slice: Option<Plane>,
    /// The ends of the legend in its own unit, such as 0..50 [default: from the scene]
    #[arg(long, value_name = "LOW..HIGH", value_parser = range, allow_hyphen_values = true)]
    pub range: Option<[f32; 2]>,
    /// Write the lab time, the percent dissolved or a scale bar on pictures
    #[arg(long, value_enum, ignore_case = true, value_name = "WHAT,...", value_delimiter = ',')]
    pub annotate: Vec<Annotation>,
    /// Show a step on the way to the picture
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
    /// Choose the spacing that gives about this many particles, such as 250k
    #[arg(long, value_name = "N", value_parser = count)]
    pub particles: Option<f64>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct SweepOptions {
    #[command(flatten)]
    pub scene: SceneOptions,
    /// Choose the spacing that gives about this many particles, such as 250k
    #[arg(long, value_name = "N", value_parser = count)]
    pub particles: Option<f64>,
    /// A key of the scene, or `particles`, `solver` or `material`, and its values
    #[arg(long, value_name = "KEY=A,B,C", required_unless_present = "converge")]
    pub vary: Vec<Variation>,
    /// Repeat each run at finer spacings and lower speed-ups, and say how far the answer moved
    #[arg(long)]
    pub converge: bool,
    /// Run only this member, counting from 0, as a job of a Slurm array does
    #[arg(long, value_name = "N", conflicts_with = "force")]
    pub only: Option<usize>,
    /// Print the members, and run none
    #[arg(long)]
    pub list: bool,
    /// How many runs share each GPU, or the CPU
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    pub jobs: u8,
    /// Where results go. A sweep that was stopped goes on there
    #[arg(long, value_name = "DIR", required_unless_present = "list")]
    pub out: Option<PathBuf>,
    /// Replace what is in that folder, and run every member again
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
    /// Folders of runs, sweeps or benches, or CSV files of lab data. f2 is against the first
    #[arg(value_name = "SOURCE", required = true)]
    pub sources: Vec<PathBuf>,
    /// The lab times to compare at, such as 5min,10min,15min [default: those of the lab data]
    #[arg(long, value_name = "TIME,...", value_parser = lab_time, value_delimiter = ',')]
    pub at: Vec<f64>,
    #[command(flatten)]
    pub out: OutOptions,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone)]
pub struct Sizes(pub Vec<f64>);

#[derive(Args)]
pub struct BenchOptions {
    #[command(flatten)]
    pub scene: SceneChoice,
    /// The particle counts to sweep, such as 30k,100k,1M or 10k..10M [default: the scene's own]
    #[arg(long, value_name = "N,...", value_parser = counts, value_delimiter = ',')]
    pub particles: Vec<Sizes>,
    /// One solver or several [default: the scene's]
    #[arg(long, ignore_case = true, value_parser = FlowSolver::ALL.map(FlowSolver::name), value_delimiter = ',')]
    pub solver: Vec<String>,
    /// One back end or several
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',', default_value = "auto")]
    pub backend: Vec<BackendChoice>,
    /// Also time the drawing of a frame in each style
    #[arg(long)]
    pub render: bool,
    /// Also time the haptic loop, with the first body held while the scene runs in real time
    #[arg(long)]
    pub haptics: bool,
    /// The size of the frames that are timed
    #[arg(long, value_name = "WxH", value_parser = picture_size, default_value = "1920x1080")]
    pub size: UVec2,
    #[arg(long, value_name = "NAME", help = ADAPTER_HELP)]
    pub adapter: Option<String>,
    #[command(flatten)]
    pub out: OutOptions,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct ValidateOptions {
    /// The cases to run [default: all]
    #[arg(value_name = "CASE")]
    pub cases: Vec<String>,
    /// Run only the cases that take seconds on two cores
    #[arg(long, conflicts_with = "cases")]
    pub quick: bool,
    /// [default: full on CUDA, coarse on the CPU]
    #[arg(long, value_enum, ignore_case = true)]
    pub resolution: Option<Resolution>,
    /// Run only this solver [default: both, side by side]
    #[arg(long, ignore_case = true, value_parser = FlowSolver::ALL.map(FlowSolver::name))]
    pub solver: Option<String>,
    /// Where the simulation runs
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub backend: BackendChoice,
    #[command(flatten)]
    pub out: OutOptions,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let (key, value) =
        text.split_once('=').ok_or("it must be KEY=VALUE, as in simulation.duration=2")?;
    Ok((key.trim().into(), value.trim().into()))
}

fn picture_size(text: &str) -> Result<UVec2, String> {
    let side =
        |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_PICTURE_SIDE).contains(side));
    let size = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some(UVec2::new(side(width)?, side(height)?)));
    size.ok_or(format!("it must be like 1920x1080, with each side from 1 to {MAX_PICTURE_SIDE}"))
}

fn plane(text: &str) -> Result<Plane, String> {
    let wanted = "it must be x, y or z and a position, such as z=20mm";
    let (axis, position) = text.split_once('=').ok_or(wanted)?;
    let axis = ["x", "y", "z"].iter().position(|name| axis.trim().eq_ignore_ascii_case(name));
    Ok(Plane { axis: axis.ok_or(wanted)?, position: Length::DIMENSION.parse(position.trim())? })
}

fn range(text: &str) -> Result<[f32; 2], String> {
    let number = |text: &str| text.trim().parse::<f32>().ok().filter(|value| value.is_finite());
    let ends = text.split_once("..").and_then(|(low, high)| Some([number(low)?, number(high)?]));
    ends.filter(|[low, high]| low < high)
        .ok_or("it must be two numbers that rise, such as 0..50".into())
}

fn interval(text: &str) -> Result<f64, String> {
    Some(Time::DIMENSION.parse(text)?)
        .filter(|&time| time >= 1e-6)
        .ok_or("it must be at least 1 µs".into())
}

fn lab_time(text: &str) -> Result<f64, String> {
    Some(Time::DIMENSION.parse(text)?)
        .filter(|&time| time >= 0.0)
        .ok_or("it must be zero or more".into())
}

fn rate(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|rate| (1e-6..=1e6).contains(rate))
        .ok_or("it must be a positive number, such as 30".into())
}

/// One count, or a range in steps of about three, such as `10k..10M`.
fn counts(text: &str) -> Result<Sizes, String> {
    let Some((from, to)) = text.split_once("..") else { return Ok(Sizes(vec![count(text)?])) };
    let (from, to) = (count(from)?, count(to)?);
    if from > to {
        return Err("a range must rise, as in 10k..10M".into());
    }
    let round = (0..15).flat_map(|power| [1.0, 3.0].map(|digit| digit * 10_f64.powi(power)));
    let between = round.filter(|&size| size > 1.2 * from && 1.2 * size < to);
    Ok(Sizes([from].into_iter().chain(between).chain((to > from).then_some(to)).collect()))
}
