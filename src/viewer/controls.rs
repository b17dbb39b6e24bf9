//! What the keys and the mouse do.

use clap::ValueEnum;
use glam::{Quat, Vec2, Vec3, Vec4};
use winit::event::{ElementState, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{Key, NamedKey};

use super::engine::Order;
use super::stage::Stage;
use super::{Area, Command};
use crate::haptics::{Drag, Mouse, Pose};
use crate::render::{Camera, Look, Style};

pub const HELP: &[(&str, &str)] = &[
    ("drag a body", "hold it and move it"),
    ("… with the wheel", "move it nearer or further"),
    ("… with Shift", "turn it"),
    ("drag, right-drag, wheel", "orbit, pan, zoom"),
    ("L, then drag", "strike lightning, and steer it"),
    ("Space, N, R", "pause, step 10 ms, reset"),
    ("S, C, X, P", "style, colour, cut-away, pass"),
    ("H, U", "home view, panel"),
    ("F12, V", "save a screenshot, record a video"),
    ("O, or drop a file", "open a scene or a mesh"),
    ("F1, Q", "this help, quit"),
    ("Esc", "close what is open, or else quit"),
];

/// How near a body a click must be, in heights of the picture. Refraction moves what is seen.
const PICK_MARGIN: f32 = 0.03;

#[derive(Default)]
enum Gesture {
    #[default]
    None,
    Orbit,
    Pan,
    Steer,
    /// `point` is where the body was taken, and moves with the pointer.
    Hold {
        body: usize,
        drag: Drag,
        point: Vec3,
    },
}

#[derive(Default)]
pub struct Controls {
    /// In the window's pixels.
    pub pointer: Vec2,
    gesture: Gesture,
    is_turning: bool,
}

impl Controls {
    pub fn held_body(&self) -> Option<usize> {
        if let Gesture::Hold { body, .. } = self.gesture { Some(body) } else { None }
    }

    pub fn is_dragging(&self) -> bool {
        !matches!(self.gesture, Gesture::None)
    }

    /// `is_over_picture` says whether no panel is under the pointer.
    pub fn point(
        &mut self,
        event: &WindowEvent,
        look: &mut Look,
        stage: &Stage,
        area: Area,
        is_over_picture: bool,
    ) {
        match *event {
            WindowEvent::ModifiersChanged(keys) => {
                self.is_turning = keys.state().shift_key() || keys.state().control_key()
            }
            WindowEvent::MouseInput { state: ElementState::Released, .. }
            | WindowEvent::Focused(false) => self.let_go(stage),
            WindowEvent::MouseInput { button, .. } if is_over_picture => {
                self.let_go(stage);
                let sight = look.camera.sight(self.pointer - area.corner, area.size);
                self.gesture = match button {
                    MouseButton::Left
                        if stage.shown.as_ref().is_some_and(|report| report.is_bolt_falling) =>
                    {
                        Gesture::Steer
                    }
                    MouseButton::Left => take(stage, &look.camera, sight),
                    _ => Gesture::Pan,
                };
            }
            WindowEvent::CursorMoved { position, .. } => {
                let pointer = Vec2::new(position.x as f32, position.y as f32);
                let moved = (pointer - std::mem::replace(&mut self.pointer, pointer)) / area.size.y;
                self.drag(moved, &mut look.camera);
                if let Gesture::Steer = self.gesture {
                    stage.engine.order(Order::Steer(self.target(stage, &look.camera, area)));
                }
            }
            WindowEvent::MouseWheel { delta, .. } => {
                let notches = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / 50.0,
                };
                if let Gesture::Hold { drag, point, .. } = &mut self.gesture {
                    let away = Vec3::Z.cross(look.camera.axes()[0]);
                    carry(drag, point, away * notches * stage.model.bounds.size().length() / 40.0);
                } else if is_over_picture {
                    look.camera.zoom(notches);
                }
            }
            _ => {}
        }
    }

    /// The point under the pointer that is as far off as the camera's target, or nearer on the floor.
    fn target(&self, stage: &Stage, camera: &Camera, area: Area) -> Vec3 {
        let sight = camera.sight(self.pointer - area.corner, area.size);
        let to_floor = Some((stage.model.bounds.min.z - camera.eye().z) / sight.z)
            .filter(|&depth| depth > 0.0);
        camera.eye() + sight * to_floor.unwrap_or(f32::INFINITY).min(camera.distance)
    }

    /// The bolt starts at the top of the picture, or far enough above its target to be seen.
    pub fn strike(&self, stage: &Stage, camera: &Camera, area: Area) {
        let (to, [_, up, facing]) = (self.target(stage, camera, area), camera.axes());
        let seen = camera.project(to, area.size);
        let from =
            to + up * seen.y.max(area.size.y / 3.0) * seen.z / camera.focal_length(area.size.y);
        stage.engine.order(Order::Strike { from, to, facing });
    }

    pub fn let_go(&mut self, stage: &Stage) {
        if let Gesture::Hold { .. } = std::mem::take(&mut self.gesture) {
            stage.engine.order(Order::Release);
        }
    }

    /// `moved` is in heights of the picture.
    fn drag(&mut self, moved: Vec2, camera: &mut Camera) {
        let [right, up, forward] = camera.axes();
        match &mut self.gesture {
            Gesture::None | Gesture::Steer => {}
            Gesture::Orbit => camera.orbit(moved),
            Gesture::Pan => camera.pan(moved),
            Gesture::Hold { drag, .. } if self.is_turning => drag.add(Pose {
                position: Vec3::ZERO,
                turn: Quat::from_scaled_axis(6.0 * (up * moved.x + right * moved.y)),
            }),
            Gesture::Hold { drag, point, .. } => {
                let depth = (*point - camera.eye()).dot(forward).abs();
                carry(
                    drag,
                    point,
                    (right * moved.x - up * moved.y) * depth / camera.focal_length(1.0),
                );
            }
        }
    }
}

fn carry(drag: &mut Drag, point: &mut Vec3, step: Vec3) {
    *point += step;
    drag.add(Pose { position: step, turn: Quat::IDENTITY });
}

/// Takes hold of the nearest body along a line of sight or, failing that, of one just beside it.
fn take(stage: &Stage, camera: &Camera, sight: Vec3) -> Gesture {
    let (eye, along) = (camera.eye(), sight.normalize());
    let measure = |&(sphere, body): &(Vec4, usize)| {
        let distance = (sphere.truncate() - eye).dot(along);
        let miss =
            ((eye + along * distance).distance(sphere.truncate()) - sphere.w).max(0.0) / distance;
        (distance > 0.0 && miss * camera.focal_length(1.0) < PICK_MARGIN)
            .then_some((miss, distance, body))
    };
    let spheres = stage.shown.iter().flat_map(|report| &report.frame.blockers);
    let nearest =
        spheres.filter_map(measure).min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let Some((_, distance, body)) = nearest else { return Gesture::Orbit };
    let (mouse, drag) = Mouse::new();
    stage.engine.order(Order::Grab(body, mouse.into()));
    Gesture::Hold { body, drag, point: eye + along * distance }
}

pub fn press(event: &WindowEvent, look: &mut Look) -> Option<Command> {
    let WindowEvent::KeyboardInput {
        event: KeyEvent { logical_key, state: ElementState::Pressed, repeat, .. },
        is_synthetic: false,
        ..
    } = event
    else {
        return None;
    };
    let name = match logical_key {
        Key::Named(NamedKey::Escape) => "escape".into(),
        Key::Named(NamedKey::F1) => "?".into(),
        Key::Named(NamedKey::F12) => "screenshot".into(),
        key => key.to_text()?.to_lowercase(),
    };
    match name.as_str() {
        "n" => return Some(Command::Step),
        _ if *repeat => {}
        " " => return Some(Command::TogglePause),
        "r" => return Some(Command::Reset),
        "h" => return Some(Command::HomeView),
        "l" => return Some(Command::Strike),
        "o" => return Some(Command::Browse),
        "v" => return Some(Command::ToggleRecording),
        "u" => return Some(Command::TogglePanel),
        "?" => return Some(Command::ToggleHelp),
        "screenshot" => return Some(Command::Screenshot),
        "escape" => return Some(Command::Close),
        "q" => return Some(Command::Quit),
        "s" => look.style = next(look.style),
        "c" if look.has_scale() => (look.colour, look.range) = (next(look.colour), None),
        "c" => look.style = Style::Particles,
        "x" => look.cut_away = !look.cut_away,
        "p" => look.pass = next(look.pass),
        _ => {}
    }
    None
}

fn next<T: ValueEnum + PartialEq + Copy>(value: T) -> T {
    let all = T::value_variants();
    all[(all.iter().position(|&other| other == value).unwrap_or(0) + 1) % all.len()]
}
