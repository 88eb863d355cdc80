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

/// `map`, with its names and labels encoded as they are in `input`, which lists the names of all
/// values or nodes, and registers.
pub(super) fn respell(
    map: &Assignment,
    input: impl Iterator<Item: AsRef<str>>,
) -> Result<Assignment, String> {
    let known: Vec<_> = input.filter(|name| !name.as_ref().is_ascii()).collect();
    let exact: HashSet<&str> = known.iter().map(AsRef::as_ref).collect();
    let spellings: HashMap<String, &str> =
        known.iter().map(|name| (composed(name.as_ref()), name.as_ref())).collect();
    let spelling = |name: &String| match spellings.get(&composed(name)) {
        Some(&known) if !exact.contains(&**name) => known.into(),
        _ => name.clone(),
    };
    let (mut map, mut seen) = (map.clone(), HashSet::new());
    for (name, label) in &mut map.choices {
        (*name, *label) = (spelling(name), label.as_ref().map(spelling));
        if !name.is_ascii() && !seen.insert(name.clone()) {
            return Err(format!("`{name}` is given twice"));
        }
    }
    map.addresses = map.addresses.into_iter().map(|it| (spelling(&it.0), it.1)).collect();
    Ok(map)
}
