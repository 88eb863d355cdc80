//! Finding what an answer names. It may encode a name such as `é` in another way than the input does.

use std::collections::{HashMap, HashSet};

use regcolor_core::ir::{Function, Value};
use regcolor_formats::assignment::Assignment;
use unicode_normalization::UnicodeNormalization;

fn composed(name: &str) -> String {
    name.nfc().collect()
}

/// A function's values, by their names in lower case.
pub(super) struct Names<'f>(&'f Function, HashMap<String, Vec<Value>>);

impl<'f> Names<'f> {
    pub(super) fn of(function: &'f Function) -> Self {
        let mut values = HashMap::<_, Vec<_>>::new();
        for value in function.values() {
            let key = composed(&function.value_name(value).to_lowercase());
            values.entry(key).or_default().push(value);
        }
        Self(function, values)
    }

    /// The value called `name`, in another letter case or encoding if that leaves no doubt.
    pub(super) fn find(&self, name: &str) -> Option<Value> {
        let alike = self.1.get(&composed(&name.to_lowercase()))?;
        if let &[only] = &alike[..] {
            return Some(only);
        }
        let named = || alike.iter().map(|&value| (value, self.0.value_name(value)));
        let exact = named().find(|it| it.1 == name);
        exact.or_else(|| named().find(|it| it.1.nfc().eq(name.nfc()))).map(|it| it.0)
    }
}

/// `map`, with its names encoded as those of `input` are. No two of them become one.
pub(super) fn respell(map: &Assignment, input: impl Iterator<Item: AsRef<str>>) -> Assignment {
    let known: Vec<_> = input.filter(|name| !name.as_ref().is_ascii()).collect();
    let exact: HashSet<&str> = known.iter().map(AsRef::as_ref).collect();
    let given: HashSet<&str> = map.choices.iter().map(|choice| &*choice.0).collect();
    let mut lacking: HashMap<String, &str> = (known.iter().map(AsRef::as_ref))
        .filter(|name| !given.contains(name))
        .map(|name| (composed(name), name))
        .collect();
    let mut map = map.clone();
    for (name, _) in map.choices.iter_mut().filter(|choice| !exact.contains(&*choice.0)) {
        let Some(spelling) = lacking.remove(&composed(name)) else { continue };
        if let Some(address) = map.addresses.remove(name) {
            map.addresses.insert(spelling.into(), address);
        }
        *name = spelling.into();
    }
    map
}
