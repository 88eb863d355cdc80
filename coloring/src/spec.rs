//! Specs, `NAME[:key=value]…`, and the options that parts declare.

use regcolor_core::cost::{CalleeSavedPolicy, Prices};

use crate::engine::Engine;
use crate::registry::{PartKind, Registry};

/// The values that an option takes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum OptionKind {
    /// `on` or `off`.
    Flag,
    /// One of these words.
    Choice(Vec<String>),
    /// A finite number from 0 up.
    Number,
    /// Any text without a colon or a comma.
    Text,
    /// The name of a part, whose own options the spec may then set too.
    Part(PartKind),
    /// A number from 0 to 1.
    Share,
}

/// An option that a part declares.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OptionSpec {
    /// Its key in a spec.
    pub key: String,
    /// The values that it takes.
    pub kind: OptionKind,
    /// Its value where a spec is silent.
    pub default: String,
    /// What it does, in one line.
    pub help: String,
}

impl OptionSpec {
    /// An option of any kind.
    pub fn new(key: &str, kind: OptionKind, default: &str, help: &str) -> Self {
        Self { key: key.into(), kind, default: default.into(), help: help.into() }
    }

    /// An option that is `on` or `off`.
    pub fn flag(key: &str, default: bool, help: &str) -> Self {
        Self::new(key, OptionKind::Flag, if default { "on" } else { "off" }, help)
    }

    /// An option with a few values, of which the first is the default.
    pub fn choice(key: &str, choices: &[&str], help: &str) -> Self {
        let kind = OptionKind::Choice(choices.iter().map(|&choice| choice.into()).collect());
        Self::new(key, kind, choices.first().unwrap_or(&""), help)
    }

    /// The option `budget` of the exact parts.
    pub fn budget() -> Self {
        Self::new(
            "budget",
            OptionKind::Number,
            "1e8",
            "the most steps that an exact part may take on one graph or function",
        )
    }

    /// The options that choose a [`CalleeSavedPolicy`]. [`Settings::callee_saved`] reads them.
    pub fn callee_saved() -> [Self; 2] {
        let help = "whether a value must save enough spill code to be the first in a callee-saved register";
        let policy = Self::choice("callee-saved", &["weigh", "any"], help);
        let default = CalleeSavedPolicy::WEIGH.threshold(&Prices::DEFAULT).to_string();
        let help = "for `weigh`: how much is enough, where such a register's price is 5";
        [policy, Self::new("opening-price", OptionKind::Number, &default, help)]
    }

    /// An option that names a part.
    pub fn part(kind: PartKind, default: &str) -> Self {
        Self::new(kind.key(), OptionKind::Part(kind), default, kind.purpose())
    }

    /// The values that it takes, in words.
    pub fn choices(&self, registry: &Registry) -> String {
        match &self.kind {
            OptionKind::Flag => "on, off".into(),
            OptionKind::Choice(choices) => choices.join(", "),
            OptionKind::Number => "a number from 0 up".into(),
            OptionKind::Share => "a number from 0 to 1".into(),
            OptionKind::Text => "text".into(),
            OptionKind::Part(kind) => registry.names(*kind).join(", "),
        }
    }

    /// The usual spelling of `value`, if the option takes it.
    fn accept(&self, registry: &Registry, value: &str) -> Option<String> {
        let lower = value.to_ascii_lowercase();
        match &self.kind {
            OptionKind::Flag if ["on", "true", "yes", "1"].contains(&&*lower) => Some("on".into()),
            OptionKind::Flag => {
                ["off", "false", "no", "0"].contains(&&*lower).then(|| "off".into())
            }
            OptionKind::Choice(choices) => {
                choices.iter().find(|c| c.eq_ignore_ascii_case(value)).cloned()
            }
            OptionKind::Number => {
                value.parse().is_ok_and(|n: f64| n.is_finite() && n >= 0.0).then_some(lower)
            }
            OptionKind::Share => {
                value.parse().is_ok_and(|n: f64| (0.0..=1.0).contains(&n)).then_some(lower)
            }
            OptionKind::Text => Some(value.into()),
            OptionKind::Part(kind) => {
                registry.entry(*kind, value).ok().map(|entry| entry.name.clone())
            }
        }
    }
}

/// Why a spec names no allocator.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum SpecError {
    #[error("unknown {} `{name}`; the choices are {choices}", kind.key())]
    UnknownName { kind: PartKind, name: String, choices: String },
    #[error("`{name}` has no option `{key}`; {}", if choices.is_empty() { "it has none".into() } else { format!("the choices are {choices}") })]
    UnknownKey { name: String, key: String, choices: String },
    #[error("`{value}` is no value for `{key}`; the choices are {choices}")]
    BadValue { key: String, value: String, choices: String },
    #[error("`{item}` is not of the form key=value")]
    Syntax { item: String },
    #[error("the option `{key}` is given twice")]
    Repeated { key: String },
    #[error("{0}")]
    Refused(String),
}

/// A spec with every option given a value, for a part's factory to read.
#[derive(Clone)]
pub struct Settings<'r> {
    pub(crate) registry: &'r Registry,
    pub(crate) kind: PartKind,
    name: String,
    values: Vec<(String, String)>,
}

impl<'r> Settings<'r> {
    pub(crate) fn parse(
        registry: &'r Registry,
        kind: PartKind,
        spec: &str,
    ) -> Result<Self, SpecError> {
        let mut items = spec.split(':').map(str::trim);
        let entry = registry.entry(kind, items.next().unwrap_or_default())?;
        let mut given: Vec<(String, &str)> = Vec::new();
        for item in items {
            let (key, value) =
                item.split_once('=').ok_or_else(|| SpecError::Syntax { item: item.into() })?;
            let key = key.trim().to_ascii_lowercase();
            if given.iter().any(|pair| pair.0 == key) {
                return Err(SpecError::Repeated { key });
            }
            given.push((key, value.trim()));
        }

        let mut settings = Self { registry, kind, name: entry.name.clone(), values: Vec::new() };
        let mut pending: std::collections::VecDeque<&OptionSpec> = entry.options.iter().collect();
        while let Some(option) = pending.pop_front() {
            if settings.values.iter().any(|pair| pair.0 == option.key) {
                continue;
            }
            let value = given
                .iter()
                .find(|pair| pair.0 == option.key)
                .map_or(&*option.default, |pair| pair.1);
            let value = option.accept(registry, value).ok_or_else(|| SpecError::BadValue {
                key: option.key.clone(),
                value: value.into(),
                choices: option.choices(registry),
            })?;
            if let OptionKind::Part(kind) = option.kind {
                pending.extend(&registry.entry(kind, &value)?.options);
            }
            settings.values.push((option.key.clone(), value));
        }
        match given.into_iter().find(|pair| settings.find(&pair.0).is_none()) {
            Some((key, _)) => {
                Err(SpecError::UnknownKey { choices: settings.keys(), name: settings.name, key })
            }
            None => Ok(settings),
        }
    }

    /// An engine of the colorer, the coalescer and the heuristic that these settings choose.
    pub fn engine(&self) -> Result<Engine, SpecError> {
        Ok(Engine::new(self.colorer()?, self.coalescer()?, self.heuristic()?))
    }

    /// The name that the spec begins with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Every option with its value, defaults included.
    pub fn values(&self) -> &[(String, String)] {
        &self.values
    }

    /// The value of `key`. It is an error if no part of the spec declares that key.
    pub fn get_text(&self, key: &str) -> Result<&str, SpecError> {
        self.find(key).ok_or_else(|| {
            self.misread(key, &format!("which no part declares; the options are {}", self.keys()))
        })
    }

    /// Whether the flag `key` is on. It is an error if there is no such flag.
    pub fn get_flag(&self, key: &str) -> Result<bool, SpecError> {
        match self.get_text(key)? {
            "on" => Ok(true),
            "off" => Ok(false),
            _ => Err(self.misread(key, "as a flag, but it is declared as another kind")),
        }
    }

    /// The value of the number `key`. It is an error if there is no such number.
    pub fn get_number(&self, key: &str) -> Result<f64, SpecError> {
        let number = self.get_text(key)?.parse();
        number.map_err(|_| self.misread(key, "as a number, but it is declared as another kind"))
    }

    /// The policy that the options of [`OptionSpec::callee_saved`] choose.
    pub fn callee_saved(&self) -> Result<CalleeSavedPolicy, SpecError> {
        if self.get_text("callee-saved")? == "any" || self.find("weigh-saves") == Some("off") {
            return Ok(CalleeSavedPolicy::ANY);
        }
        let share = self.get_number("opening-price")? / Prices::DEFAULT.callee_saved;
        Ok(CalleeSavedPolicy::with_share(share))
    }

    /// The value of `key`. Empty if no part of the spec declares it.
    #[doc(hidden)]
    #[deprecated(since = "0.2.0", note = "use `get_text`, for which a misspelt key is an error")]
    pub fn text(&self, key: &str) -> &str {
        self.find(key).unwrap_or_default()
    }

    /// Whether the flag `key` is on.
    #[doc(hidden)]
    #[deprecated(since = "0.2.0", note = "use `get_flag`, for which a misspelt key is an error")]
    pub fn flag(&self, key: &str) -> bool {
        self.get_flag(key).unwrap_or_default()
    }

    /// The value of the number `key`.
    #[doc(hidden)]
    #[deprecated(since = "0.2.0", note = "use `get_number`, for which a misspelt key is an error")]
    pub fn number(&self, key: &str) -> f64 {
        self.get_number(key).unwrap_or_default()
    }

    fn find(&self, key: &str) -> Option<&str> {
        self.values.iter().find(|pair| pair.0 == key).map(|pair| &*pair.1)
    }

    fn keys(&self) -> String {
        self.values.iter().map(|pair| &*pair.0).collect::<Vec<_>>().join(", ")
    }

    /// The error for a mistake in a part's factory. The spec itself is sound.
    fn misread(&self, key: &str, how: &str) -> SpecError {
        SpecError::Refused(format!("a part of `{}` reads the option `{key}`, {how}", self.name))
    }
}
