//! Shows long work on standard error, if that is a terminal.

use std::time::Duration;

use amplimesh_scene::Stage;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 1000;

pub struct Progress(ProgressBar);

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are fixed, and tested on a terminal")
}

impl Progress {
    pub fn new() -> Self {
        let bar = ProgressBar::no_length()
            .with_style(style("{spinner} {msg} {elapsed}"))
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    pub fn show(&self, stage: Stage) {
        match stage {
            Stage::Reading => self.0.set_message("reading"),
            Stage::Building => self.0.set_message("building"),
            Stage::Writing(share) => {
                if self.0.length().is_none() {
                    self.0.set_style(style("{spinner} writing {wide_bar} {percent}%, {eta} left"));
                    self.0.set_length(STEPS);
                    self.0.reset_eta();
                }
                self.0.set_position((share * STEPS as f32) as u64);
            }
        }
    }
}
