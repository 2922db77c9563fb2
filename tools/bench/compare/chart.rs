//! The ratios as an SVG bar chart, on a log scale.

use crate::report::{Comparison, three_digits};

const LABELS_WIDTH: f64 = 470.0;
const PLOT_WIDTH: f64 = 340.0;
/// Room for the longest bar's figure.
const MARGIN: f64 = 50.0;
const LINE_HEIGHT: f64 = 17.0;
/// Longer bars are cut off, so that the ratios near 1 can be told apart.
const SCALE: [f64; 2] = [1.0 / 16.0, 64.0];
const TARGET: f64 = 2.0;

// Middle tones, which show on white and on black.
const GREY: &str = "#768390";
const GREEN: &str = "#2da44e";
const AMBER: &str = "#c69026";
const RED: &str = "#e5534b";

pub fn svg(comparisons: &[Comparison]) -> String {
    let (width, height) =
        (LABELS_WIDTH + PLOT_WIDTH + MARGIN, LINE_HEIGHT * (comparisons.len() as f64 + 2.0));
    let mut elements = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11" fill="{GREY}">"#
        ),
        text(LABELS_WIDTH - 8.0, 0, "end", "A bar to the right favours cellfs"),
    ];
    for (ratio, dashes) in [(1.0, "none"), (TARGET, "3")] {
        let x = position(ratio);
        elements.push(text(x, 0, "middle", &format!("{ratio}x")));
        elements.push(format!(
            r#"<path d="M{x:.1} {LINE_HEIGHT}V{height}" stroke="{GREY}" stroke-dasharray="{dashes}"/>"#
        ));
    }
    for (line, comparison) in (1..).zip(comparisons) {
        elements.extend(bar(line, comparison));
    }
    elements.join("\n") + "\n</svg>\n"
}

fn bar(line: u32, &Comparison { workload, peer, ratio, .. }: &Comparison) -> [String; 3] {
    let (left, right) = (position(ratio.min(1.0)), position(ratio.max(1.0)));
    let colour = match ratio {
        TARGET.. => GREEN,
        1.0.. => AMBER,
        _ => RED,
    };
    let title = workload.title_and_unit().0.replace('`', "").replace('&', "&amp;").replace('<', "&lt;");
    let (top, width) = (LINE_HEIGHT * f64::from(line) + 3.0, right - left);
    [
        text(LABELS_WIDTH - 8.0, line, "end", &format!("{title} · {peer}")),
        format!(r#"<rect x="{left:.1}" y="{top}" width="{width:.1}" height="11" fill="{colour}"/>"#),
        // Clear of the target's line.
        text(right.max(position(TARGET)) + 4.0, line, "start", &(three_digits(ratio) + "x")),
    ]
}

fn position(ratio: f64) -> f64 {
    let [least, most] = SCALE;
    LABELS_WIDTH + PLOT_WIDTH * (ratio.clamp(least, most) / least).log(most / least)
}

fn text(x: f64, line: u32, anchor: &str, words: &str) -> String {
    let baseline = LINE_HEIGHT * f64::from(line) + 12.0;
    format!(r#"<text x="{x:.1}" y="{baseline}" text-anchor="{anchor}">{words}</text>"#)
}
