use glam::{DVec3, Mat3, Quat, UVec3, Vec3, Vec4};

use crate::device::{Buffer, shared};
use crate::sim::core::layout::FixedVec3;
use crate::sim::geometry::layout::{Trajectory, Waypoint};

shared! {
    /// The natural frequency of the coupling to a hand, in rad/s.
    const HOLD_RATE: f32 = 100.0;
    /// The longest substep of the bodies while any moves fast, in seconds.
    const BRISK_SUBSTEP: f32 = 5.01e-4;
    /// The solids that one feeler can touch at once.
    const CONTACTS_OF_A_FEELER: u32 = 3;
    /// The larger bodies that one body can be near at once.
    const MAX_PARTNERS: u32 = 32;
    /// In a contact, this bit marks the index of a wall.
    const WALL_BIT: u32 = 2147483648;
    /// A body's shape is surveyed again when it has receded by this many cells on average, or by this
    /// many anywhere, when its centre has moved by this many, or when only this share of a part is
    /// left.
    const SURVEY_DEPTH: f32 = 0.2;
    const MAX_UNSURVEYED: f32 = 0.7;
    const SURVEY_DRIFT: f32 = 0.2;
    const SURVEY_SHARE: f32 = 0.7;
    const ELEMENT_NEIGHBOURS: u32 = 8;
    ---
    /// A body's shape as of its last survey, in its own frame.
    struct BodyShape {
        /// The first site of its lattice, and the lattice's cells.
        corner: Vec3,
        cell: Vec3,
        counts: UVec3,
        /// Where its parts start in the arrays that all bodies share.
        first_site: u32,
        first_element: u32,
        element_count: u32,
        /// The centre of mass.
        centre: Vec3,
        /// From there to the centre of its volume.
        centroid: Vec3,
        /// The inertia tensor about it, over the mass.
        gyration: Mat3,
        inverse_gyration: Mat3,
        /// Of the ball about the centre that holds it.
        radius: f32,
        /// The longest side of its bounding box.
        size: f32,
        area: f32,
        /// The share of its area that it loses, over the share of its mass.
        area_loss: f32,
        /// No point of its surface is further than this from a feeler.
        feeler_reach: f32,
        /// Whether all of its elements are outermost.
        is_convex: u32,
        /// Its volume in cells of its lattice. It is zero only for a body that is not in the scene.
        particles: u32,
    }

    /// The diffusion layer on an element. Its ages are the measures m of `layer.cuh`: a time for the
    /// forced layer and a length for the natural one. Each is zero until it is known.
    struct Layer {
        forced_age: f32,
        natural_age: f32,
        coefficient: f32,
    }

    /// A patch of a body's surface, no wider than the liquid's spacing.
    struct Element {
        /// The amount of its body's coat that lies on it.
        film: i64,
        /// In its body's frame, and from the centre of mass.
        position: Vec3,
        /// The mean outward normal, which is a little short where the patch is curved.
        normal: Vec3,
        area: f32,
        body: u32,
        /// Whether it lies on the convex hull of its body.
        is_outermost: u32,
        /// The part of the core that it is of, and the one that lies half a cell under it.
        part: u32,
        part_beneath: u32,
        /// The share of it that lies in an opening of the coat, and how near that is to its next turn.
        openness: f32,
        turn: f32,
        /// The part that it gives in this exchange, and the substance of that or `NONE`.
        giving: u32,
        substance: u32,
        /// The part that it sheds as grains in this exchange, and the amount.
        shedding: u32,
        crumbs: f32,
        /// The share of it that the liquid touches.
        wetness: f32,
        /// That, or the share that lies in a gap which real liquid would flood.
        flooding: f32,
        /// The share that is flooded, and that no particle bears on.
        unborne: f32,
        /// How far it has receded since the last survey.
        recession: f32,
        /// What that was when a survey marked its body.
        marked_recession: f32,
        /// How much room there is beside it for another liquid particle, in the solver's own measure.
        vacancy: f32,
        /// The liquid's pressure there, over the solvent's density.
        pressure: f32,
        /// Of the liquid outside its diffusion layer: 1 - C/C_sat, and the velocity along it, in its
        /// body's frame.
        undersaturation: f32,
        slip: Vec3,
        /// The whole speed of that liquid past it.
        stream_speed: f32,
        /// How many stations its solute may fill.
        stations: u32,
        /// Whether liquid reaches beyond the first, so that a layer has room to fall off.
        is_in_the_open: u32,
        /// As of the last exchange, and as this one has carried it on.
        layer: Layer,
        next_layer: Layer,
        /// The mass-transfer coefficient k, without `speedup`. It is zero while the element is dry.
        coefficient: f32,
        /// The solute that it offers in this exchange.
        release: f32,
        /// Among its body's elements. They end early at `NONE`.
        neighbours: [u32; 8],
        padding: u32,
    }

    /// A point of a body's surface, which slides to wherever another solid is nearest.
    struct Feeler {
        /// In its body's frame, and from the centre of mass.
        position: Vec3,
        normal: Vec3,
        body: u32,
    }

    struct Contact {
        alignment: [Vec4; 0],
        /// On the feeler's body. It starts the next substep's solution.
        force: Vec3,
        is_active: u32,
        /// From the centre of that body.
        lever: Vec3,
        own: u32,
        /// From the origin of the other solid.
        other_lever: Vec3,
        /// A body, or a wall with `WALL_BIT`.
        other: u32,
        /// Towards the feeler's body.
        normal: Vec3,
        gap: f32,
    }

    /// A contact as the solver sees it, within a substep. Its impulses are over its effective mass, so
    /// that their squares do not underflow for the smallest bodies.
    struct Joint {
        alignment: [Vec4; 0],
        impulse: Vec3,
        /// The impulse that undoes an overlap.
        push: f32,
        /// As the last iteration found it, before its momentum was added.
        solved_impulse: Vec3,
        gap: f32,
        lever: Vec3,
        own: u32,
        other_lever: Vec3,
        other: u32,
        normal: Vec3,
        friction: f32,
        wall_velocity: Vec3,
        /// Along the normal.
        effective_mass: f32,
        /// What an impulse does to the relative velocity.
        response: Mat3,
        /// Its contact's index.
        slot: u32,
        /// A smaller change of its impulse needs no further iteration.
        tolerance: f32,
        padding: u32,
    }

    /// A body as the contact solver sees it, within a substep.
    struct Mover {
        /// What its contacts have added in this iteration.
        impulse: FixedVec3,
        angular_impulse: FixedVec3,
        /// The sum of the sizes of its contact forces.
        squeeze: i64,
        velocity: Vec3,
        angular_velocity: Vec3,
        /// In the model's frame. Both are zero for a driven body.
        inverse_inertia: Mat3,
        inverse_mass: f32,
        /// The greatest inertial mass among the free bodies that it touches.
        heaviest: f32,
        /// The speed of the fastest surface that its feelers touch.
        touched_speed: f32,
        radius: f32,
        contacts: u32,
    }

    /// How a body dissolves.
    struct Transfer {
        /// The solute that its elements have offered so far, and what the liquid has accepted.
        offered: f64,
        given: f64,
        /// The sum of each offer times speedup·k over the speed that carried it off.
        haste: f64,
        /// Of the share of its volume that it has lost since its last survey, about its centre and in its own frame.
        lost_moment: Vec3,
        padding: f32,
        wetted_area: f32,
        /// The mean of k over that, without `speedup`.
        coefficient: f32,
    }

    /// The pose that a hand asks of a body. It moves on steadily from `time` to `until`.
    struct Hold {
        orientation: Quat,
        time: f64,
        until: f64,
        /// Of the grip.
        position: Vec3,
        velocity: Vec3,
        angular_velocity: Vec3,
        is_active: u32,
        padding: [u32; 2],
    }

    /// A rigid motion, or its rate of change.
    struct Twist {
        linear: Vec3,
        angular: Vec3,
    }

    /// What the projection solver keeps of a body from one step to the next.
    struct Coupling {
        /// Its acceleration by the liquid, by the liquid's pressure alone, and by contacts and a hand.
        by_liquid: Twist,
        by_pressure: Twist,
        by_others: Twist,
        /// The flow that it has itself set up round it.
        disturbance: Vec3,
        /// The acceleration that brings its drag up to the drag law's.
        drag_correction: Vec3,
    }

    /// What a body has of one material.
    struct Part {
        amount: i64,
        /// What has dissolved out through the coat's openings.
        hollow: i64,
        /// The volume of a unit of those, in m³.
        unit: f64,
        /// With its hollow, at its last survey.
        surveyed_volume: f64,
        /// And with any coat over it too, when the survey that is under way marked it.
        marked_volume: f64,
        density: f32,
        /// Each may be `NONE`. It crumbles into the powder.
        substance: u32,
        powder: u32,
        /// Whether a survey has found no more of it than a trace.
        is_stranded: u32,
    }

    struct Body {
        orientation: Quat,
        hold: Hold,
        /// The centre of mass.
        centre: DVec3,
        /// The liquid's force and torque, summed over time.
        impulse: DVec3,
        angular_impulse: DVec3,
        /// The same for its contacts.
        contact_impulse: DVec3,
        contact_angular_impulse: DVec3,
        /// The work that the liquid and the contacts have done on it.
        work: f64,
        /// Of all its parts, now and at its last survey.
        volume: f64,
        surveyed_volume: f64,
        /// And when the survey that is under way marked it; else zero.
        marked_volume: f64,
        /// The volume that its solute has taken up and no new liquid has. A particle's is `WHOLE`.
        vacated: i64,
        /// When it will have crumbled, or zero until it starts to.
        crumbling_end: f64,
        /// The amount in its coat when that was whole.
        whole_coat: i64,
        transfer: Transfer,
        shape: BodyShape,
        coupling: Coupling,
        velocity: Vec3,
        angular_velocity: Vec3,
        /// What the last substep added to `velocity` and `angular_velocity`.
        delta_v: Vec3,
        delta_omega: Vec3,
        /// Where a hand holds it, in its own frame.
        grip: Vec3,
        /// The drag law's force, over the weight of the liquid that takes its reaction.
        drag: Vec3,
        mass: f32,
        /// The least inertial mass that its contacts need it to have.
        braced_mass: f32,
        /// The most that the velocity of any of its points has changed since its contacts were sought.
        change_of_speed: f32,
        /// How fast it is leaving those contacts behind, in radii a second.
        pace: f32,
        /// The time since its contacts were sought, and the age that they may reach. That is zero once
        /// they are due to be sought again.
        contact_age: f32,
        contact_life: f32,
        density: f32,
        friction: f32,
        /// The hydrostatic pressure of the liquid round it, at its centre and over the solvent's density.
        head: f32,
        /// From 0 in still liquid to 1 in liquid that streams past it.
        agitation: f32,
        /// Whether there is any such liquid.
        is_wet: u32,
        /// The mean of its elements' `flooding`.
        flooded_share: f32,
        /// Whether liquid reaches the walls that it is near.
        has_flooded_rim: u32,
        is_soluble: u32,
        is_driven: u32,
        /// Whether it has yet to enter the scene.
        is_waiting: u32,
        /// The scene's body that it is, or is a piece of.
        origin: u32,
        /// Which piece of that it is, and for a body of the scene, how many have broken off.
        piece: u32,
        pieces: u32,
        /// The surveys that have changed its shape.
        surveys: u32,
        /// Whether it is too small for a new shape, and so keeps its last until it has gone.
        is_speck: u32,
        /// The exchanges until the survey that has marked it is to end.
        survey_wait: u32,
        /// The simulated time that it takes to crumble, or zero if it does not.
        crumbling_time: f32,
        has_crumbled: u32,
        /// How whole its coat is, from 0 to 1.
        shell: f32,
        /// The last of its parts, or `NONE`.
        coat: u32,
        part_count: u32,
        parts: [Part; 6],
    }

    /// How the scene drives a body.
    struct Script {
        /// For one that has a path or an oscillation.
        trajectory: Trajectory,
        /// Its orientation at the start.
        placed: Quat,
        has_trajectory: u32,
        padding: Vec3,
    }

    /// Fixed-point sums of what the liquid does to a body, for one step.
    struct Load {
        force: FixedVec3,
        torque: FixedVec3,
        /// The mass of the liquid that moves stiffly with it, in particles.
        film: i64,
        /// Its second moment about the body's surface, in square spacings.
        film_spread: i64,
        /// The sums of the weight of the liquid round it, and of that times its head and its velocity.
        weight: i64,
        head: i64,
        velocity: FixedVec3,
        /// And times the square of its speed past the body.
        slip: i64,
    }

    /// Fixed-point sums for a body, for one exchange. Areas are over the body's own.
    struct BodySums {
        wetted_area: i64,
        flooded_area: i64,
        rim_elements: i64,
        wet_core_elements: i64,
        /// Each times the wetted area.
        coefficient: i64,
        clearing_speed: i64,
        /// The share of each part that its elements would take.
        demands: [i64; 6],
        /// Of solute.
        offered: i64,
        given: i64,
        /// Of the share of its volume that it has lost, over its radius.
        moment: FixedVec3,
    }

    /// One of the eight cells that a ball may be in.
    struct GridEntry {
        ball: Vec4,
        cell: u64,
        body: u32,
        padding: u32,
    }

    /// The entries of the cells that have one hash.
    struct Bucket {
        begin: u32,
        end: u32,
    }

    struct BodyGridState {
        /// A bit for each level that holds a ball.
        levels: u32,
        entries: u32,
    }

    /// A ball for each body, in hashed grids whose cells double in size from level to level.
    struct BodyGrid {
        /// Centre and radius. The radius is zero for a body that is left out.
        balls: Buffer<Vec4>,
        entries: Buffer<GridEntry>,
        /// Their number is a power of two.
        buckets: Buffer<Bucket>,
        state: Buffer<BodyGridState>,
        finest_cell: f32,
        padding: f32,
    }

    struct BodyState {
        /// When the next body enters the scene.
        next_start: f64,
        bodies: u32,
        elements: u32,
        feelers: u32,
        /// The next substep of this step.
        substep: u32,
        /// The sums of the lengths of the earlier ones, and of their squares.
        elapsed: f32,
        squared_lengths: f32,
        active_contacts: u32,
        /// Whether the next substep starts by seeking contacts.
        are_contacts_due: u32,
        /// The speed of the fastest point of any body in this step.
        max_speed: f32,
        /// The greatest of the bodies'.
        pace: f32,
        /// Gravity times the liquid's mean density over the solvent's.
        buoyant_gravity: Vec3,
        padding: u32,
    }

    /// What the blocks of a crew share during a stage. It is all zero between stages.
    struct CrewState {
        /// For alternate barriers: the blocks that have come to them, and above that their votes.
        sums: [i64; 2],
        /// The blocks that have started, those of them that are in the crew, and those that have ended.
        arrived: u32,
        size: u32,
        left: u32,
        chosen: u32,
    }

    /// What the liquid solver can bear of a hand.
    struct HandLimits {
        max_speed: f32,
        /// Over the solvent's density.
        max_pressure: f32,
    }

    struct Bodies {
        state: Buffer<BodyState>,
        crew: Buffer<CrewState>,
        /// The scene's bodies, then the slots of pieces.
        all: Buffer<Body>,
        /// For the scene's bodies.
        scripts: Buffer<Script>,
        waypoints: Buffer<Waypoint>,
        loads: Buffer<Load>,
        sums: Buffer<BodySums>,
        movers: Buffer<Mover>,
        /// The outward normal and the signed distance at each site of each lattice.
        sites: Buffer<Vec4>,
        elements: Buffer<Element>,
        /// Each element's `coefficient` again, for pictures to fetch.
        coefficients: Buffer<f32>,
        /// For each element, the choice of where a liquid particle appears.
        births: Buffer<u64>,
        feelers: Buffer<Feeler>,
        contacts: Buffer<Contact>,
        active_contacts: Buffer<u32>,
        /// One for each active contact.
        joints: Buffer<Joint>,
        /// `MAX_PARTNERS` for each body, which end early at `NONE`.
        partners: Buffer<u32>,
        /// Where each body may soon touch another, and where it may meet the liquid.
        neighbourhood: BodyGrid,
        wetting: BodyGrid,
        hand_limits: HandLimits,
        /// The most in one step of the liquid.
        substeps: u32,
        any_wears: u32,
        /// Whether one block of threads seeks all contacts.
        has_few_feelers: u32,
        /// The blocks of GPU threads that move the bodies together.
        crew_blocks: u32,
    }
}
