//! Showing how a sweep is going, and ending it early on Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Once};
use std::time::Duration;

use annotate_snippets::Level;
use indicatif::{ProgressBar, ProgressStyle};
use regcolor_formats::Input;
use regcolor_lab::results::Status;
use regcolor_lab::{Observer, Problem};
use signal_hook::consts::SIGTERM;
use signal_hook::flag;

use crate::diagnostics::{self, Exit};

static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// A spinner on standard error, which shows only on a terminal.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    /// From now on, a first Ctrl-C or SIGTERM ends the sweep after the current functions, and a second at once.
    pub(crate) fn start(inputs: usize) -> Self {
        // If the program that embeds us has a handler, Ctrl-C is its business.
        let _ = ctrlc::set_handler(|| {
            if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(Exit::Interrupted as i32);
            }
        });
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            let _ = flag::register_conditional_default(SIGTERM, IS_INTERRUPTED.clone());
            let _ = flag::register(SIGTERM, IS_INTERRUPTED.clone());
        });
        let which =
            if inputs > 1 { format!(", input {{prefix}} of {inputs}:") } else { String::new() };
        let template =
            format!("{{spinner}} {{elapsed}}, {{human_pos}} functions{which} {{wide_msg}}");
        let bar = ProgressBar::new_spinner()
            .with_style(ProgressStyle::with_template(&template).expect("the template is valid"));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Self(bar)
    }

    pub(crate) fn was_interrupted() -> bool {
        IS_INTERRUPTED.load(Ordering::Relaxed)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

impl Observer for Progress {
    fn input(&self, number: usize, input: &Input) {
        self.0.set_prefix(number.to_string());
        self.0.set_message(regcolor_report::printable(input.name()));
    }

    fn function(&self) {
        self.0.inc(1);
    }

    fn problems(&self, problems: &[Problem]) {
        // What a peer cannot express is said in its row.
        let faults: Vec<Problem> = problems
            .iter()
            .filter(|problem| problem.status != Status::Unsupported)
            .cloned()
            .collect();
        self.0.suspend(|| diagnostics::show_all(&faults));
    }

    fn step(&self, text: &str) {
        self.0.set_message(regcolor_report::printable(text));
    }

    fn note(&self, text: &str) {
        self.0.suspend(|| diagnostics::say(Level::NOTE, text));
    }

    fn is_interrupted(&self) -> bool {
        Self::was_interrupted()
    }
}
