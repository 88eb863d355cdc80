//! Choosing the route into LLVM: the plugin, or MIR.

use annotate_snippets::Level;
use regcolor_lab::Observer;
use regcolor_lab::llvm::{Cache, Plugin, ToolError};

use crate::diagnostics::{self, Fatal};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Via {
    /// In stock LLVM's own pipeline
    Plugin,
    /// By stopping LLVM 19 before its allocator, with its scheduler off
    Mir,
}

#[derive(clap::Args)]
pub(crate) struct RouteArgs {
    /// The route into LLVM [default: plugin, or mir with a warning if LLVM's headers are missing]
    #[arg(long, ignore_case = true)]
    pub(crate) via: Option<Via>,
    /// The version of LLVM for the plugin, 19 or 22 [default: $REGCOLOR_LLVM, or the first that is installed]
    #[arg(long, value_name = "VERSION", value_parser = llvm_version)]
    llvm: Option<u32>,
    /// Run LLVM's machine verifier, as the route through MIR always does
    #[arg(long)]
    pub(crate) verify: bool,
}

fn llvm_version(text: &str) -> Result<u32, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|version| Plugin::VERSIONS.contains(version))
        .ok_or("the choices are 19, 22")
}

/// The version that `$REGCOLOR_LLVM` asks for, if any.
pub(crate) fn version_from_environment() -> Result<Option<u32>, Fatal> {
    let text = std::env::var("REGCOLOR_LLVM").ok().filter(|text| !text.trim().is_empty());
    let version = text.map(|text| llvm_version(&text)).transpose();
    version.map_err(|cause| Fatal::Other(format!("REGCOLOR_LLVM is wrong: {cause}")))
}

impl RouteArgs {
    pub(crate) fn are_default(&self) -> bool {
        self.via.is_none() && self.llvm.is_none() && !self.verify
    }

    /// The plugin, or `None` for the route through MIR. The input `needs` a version of LLVM if only
    /// that one can read it.
    pub(crate) fn plugin(
        &self,
        needs: Option<u32>,
        cache: &Cache,
        observer: &dyn Observer,
    ) -> Result<Option<Plugin>, Fatal> {
        if self.via == Some(Via::Mir) {
            return match self.llvm {
                Some(_) => Err(Fatal::Other(
                    "`--llvm` is for the plugin, not for the route through MIR".into(),
                )),
                None => Ok(None),
            };
        }
        let version = self.llvm.or(version_from_environment()?).or(needs);
        match Plugin::install(version, cache, observer) {
            Err(missing @ ToolError::Missing { .. }) if self.via.is_none() && version.is_none() => {
                diagnostics::say(
                    Level::WARNING,
                    &format!("{missing}. Going through MIR, whose figures differ."),
                );
                Ok(None)
            }
            plugin => Ok(Some(plugin?)),
        }
    }
}
