//! Writes a scene's walls as WGSL, from the same nodes that the physics evaluates.

use glam::{Quat, Vec3};

use crate::scene::{Finish, Rgb};
use crate::sim::geometry::layout::{self, Node, Wall};

fn vector(values: &[f32]) -> String {
    format!(
        "vec{}f({})",
        values.len(),
        values.iter().map(|value| format!("{value:e}")).collect::<Vec<_>>().join(", ")
    )
}

/// The distance to a primitive from `local`. Its sizes are already scaled, which is the same as
/// scaling the point down and the distance back up.
fn primitive(node: &Node) -> String {
    let mut point = String::from("local");
    if node.position != Vec3::ZERO {
        point = format!("{point} - {}", vector(&node.position.to_array()));
    }
    if node.rotation != Quat::IDENTITY {
        point = format!("unrotate({}, {point})", vector(&node.rotation.to_array()));
    }
    let (function, grid) = match node.kind {
        layout::SPHERE => ("sphere", String::new()),
        layout::BOX => ("box", String::new()),
        layout::CYLINDER => ("cylinder", String::new()),
        layout::CAPSULE => ("capsule", String::new()),
        layout::TORUS => ("torus", String::new()),
        _ => (
            "mesh",
            format!(
                ", vec3u({}, {}, {}), {}u",
                node.points.x, node.points.y, node.points.z, node.first_point
            ),
        ),
    };
    format!(
        "{} * {function}_distance({point}, {}{grid})",
        node.side,
        vector(&node.size.extend(node.cell_size).to_array())
    )
}

/// `wall_N` for each wall, of which the container is the first, and the functions of all the obstacles,
/// whose `looks` are given. Distances are positive in open space.
pub fn wall_functions(walls: &[Wall], nodes: &[Node], looks: &[(Rgb, Finish)]) -> String {
    let mut code = format!("const WALL_COUNT = {};\n", walls.len());
    for (index, wall) in walls.iter().enumerate() {
        let mut point = format!("point - walls[{index}].position");
        if wall.turns != 0 {
            point = format!("unrotate(walls[{index}].rotation, {point})");
        }
        code += &format!("fn wall_{index}(point: vec3f) -> f32 {{\n    let local = {point};\n");
        let mut stack = Vec::new();
        for (n, node) in
            nodes[wall.first_node as usize..][..wall.node_count as usize].iter().enumerate()
        {
            let value = match node.kind {
                layout::CSG_MIN | layout::CSG_MAX => {
                    let operands = stack.split_off(stack.len() - 2);
                    format!(
                        "{}(d{}, d{})",
                        if node.kind == layout::CSG_MIN { "min" } else { "max" },
                        operands[0],
                        operands[1]
                    )
                }
                _ => primitive(node),
            };
            code += &format!("    let d{n} = {value};\n");
            stack.push(n);
        }
        code += &format!("    return d{};\n}}\n", wall.node_count - 1);
    }
    let (clear, opaque): (Vec<usize>, Vec<usize>) =
        (1..walls.len()).partition(|&index| looks[index - 1].1 == Finish::Clear);
    code += &format!("const HAS_OPAQUE_WALLS = {};\n", !opaque.is_empty());
    code += &distance_function("clear_distance", walls, &clear);
    code += &distance_function("opaque_distance", walls, &opaque);
    code + &look_function(&opaque, looks)
}

/// An obstacle whose bounding sphere is further than the nearest so far is passed over.
fn distance_function(name: &str, walls: &[Wall], chosen: &[usize]) -> String {
    let mut code = format!("fn {name}(point: vec3f) -> f32 {{\n    var nearest = 4 * view.size;\n");
    for &index in chosen {
        code += &format!(
            "    if distance(point, walls[{index}].position) < nearest + {:e} {{ nearest = min(nearest, wall_{index}(point)); }}\n",
            walls[index].radius
        );
    }
    code + "    return nearest;\n}\n"
}

/// The look of the first of these obstacles, unless the point is on one that looks different.
fn look_function(chosen: &[usize], looks: &[(Rgb, Finish)]) -> String {
    let written = |(colour, finish): (Rgb, Finish)| {
        format!("Coating({}, {}u)", vector(&colour.linear().to_array()), finish as u32)
    };
    let usual = chosen.first().map_or((Rgb([0; 3]), Finish::Matt), |index| looks[index - 1]);
    let mut code = String::from("fn obstacle_look(point: vec3f) -> Coating {\n");
    for &index in chosen.iter().filter(|&index| looks[index - 1] != usual) {
        code += &format!(
            "    if wall_{index}(point) < 4 * tolerance() {{ return {}; }}\n",
            written(looks[index - 1])
        );
    }
    code + &format!("    return {};\n}}\n", written(usual))
}
