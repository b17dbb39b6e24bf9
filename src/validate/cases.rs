//! The list of cases, and what is asked of each solver in them.

use anyhow::Result;

use super::Resolution::{self, Coarse, Full};
use super::{
    Check, Laboratory, Outcome, Verdict, bodies, drag, flows, formulations, invariance, layers,
    outflows, powders, solute, transfer, vessels,
};
use crate::scene::FlowSolver::{self, Projection, Sph};

pub struct Case {
    pub name: &'static str,
    /// Where the expected values come from.
    pub source: &'static str,
    /// The solvers on which its coarse size takes only seconds on two cores.
    pub quick: &'static [FlowSolver],
    held: Held,
    pub run: fn(&Laboratory) -> Result<Outcome>,
}

/// The solvers that must meet a case's tolerances.
#[derive(Clone, Copy, PartialEq)]
enum Held {
    Both,
    /// The other is shown beside it.
    One(FlowSolver),
    /// The case means nothing for the other, or would take it hours.
    Only(FlowSolver),
}

use Held::{Both, One, Only};

const ALL: &[FlowSolver] = &FlowSolver::ALL;
const DEFAULT: &[FlowSolver] = &[Projection];
const NONE: &[FlowSolver] = &[];

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    Case { name: "still-water", quick: ALL,     held: Both,            run: flows::still_water,   source: "ρgh" },
    Case { name: "vessels",     quick: NONE,    held: One(Projection), run: vessels::at_rest,     source: "rest" },
    Case { name: "floating",    quick: NONE,    held: Both,            run: bodies::floating,     source: "Archimedes" },
    Case { name: "buoyancy",    quick: ALL,     held: Both,            run: bodies::buoyancy,     source: "Archimedes" },
    Case { name: "sloshing",    quick: ALL,     held: Both,            run: flows::sloshing,      source: "linear wave theory" },
    Case { name: "slosh-decay", quick: ALL,     held: One(Projection), run: vessels::slosh_decay, source: "Keulegan 1959" },
    Case { name: "spin-up",     quick: ALL,     held: Both,            run: flows::spin_up,       source: "the Bessel series (Batchelor 1967)" },
    Case { name: "couette",     quick: ALL,     held: One(Projection), run: drag::couette,        source: "Couette" },
    Case { name: "settling",    quick: NONE,    held: One(Projection), run: drag::settling,       source: "Clift & Gauvin 1970, which is also the model's own law, so this is no prediction" },
    Case { name: "orifice",     quick: NONE,    held: One(Projection), run: outflows::orifice,    source: "a sharp-edged hole's coefficient" },
    Case { name: "pipe",        quick: NONE,    held: One(Projection), run: outflows::pipe,       source: "Hagen–Poiseuille, with Sampson's ends" },
    Case { name: "volume",      quick: NONE,    held: One(Projection), run: vessels::volume,      source: "conservation" },
    Case { name: "cup",         quick: NONE,    held: One(Projection), run: vessels::cup,         source: "geometry" },
    Case { name: "lock",        quick: NONE,    held: One(Projection), run: layers::lock,         source: "Benjamin 1968; Shin, Dalziel & Linden 2004" },
    Case { name: "layers",      quick: NONE,    held: One(Projection), run: layers::two_layers,   source: "rest" },
    Case { name: "diffusion",   quick: ALL,     held: Both,            run: solute::diffusion,    source: "the error function" },
    Case { name: "sphere",      quick: DEFAULT, held: Both,            run: solute::sphere,       source: "Hixson & Crowell 1931" },
    Case { name: "cube",        quick: ALL,     held: Both,            run: solute::cube,         source: "k·A·C_sat" },
    Case { name: "saturation",  quick: DEFAULT, held: Both,            run: solute::saturation,   source: "Noyes & Whitney 1897" },
    Case { name: "column",      quick: ALL,     held: Both,            run: flows::column,        source: "Koshizuka & Oka 1996; Martin & Moyce 1952" },
    Case { name: "kleefsman",   quick: NONE,    held: Both,            run: flows::kleefsman,     source: "Kleefsman et al. 2005" },
    Case { name: "heave",       quick: NONE,    held: Both,            run: bodies::heave,        source: "Kramer et al. 2021" },
    Case { name: "momentum",    quick: ALL,     held: Both,            run: bodies::momentum,     source: "conservation" },
    Case { name: "disc",        quick: NONE,    held: Both,            run: transfer::disc,       source: "Levich, which also sets a constant of the model" },
    Case { name: "plate",       quick: NONE,    held: Both,            run: transfer::plate,      source: "Wilke, Eisenberg & Tobias 1953" },
    Case { name: "still-sphere", quick: NONE,    held: Both,            run: transfer::still_sphere, source: "Steinberger & Treybal 1960" },
    Case { name: "ceiling",     quick: NONE,    held: Both,            run: transfer::ceiling,    source: "the SANSMIC fit for rock salt" },
    Case { name: "stream",      quick: NONE,    held: Both,            run: transfer::stream,     source: "the fits of Garner & Grafton and Garner & Suckling" },
    Case { name: "candy",       quick: NONE,    held: One(Projection), run: transfer::candy,      source: "Huang, Moore & Ristroph 2015" },
    Case { name: "tablet",      quick: NONE,    held: Only(Projection),run: invariance::tablet,   source: "the range of Langrish, Zhong & Sun 2021" },
    Case { name: "spacing",     quick: NONE,    held: Only(Projection),run: invariance::spacing,  source: "each other" },
    Case { name: "speedup",     quick: NONE,    held: Only(Projection),run: invariance::speedup,  source: "each other" },
    Case { name: "symmetry",    quick: NONE,    held: One(Projection), run: invariance::symmetry, source: "each other" },
    Case { name: "solubility",  quick: NONE,    held: Only(Projection),run: powders::solubility,  source: "the CRC Handbook and Vavrinecz's fit, which are also the materials' own tables" },
    Case { name: "grain-settling", quick: ALL, held: Only(Projection), run: powders::settling, source: "Clift & Gauvin 1970, which is also the model's own law, so this is no prediction" },
    Case { name: "powder",      quick: ALL,     held: Only(Projection),run: powders::dissolving,  source: "Hixson & Crowell 1931, summed over sizes" },
    Case { name: "coats",       quick: NONE,    held: Both,            run: formulations::coats,  source: "k·A·C_sat" },
    Case { name: "two-layer",   quick: NONE,    held: Only(Projection),run: formulations::two_layer, source: "conservation" },
    Case { name: "rushton",     quick: NONE,    held: Only(Projection),run: formulations::rushton, source: "Rushton, Costich & Everett 1950; Bates, Fondy & Corpstein 1963" },
    Case { name: "ideal-gas",   quick: ALL,     held: Only(Sph),       run: flows::ideal_gas,     source: "Kim & Park 2017, Fig. 10" },
];

/// Checks that are known to miss, with their errors. Each is shown as a miss, and fails the command
/// only if its error grows by more than `WORSE`.
#[rustfmt::skip]
const KNOWN_MISSES: &[(FlowSolver, &str, &str, Resolution, f64)] = &[
    (Sph, "kleefsman", "arrival of 20 mm at x = 0.496 m, s", Full,   0.056),
    (Sph, "kleefsman", "peak of P1 over 10 ms, Pa",          Full,   0.713),
    (Sph, "heave",     "first period, s",                    Full,   0.052),
    (Sph, "heave",     "first trough over the drop",         Full,   0.118),
    (Sph, "heave",     "first crest over the drop",          Full,   0.192),
    (Sph, "kleefsman", "arrival of 20 mm at x = 0.496 m, s", Coarse, 0.164),
    (Sph, "kleefsman", "peak of P1 over 10 ms, Pa",          Coarse, 0.854),
    (Sph, "heave",     "first period, s",                    Coarse, 0.045),
    (Sph, "heave",     "first trough over the drop",         Coarse, 0.383),
    (Sph, "heave",     "first crest over the drop",          Coarse, 0.294),
    (Projection, "momentum",  "relative change in linear momentum",              Full,   0.065),
    (Projection, "momentum",  "relative change in angular momentum",             Full,   0.070),
    (Projection, "cup",       "what a cup with 1 mm walls keeps at 60°, mL",     Full,   0.131),
    (Projection, "orifice",   "discharge coefficient",                           Full,   0.213),
    (Projection, "vessels",   "greatest speed in a beach of 13°, m/s",           Full,   0.081),
    (Projection, "kleefsman", "arrival of 20 mm at x = 0.496 m, s",              Full,   0.040),
    (Projection, "spacing",   "the tablet's greatest rate against its least, µg/s", Full, 0.138),
    (Projection, "momentum",  "relative change in linear momentum",              Coarse, 0.065),
    (Projection, "momentum",  "relative change in angular momentum",             Coarse, 0.070),
    (Projection, "cup",       "what a cup with 1 mm walls keeps at 60°, mL",     Coarse, 0.131),
    (Projection, "orifice",   "discharge coefficient",                           Coarse, 0.213),
    (Projection, "vessels",   "greatest speed in a beach of 13°, m/s",           Coarse, 0.077),
    (Projection, "vessels",   "greatest speed in a box with a sunk and a floating body, m/s", Coarse, 0.078),
    (Projection, "spacing",   "the tablet's greatest rate against its least, µg/s", Coarse, 0.198),
    (Projection, "kleefsman", "arrival of 20 mm at x = 0.496 m, s",              Coarse, 0.051),
    (Projection, "kleefsman", "peak of P1 over 10 ms, Pa",                       Coarse, 0.296),
    (Projection, "heave",     "first trough over the drop",                      Coarse, 0.123),
    (Projection, "heave",     "first crest over the drop",                       Coarse, 0.145),
    (Projection, "rushton",   "power number",                                    Coarse, 0.299),
    (Projection, "lock",      "speed of the front over √(g′H), at 0.2% denser",  Coarse, 0.078),
];

/// Flows are chaotic, so another card or compiler gives a slightly different error.
const WORSE: f64 = 1.15;

impl Case {
    fn holds(&self, solver: FlowSolver) -> bool {
        [Both, One(solver), Only(solver)].contains(&self.held)
    }

    /// A quick run leaves out a solver that would only be shown, or that would take long.
    pub fn runs_on(&self, solver: FlowSolver, is_quick: bool) -> bool {
        match is_quick {
            true => self.holds(solver) && self.quick.contains(&solver),
            false => self.holds(solver) || matches!(self.held, One(_)),
        }
    }

    pub fn verdict(&self, check: &Check, solver: FlowSolver, resolution: Resolution) -> Verdict {
        let is_known = |&(on, name, quantity, at, error): &(_, _, &str, _, f64)| {
            (on, name, quantity, at) == (solver, self.name, &check.quantity, resolution)
                && check.error.abs() <= WORSE * error.abs()
        };
        match check.error.abs() <= check.tolerance {
            true => Verdict::Pass,
            false if !self.holds(solver) => Verdict::Outside,
            false if KNOWN_MISSES.iter().any(is_known) => Verdict::KnownMiss,
            false => Verdict::Miss,
        }
    }
}
