//! Line plots, as SVG.

use anyhow::Result;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

/// From Okabe and Ito's palette, which readers with any colour vision can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Stroke {
    Solid,
    Dashed,
    Dots,
}

pub struct Line {
    label: String,
    stroke: Stroke,
    points: Vec<(f64, f64)>,
}

impl Line {
    pub fn new(label: &str, stroke: Stroke, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
        Self { label: label.into(), stroke, points }
    }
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
    pub fn svg(&self) -> Result<String> {
        let range = |coordinate: fn(&(f64, f64)) -> f64| {
            let values = || self.lines.iter().flat_map(|line| &line.points).map(coordinate);
            (values().reduce(f64::min).unwrap_or(1.0), values().reduce(f64::max).unwrap_or(1.0))
        };
        let ((left, right), (low, high)) = (range(|point| point.0), range(|point| point.1));
        if self.logarithmic {
            return self
                .draw((left / 1.5..right * 1.5).log_scale(), (low / 2.0..high * 4.0).log_scale());
        }
        // The legend goes in the room above the lines.
        let height = if high > low.min(0.0) { high - low.min(0.0) } else { 1.0 };
        let top = high + height * (0.08 + 0.11 * self.lines.len() as f64);
        self.draw(left..if right > left { right } else { left + 1.0 }, 1.05 * low.min(0.0)..top)
    }

    fn draw<Axis>(&self, x: Axis, y: Axis) -> Result<String>
    where
        Axis: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, (760, 460)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption(
                self.title.replace(|c: char| c.is_control() || "\u{fffe}\u{ffff}".contains(c), " "),
                ("sans-serif", 22),
            )
            .margin(18)
            .x_label_area_size(44)
            .y_label_area_size(76)
            .build_cartesian_2d(x, y)?;
        let tick =
            |value: &f64| format!("{value:.5e}").parse::<f64>().unwrap_or(*value).to_string();
        chart
            .configure_mesh()
            .x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .label_style(("sans-serif", 16))
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .draw()?;
        for (line, &colour) in self.lines.iter().zip(COLOURS.iter().cycle()) {
            let (stride, pen) = (line.points.len() / 1000 + 1, colour.stroke_width(2));
            let points = line.points.iter().step_by(stride).chain(line.points.last()).copied();
            let series = match line.stroke {
                Stroke::Solid => chart.draw_series(LineSeries::new(points, pen)),
                Stroke::Dashed => chart.draw_series(DashedLineSeries::new(points, 7, 5, pen)),
                Stroke::Dots => {
                    chart.draw_series(points.map(|point| Circle::new(point, 4, colour.filled())))
                }
            };
            series?.label(&line.label).legend(move |(x, y)| {
                Rectangle::new([(x, y - 3), (x + 16, y + 3)], colour.filled())
            });
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperLeft).label_font(("sans-serif", 16)).draw()?;
        area.present()?;
        drop((chart, area));
        Ok(svg)
    }
}
