//! Writes a scene's walls as WGSL, from the same nodes that the physics evaluates.

use glam::{Quat, Vec3};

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

/// `wall_N` for each wall, of which the container is the first, and `obstacle_distance`. All are positive in open space.
pub fn wall_functions(walls: &[Wall], nodes: &[Node]) -> String {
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
    // An obstacle whose bounding sphere is further than the nearest so far is passed over.
    code += "fn obstacle_distance(point: vec3f) -> f32 {\n    var nearest = 4 * view.size;\n";
    for (index, wall) in walls.iter().enumerate().skip(1) {
        code += &format!(
            "    if distance(point, walls[{index}].position) < nearest + {:e} {{ nearest = min(nearest, wall_{index}(point)); }}\n",
            wall.radius
        );
    }
    code + "    return nearest;\n}\n"
}
