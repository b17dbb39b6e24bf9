//! Shapes and meshes are filled with the right number of particles, in the right places.

use std::f64::consts::PI;

use glam::{DMat3, DVec3, Vec3};
use noyes::geometry::{Bounds, Lattice, Mesh, read_mesh, spread_points};
use noyes::scene::Source;
use noyes::sim::Backend;
use proptest::prelude::*;

use crate::support::{assert_near, mesh_file, model, seeded, start, tank, try_model};

fn body_scene(shape: &str, spacing: f64) -> String {
    format!(
        "simulation = {{ spacing = {spacing}, duration = 1 }}\ncontainer.shape.sphere.radius = 1000\n[[body]]\nmaterial = 'salt'\n{shape}"
    )
}

/// In cubic metres.
fn body_volume(shape: &str, spacing: f64) -> f64 {
    model(&body_scene(shape, spacing)).bodies[0].volume
}

#[apply(test_case)]
fn a_mesh_wall_too_large_for_the_finest_grid_gets_a_coarser_one_and_a_sheet_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("octahedron.obj");
    let corners = "v 1 0 0\nv 0 1 0\nv -1 0 0\nv 0 -1 0\nv 0 0 1\nv 0 0 -1\n";
    let scene = format!(
        "simulation = {{ spacing = 0.002, duration = 1 }}\n\
         container.shape.mesh = {{ file = {file:?}, size = 1 }}\n\
         fill = [{{ shape.box.size = [0.2, 0.2, 0.2], position = [0, 0, -0.54] }}]"
    );
    let faces = "f 1 2 5\nf 2 3 5\nf 3 4 5\nf 4 1 5\nf 2 1 6\nf 3 2 6\nf 4 3 6\nf 1 4 6";
    std::fs::write(&file, corners.to_owned() + faces).unwrap();
    // The liquid fills a pyramid 30 spacings deep, in the lowest corner.
    assert_near(model(&scene).starting_particles as f64, 2.0 / 3.0 * 30f64.powi(3), 0.05);

    std::fs::write(&file, corners.to_owned() + "f 1 2 5").unwrap();
    let scene = tank(2.0, 1.0, [40.0, 40.0, 40.0], 20.0)
        + &format!("[[obstacle]]\nshape.mesh = {{ file = {file:?}, size = 0.02 }}");
    let refusal = try_model(&Source::from_text("sheet.toml", &scene)).err().unwrap();
    assert!(refusal.contains("enclose"), "{refusal}");
}

/// A shape with its volume, area, centre, and inertia over mass about x, y and z.
type Known = (String, f64, f64, DVec3, Option<DVec3>);

fn known_shapes(a: f64, b: f64, c: f64) -> [Known; 8] {
    let round = |across: f64, along: f64| Some(DVec3::new(across, across, along));
    let (r, ball) = (a + b, 4.0 / 3.0 * PI * a.powi(3));
    let block = format!("shape.box.size = [{a}, {b}, {c}]");
    let (block_volume, block_area) = (a * b * c, 2.0 * (a * b + b * c + c * a));
    let shell = 0.4 * (r.powi(5) - a.powi(5)) / (r.powi(3) - a.powi(3));
    [
        (
            format!("shape.sphere.radius = {a}"),
            ball,
            4.0 * PI * a * a,
            DVec3::ZERO,
            round(0.4 * a * a, 0.4 * a * a),
        ),
        (
            format!("{block}\nrotate_deg = [10, 20, 30]"),
            block_volume,
            block_area,
            DVec3::ZERO,
            Some(DVec3::new(b * b + c * c, a * a + c * c, a * a + b * b) / 12.0),
        ),
        (
            format!(
                "shape.union = [{{ {block}, rotate_deg = [{}, {}, {}] }}]",
                40.0 * a,
                40.0 * b,
                40.0 * c
            ),
            block_volume,
            block_area,
            DVec3::ZERO,
            None,
        ),
        (
            format!("shape.cylinder = {{ radius = {a}, height = {c} }}"),
            PI * a * a * c,
            2.0 * PI * a * (a + c),
            DVec3::ZERO,
            round(a * a / 4.0 + c * c / 12.0, a * a / 2.0),
        ),
        (
            format!("shape.capsule = {{ radius = {a}, height = {} }}", 2.0 * a + b),
            ball + PI * a * a * b,
            2.0 * PI * a * (2.0 * a + b),
            DVec3::ZERO,
            None,
        ),
        (
            format!("shape.torus = {{ major_radius = {r}, minor_radius = {a} }}"),
            2.0 * PI * PI * r * a * a,
            4.0 * PI * PI * r * a,
            DVec3::ZERO,
            round(r * r / 2.0 + 0.625 * a * a, r * r + 0.75 * a * a),
        ),
        (
            format!(
                "shape.difference = [{{ shape.sphere.radius = 1, scale = {r} }}, {{ shape.sphere.radius = {a} }}]"
            ),
            4.0 / 3.0 * PI * r.powi(3) - ball,
            4.0 * PI * (r * r + a * a),
            DVec3::ZERO,
            round(shell, shell),
        ),
        (
            format!(
                "shape.intersection = [{{ shape.sphere.radius = {a} }}, {{ shape.box.size = [20, 20, 20], position = [0, 0, 10] }}]"
            ),
            ball / 2.0,
            3.0 * PI * a * a,
            DVec3::Z * 0.375 * a,
            round(83.0 / 320.0 * a * a, 0.4 * a * a),
        ),
    ]
}

proptest! {
    #![proptest_config(seeded(8))]

    #[apply(test_case)]
    fn a_body_has_its_shapes_mass_area_centre_and_inertia(a in 1.0..7.0_f64, b in 1.0..7.0_f64, c in 0.4..7.0_f64, spacing in 0.0..3.5_f64) {
        for (shape, volume, area, centre, gyration) in known_shapes(a, b, c) {
            let simulation = start(&body_scene(&shape, spacing.exp()), &Backend::Cpu);
            let (body, found_area) = (simulation.bodies().unwrap().remove(0), simulation.model().fields[0].area());
            let inertia = gyration.map_or(DVec3::ONE, |gyration| body.inertia.diagonal().as_dvec3() / (gyration * body.mass));
            let errors = [body.mass / (2170.0 * volume) - 1.0, found_area / area - 1.0, body.centre.distance(centre) / volume.cbrt(), (inertia - 1.0).abs().max_element()];
            println!("{errors:+.4?} {}", shape.replace('\n', " "));
            prop_assert!(errors.iter().zip([0.005, 0.03, 0.005, 0.02]).all(|(error, limit)| error.abs() < limit), "{shape}: {errors:?}");
        }
    }

    #[apply(test_case)]
    fn a_fill_has_its_true_volume_and_keeps_out_of_bodies(radius in 20.0..40.0_f64, depth in 30.0..60.0_f64) {
        let scene = format!(
            "simulation = {{ spacing = 4, duration = 1 }}\ncontainer = {{ shape.cylinder = {{ radius = {radius}, height = 100 }}, position = [0, 0, 50] }}\n\
             fill = [{{ shape.box.size = [200, 200, {}] }}, {{ shape.sphere.radius = 14, position = [0, 0, 15] }}]\n\
             body = [{{ material = 'salt', shape.sphere.radius = 12, position = [3, 0, 15] }}]",
            2.0 * depth
        );
        let model = model(&scene);
        assert_near(model.starting_particles as f64 * 64.0, PI * radius * radius * depth, 0.01);
        prop_assert!(model.liquid.iter().all(|particle| model.to_scene(particle.position).as_vec3().distance(Vec3::new(3.0, 0.0, 15.0)) > 9.0));
    }
}

/// A closed ring of triangles, wound outwards.
fn ring() -> Vec<[Vec3; 3]> {
    let corner = |u: u32, v: u32| {
        let (around, through) = (
            glam::Vec2::from_angle((u % 24) as f32 * std::f32::consts::TAU / 24.0),
            glam::Vec2::from_angle((v % 12) as f32 * std::f32::consts::TAU / 12.0),
        );
        (around * (0.35 + 0.15 * through.x)).extend(0.15 * through.y)
    };
    let quad = |(u, v)| {
        [
            [corner(u, v), corner(u + 1, v), corner(u + 1, v + 1)],
            [corner(u, v), corner(u + 1, v + 1), corner(u, v + 1)],
        ]
    };
    (0..24 * 12).map(|n| (n / 12, n % 12)).flat_map(quad).collect()
}

/// The paper's test: whether a ray from the point crosses an odd number of triangles.
fn is_inside_by_parity(triangles: &[[Vec3; 3]], point: Vec3) -> bool {
    let direction = Vec3::new(0.3, 0.5, 0.81);
    let is_crossed = |triangle: &&[Vec3; 3]| {
        let [a, b, c] = triangle.map(|corner| corner - point);
        let side = a.dot(b.cross(c));
        [a.cross(b), b.cross(c), c.cross(a)].iter().all(|normal| normal.dot(direction) * side > 0.0)
    };
    triangles.iter().filter(is_crossed).count() % 2 == 1
}

#[apply(test_case)]
fn the_winding_number_agrees_with_parity_however_the_faces_are_wound_and_despite_holes() {
    let closed = ring();
    let flipped = |every: usize| {
        closed
            .iter()
            .enumerate()
            .map(|(n, &[a, b, c])| if n % every == 0 { [b, a, c] } else { [a, b, c] })
            .collect()
    };
    let holed = closed
        .iter()
        .enumerate()
        .filter(|(n, _)| n % 41 != 0)
        .map(|(_, &triangle)| triangle)
        .collect();
    for (triangles, allowed) in [(closed.clone(), 0), (flipped(1), 0), (flipped(3), 0), (holed, 4)]
    {
        let mesh = Mesh::new(triangles).unwrap();
        let points = spread_points(Bounds::centred(Vec3::new(0.55, 0.55, 0.2)), 0..3000);
        let wrong = points
            .filter(|&point| mesh.contains(point) != is_inside_by_parity(&closed, point))
            .count();
        assert!(wrong <= allowed, "{wrong} points are on the wrong side");
    }
}

#[apply(test_case)]
fn points_in_line_with_a_meshs_edges_and_corners_are_on_the_right_side() {
    let octant = |n: u32| {
        let signs = Vec3::from_array([1, 2, 4].map(|bit| if n & bit == 0 { 0.5 } else { -0.5 }));
        Vec3::AXES.map(|axis| axis * signs)
    };
    let octahedron = Mesh::new((0..8).map(octant).collect()).unwrap();
    let lattice = Lattice {
        corner: Vec3::splat(-17.0 / 32.0),
        cell: Vec3::splat(1.0 / 16.0),
        counts: [17; 3].into(),
    };
    for point in (0..lattice.site_count()).map(|index| lattice.site(index)) {
        let beyond = point.abs().element_sum() - 0.5;
        assert!(beyond == 0.0 || octahedron.contains(point) == (beyond < 0.0), "at {point}");
    }
}

#[apply(test_case)]
fn real_meshes_sample_to_their_volume() {
    // Volumes of the closed meshes are from trimesh. The open bunny is compared with the closed one.
    // The teapot and the two solids are summed as cones from inside, which counts the teapot's overlaps twice.
    let meshes = [
        ("bunny_watertight.obj", 0.004, 7.539_34e-4, 0.005),
        ("bunny_stanford_open.obj", 0.004, 7.539_34e-4, 0.03),
        ("mug_hollow.obj", 0.25, 133.298, 0.005),
        ("knot_quads_crlf_missing_mtl.obj", 6.0, 1.057_31e6, 0.005),
        ("cube_negative_indices.obj", 0.23, 8.0, 0.005),
        ("bunny_open_ascii.ply", 0.004, 7.539_34e-4, 0.03),
        ("bottle_binary_le.ply", 0.004, 6.066_89e-4, 0.005),
        ("duck.glb", 0.05, 1.1958, 0.005),
        ("teapot_utah.obj", 0.15, 26.23, 0.03),
        ("two_solids_bad_winding_ascii.stl", 0.01, 7.423e-3, 0.005),
        ("xyz_cube_20mm_binary.stl", 1.3, 7938.68, 0.005),
        ("plate_holes_mm_binary_solid_header.STL", 5.0, 767_362.0, 0.005),
    ];
    for (name, spacing, volume, share) in meshes {
        let Some(file) = mesh_file(name) else { return };
        assert_near(
            body_volume(&format!("shape.mesh = {{ file = {file:?}, unit = 'm' }}"), spacing),
            volume,
            share,
        );
    }
}

/// The area, the centre, and the inertia over the mass of the solid that a closed mesh bounds, in
/// its file's coordinates. They are exact sums over the tetrahedra from a point to each triangle.
fn polyhedron(mesh: &Mesh) -> (f64, DVec3, DMat3) {
    let corners: Vec<DVec3> =
        mesh.corners().map(|corner| (corner * mesh.file_size).as_dvec3()).collect();
    let outer = |a: DVec3| DMat3::from_cols(a * a.x, a * a.y, a * a.z);
    let (mut area, mut volume, mut first, mut second) = (0.0, 0.0, DVec3::ZERO, DMat3::ZERO);
    for &[a, b, c] in corners.as_chunks().0 {
        let part = a.dot(b.cross(c)) / 6.0;
        area += (b - a).cross(c - a).length() / 2.0;
        volume += part;
        first += (a + b + c) * (part / 4.0);
        second += (outer(a) + outer(b) + outer(c) + outer(a + b + c)) * (part / 20.0);
    }
    let spread = second / volume - outer(first / volume);
    (
        area,
        mesh.file_centre + first / volume,
        DMat3::IDENTITY * spread.diagonal().element_sum() - spread,
    )
}

#[apply(test_case)]
fn real_meshes_have_their_area_centre_and_inertia() {
    // An open bunny is compared with the closed one. The teapot's parts overlap, so no sum is exact for it.
    const BUNNY: &str = "bunny_watertight.obj";
    let closed = [
        BUNNY,
        "mug_hollow.obj",
        "knot_quads_crlf_missing_mtl.obj",
        "cube_negative_indices.obj",
        "bottle_binary_le.ply",
        "duck.glb",
        "two_solids_bad_winding_ascii.stl",
        "xyz_cube_20mm_binary.stl",
        "plate_holes_mm_binary_solid_header.STL",
    ];
    let open = [("bunny_stanford_open.obj", BUNNY), ("bunny_open_ascii.ply", BUNNY)];
    let mut misses = Vec::new();
    for (name, known) in closed.map(|name| (name, name)).into_iter().chain(open) {
        let (Some(file), Some(known)) = (mesh_file(name), mesh_file(known)) else { return };
        let mesh = read_mesh(&known).unwrap();
        let ((area, centre, gyration), size) = (polyhedron(&mesh), f64::from(mesh.file_size));
        // The liquid is as coarse as the body is long, so the body's lattice is its own choice.
        let shape =
            format!("shape.mesh = {{ file = {file:?}, unit = 'm', up = 'z', origin = 'file' }}");
        let model = model(&body_scene(&shape, size));
        let (field, moments) = (&model.fields[0], model.fields[0].moments());
        let found = moments.gyration.as_dmat3();
        let columns =
            (0..3).map(|n| (found - gyration).col(n).abs().max_element() / gyration.col(n)[n]);
        let errors = [
            field.area() / area - 1.0,
            moments.centre.as_dvec3().distance(centre) / size,
            columns.fold(0.0, f64::max),
        ];
        println!("{errors:+.4?} {name}");
        let is_met =
            errors.iter().zip([0.03, 0.005, 0.02]).all(|(error, limit)| error.abs() < limit);
        misses.extend((!is_met).then_some(name));
    }
    assert!(misses.is_empty(), "{misses:?}");
}

#[apply(test_case)]
fn the_benchmark_scenes_have_the_stated_counts() {
    let counts = |name| {
        try_model(&Source::built_in(name).unwrap())
            .map(|model| (model.liquid_particles(), model.solid_particles()))
            .unwrap()
    };
    assert_eq!(counts("dam-break"), (49_152, 0));
    assert_eq!(counts("paper").0, 15_625);
    assert_near(counts("paper").1 as f64, 15_622.0, 1e-3);
}

#[apply(test_case)]
fn memory_follows_the_particles_and_not_the_container() {
    let water = "[[fill]]\nshape.box.size = [0.2, 0.2, 0.2]\nposition = [0, 0, 0.1]";
    let bytes = || {
        [400.0, 40_000.0].map(|side| {
            let scene = tank(5.0, 1.0, [side; 3], 0.0) + water;
            noyes::sim::Cost::of(&model(&scene)).unwrap().device_bytes
        })
    };
    let [small, large] = bytes();
    crate::support::with_sph(|| assert!(bytes().iter().all(|&bytes| bytes <= 300 * 64_000)));
    assert!(large as f64 <= 1.1 * small as f64, "{small} and {large}");
}
