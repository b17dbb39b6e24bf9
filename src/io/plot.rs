//! Line plots, as SVG.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::combinators::WithKeyPoints;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use crate::figures::rounded;

/// Okabe and Ito's palette, which readers with any colour vision can tell apart, and then some of Tol's.
const COLOURS: [RGBColor; 12] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(136, 34, 85),
    RGBColor(153, 153, 51),
    RGBColor(51, 34, 136),
    RGBColor(68, 170, 153),
    RGBColor(150, 150, 150),
];
/// The size of a plot without its legend, in pixels.
const SIZE: (u32, u32) = (680, 460);
const FONT: (&str, u32) = ("sans-serif", 16);
/// A legend's rows, and the letters in each.
const LEGEND_ROW: i32 = 20;
const MAX_LEGEND_ROWS: usize = 19;
const MAX_LABEL_LETTERS: usize = 60;

type Area<'svg> = DrawingArea<SVGBackend<'svg>, Shift>;

#[derive(Clone, Copy, PartialEq)]
pub enum Stroke {
    Solid,
    Dashed,
    Dots,
}

pub struct Line {
    /// One that has none is not in the legend.
    label: String,
    stroke: Stroke,
    points: Vec<(f64, f64)>,
    /// For each point, the ends of its error bar.
    spreads: Vec<(f64, f64)>,
}

/// Text that XML can hold.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || "\u{fffe}\u{ffff}".contains(c), " ")
}

impl Line {
    pub fn new(label: &str, stroke: Stroke, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
        let label = printable(label).chars().take(MAX_LABEL_LETTERS).collect();
        Self { label, stroke, points, spreads: Vec::new() }
    }

    /// Each point is x, y, and the least and the greatest y. They are joined, and each is marked.
    pub fn measured(label: &str, points: impl IntoIterator<Item = [f64; 4]>) -> Self {
        let finite =
            points.into_iter().filter(|point| point.iter().all(|it| it.is_finite() && *it > 0.0));
        let (points, spreads): (Vec<_>, _) =
            finite.map(|[x, y, low, high]| ((x, y), (low, high))).unzip();
        Self { spreads, ..Self::new(label, Stroke::Solid, points) }
    }
}

/// The unit that suits times of up to this many seconds, and its size.
pub fn time_unit(longest: f64) -> (&'static str, f64) {
    match longest {
        259_200.0.. => ("d", 86_400.0),
        10_800.0.. => ("h", 3600.0),
        180.0.. => ("min", 60.0),
        _ => ("s", 1.0),
    }
}

/// A logarithmic axis has ticks at the powers of ten, and at 2 and 5 times them if it is short.
fn log_axis(low: f64, high: f64) -> WithKeyPoints<LogCoord<f64>> {
    let digits: &[f64] = if high < 300.0 * low { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let ticks = (-15..15).flat_map(|power| digits.iter().map(move |it| it * 10_f64.powi(power)));
    (low..high).log_scale().with_key_points(ticks.filter(|it| (low..high).contains(it)).collect())
}

pub struct Plot {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub lines: Vec<Line>,
    /// Both axes.
    pub logarithmic: bool,
}

impl Plot {
    /// The lines are of percent dissolved against lab time in seconds.
    pub fn of_dissolution(title: &str, mut lines: Vec<Line>) -> Self {
        let times = lines.iter().flat_map(|line| &line.points).map(|point| point.0);
        let (unit, seconds) = time_unit(times.fold(0.0, f64::max));
        lines.iter_mut().flat_map(|line| &mut line.points).for_each(|point| point.0 /= seconds);
        Self {
            title: title.into(),
            x_label: format!("lab time, {unit}"),
            y_label: "dissolved, %".into(),
            lines,
            logarithmic: false,
        }
    }

    pub fn svg(&self) -> Result<String> {
        Self::grid(std::slice::from_ref(self))
    }

    /// Two to a row.
    pub fn grid(plots: &[Self]) -> Result<String> {
        let (columns, rows) = (plots.len().clamp(1, 2), plots.len().div_ceil(2));
        let labels =
            plots.iter().flat_map(|plot| &plot.lines).map(|line| line.label.chars().count());
        let legend = labels
            .max()
            .filter(|&letters| letters > 0)
            .map_or(10, |letters| 44 + 7 * letters as u32);
        let size = ((SIZE.0 + legend) * columns as u32, SIZE.1 * rows as u32);
        let mut svg = String::new();
        let whole = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        whole.fill(&WHITE)?;
        for (plot, area) in plots.iter().zip(whole.split_evenly((rows, columns))) {
            let (chart, legend) = area.split_horizontally(SIZE.0);
            plot.draw_chart(&chart)?;
            plot.draw_legend(&legend)?;
        }
        whole.present()?;
        drop(whole);
        Ok(svg)
    }

    fn draw_chart(&self, area: &Area) -> Result<()> {
        let range = |values: Vec<f64>| {
            let extreme =
                |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick).unwrap_or(1.0);
            (extreme(f64::min), extreme(f64::max))
        };
        let (xs, mut ys): (Vec<f64>, Vec<f64>) =
            self.lines.iter().flat_map(|line| &line.points).copied().unzip();
        ys.extend(
            self.lines
                .iter()
                .flat_map(|line| &line.spreads)
                .flat_map(|&ends| <[f64; 2]>::from(ends)),
        );
        let ((left, right), (low, high)) = (range(xs), range(ys));
        if self.logarithmic {
            return self.draw(
                area,
                log_axis(left / 1.5, right * 1.5),
                log_axis(low / 2.0, high * 2.0),
            );
        }
        let height = if high > low.min(0.0) { high - low.min(0.0) } else { 1.0 };
        let right = if right > left { right } else { left + 1.0 };
        self.draw(area, left..right, 1.05 * low.min(0.0)..high + 0.05 * height)
    }

    fn draw<Axis>(&self, area: &Area, x: Axis, y: Axis) -> Result<()>
    where
        Axis: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let mut chart = ChartBuilder::on(area)
            .caption(printable(&self.title), (FONT.0, 22))
            .margin(18)
            .x_label_area_size(44)
            .y_label_area_size(76)
            .build_cartesian_2d(x, y)?;
        let tick = |&value: &f64| {
            let (scale, prefix) = [(1e9, "G"), (1e6, "M"), (1e3, "k")]
                .into_iter()
                .find(|&(scale, _)| self.logarithmic && value > 0.999 * scale)
                .unwrap_or((1.0, ""));
            format!("{}{prefix}", rounded(value / scale, 6))
        };
        chart
            .configure_mesh()
            .x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .label_style(FONT)
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .draw()?;
        for (line, &colour) in self.lines.iter().zip(COLOURS.iter().cycle()) {
            let (stride, pen) = (line.points.len() / 1000 + 1, colour.stroke_width(2));
            let points = line.points.iter().step_by(stride).chain(line.points.last()).copied();
            match line.stroke {
                Stroke::Solid => chart.draw_series(LineSeries::new(points, pen)),
                Stroke::Dashed => chart.draw_series(DashedLineSeries::new(points, 7, 5, pen)),
                Stroke::Dots => {
                    chart.draw_series(points.map(|point| Circle::new(point, 4, colour.filled())))
                }
            }?;
            for (&(x, y), &(low, high)) in line.points.iter().zip(&line.spreads) {
                chart.draw_series([PathElement::new([(x, low), (x, high)], pen)])?;
                chart.draw_series([Circle::new((x, y), 3, colour.filled())])?;
            }
        }
        Ok(())
    }

    fn draw_legend(&self, area: &Area) -> Result<()> {
        let all = self.lines.iter().zip(COLOURS.iter().cycle());
        let listed: Vec<_> = all.filter(|(line, _)| !line.label.is_empty()).collect();
        let height = |row: usize| 56 + LEGEND_ROW * row as i32;
        for (row, &(line, colour)) in listed.iter().take(MAX_LEGEND_ROWS).enumerate() {
            let (y, pen) = (height(row), colour.stroke_width(3));
            match line.stroke {
                Stroke::Solid => area.draw(&PathElement::new([(0, y), (20, y)], pen)),
                Stroke::Dashed => area.draw(&DashedPathElement::new([(0, y), (20, y)], 7, 5, pen)),
                Stroke::Dots => area.draw(&Circle::new((10, y), 4, colour.filled())),
            }?;
            area.draw_text(&line.label, &FONT.into(), (26, y - 7))?;
        }
        if let more @ 1.. = listed.len().saturating_sub(MAX_LEGEND_ROWS) {
            area.draw_text(
                &format!("and {more} more"),
                &FONT.into(),
                (0, height(MAX_LEGEND_ROWS) - 7),
            )?;
        }
        Ok(())
    }
}
