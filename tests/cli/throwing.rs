//! Random C++ programs that keep many values live across the edges that exceptions take.
//!
//! A program prints a checksum and how many exceptions it caught. Its floats are always small whole
//! numbers, so no operation rounds, and the output is the same on every target.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const PRELUDE: &str = r"#include <cstdio>
#define NOINLINE static __attribute__((noinline))
typedef unsigned Vector __attribute__((vector_size(16)));
struct Base { unsigned code; };
struct Derived : Base {};
template <class F> struct Guard { F leave; ~Guard() { leave(); } };
template <class F> Guard(F) -> Guard<F>;
static unsigned sum, caught;
NOINLINE unsigned note(unsigned x) noexcept { return sum = (sum ^ sum >> 15) * 2654435761u + x; }
NOINLINE unsigned risk(unsigned x) {
  switch (note(x) >> 8 & 15) {
  case 0: throw x;
  case 1: throw double(x & 255);
  case 2: throw Base{x};
  case 3: throw Derived{{~x}};
  }
  return x * 5 + 1;
}
";

/// Each handler's parameter and the number that it carries. `Derived` must precede `Base`.
const HANDLERS: [(&str, &str); 5] = [
    ("unsigned e", "e"),
    ("double e", "unsigned(e)"),
    ("Derived &e", "e.code"),
    ("const Base &e", "e.code"),
    ("...", "7u"),
];

/// The program for `seed`.
pub(crate) fn program(seed: u64) -> String {
    let mut writer = Writer { rng: Pcg64::seed_from_u64(seed), locals: vec![], functions: vec![] };
    let functions: String = (0..writer.rng.random_range(3..6)).map(|_| writer.function()).collect();
    writer.locals = vec![Type::Unsigned];
    let calls: String = (0..writer.functions.len())
        .map(|callee| (writer.call(callee), writer.functions[callee].0.fold("r")))
        .map(|(call, r)| {
            format!("try {{ auto r = {call}; note({r}); }} catch (...) {{ caught++; }}\n")
        })
        .collect();
    format!(
        "{PRELUDE}{functions}int main() {{\nfor (unsigned v0 = 0; v0 < 24; v0++) {{\n{calls}}}\n\
         std::printf(\"%08x %u\\n\", sum, caught);\n}}\n"
    )
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Unsigned,
    Double,
    Vector,
    LongDouble,
}

impl Type {
    fn name(self) -> &'static str {
        match self {
            Self::Unsigned => "unsigned",
            Self::Double => "double",
            Self::Vector => "Vector",
            Self::LongDouble => "long double",
        }
    }

    /// A value of this type made from the unsigned `number`, which is evaluated once.
    fn wrap(self, number: &str) -> String {
        match self {
            Self::Unsigned => format!("({number})"),
            Self::Vector => format!("(Vector{{1, 3, 5, 7}} * ({number}))"),
            _ => format!("({})(({number}) & 1023)", self.name()),
        }
    }

    /// An unsigned number made from all of `value`, which has this type and no side effect.
    fn fold(self, value: &str) -> String {
        match self {
            Self::Vector => format!("({value}[0] + {value}[1] * 3 + ({value}[2] ^ {value}[3]))"),
            _ => format!("unsigned({value})"),
        }
    }
}

struct Writer {
    rng: Pcg64,
    /// The types of `v0`, `v1` and so on in the current function. The first are its parameters.
    locals: Vec<Type>,
    /// The result and the parameters of `f0`, `f1` and so on. Each calls only earlier ones.
    functions: Vec<(Type, Vec<Type>)>,
}

impl Writer {
    fn any_type(&mut self) -> Type {
        match self.rng.random_range(0..30) {
            0..15 => Type::Unsigned,
            15..24 => Type::Double,
            24..29 => Type::Vector,
            _ => Type::LongDouble,
        }
    }

    fn local(&mut self) -> (String, Type) {
        let index = self.rng.random_range(0..self.locals.len());
        (format!("v{index}"), self.locals[index])
    }

    /// An unsigned expression without side effects.
    fn number(&mut self) -> String {
        let (name, kind) = self.local();
        format!("({} + {}u)", kind.fold(&name), self.rng.random_range(0..100))
    }

    /// An expression of the type `kind` without side effects: mostly just a local.
    fn value(&mut self, kind: Type) -> String {
        let found = (0..6).map(|_| self.local()).find(|local| local.1 == kind);
        found.map_or_else(|| kind.wrap(&self.number()), |local| local.0)
    }

    fn call(&mut self, callee: usize) -> String {
        let parameters = self.functions[callee].1.clone();
        let arguments: Vec<String> = parameters.into_iter().map(|it| self.value(it)).collect();
        format!("f{callee}({})", arguments.join(", "))
    }

    fn function(&mut self) -> String {
        let (count, result) = (self.rng.random_range(5..=30), self.any_type());
        let arity = self.rng.random_range(1..=count.min(20));
        self.locals = (0..arity).map(|_| self.any_type()).collect();
        let parameters = self.locals.clone();
        let list: Vec<String> =
            parameters.iter().enumerate().map(|(at, it)| format!("{} v{at}", it.name())).collect();
        let name = format!("f{}", self.functions.len());
        let mut text = format!("NOINLINE {} {name}({}) {{\n", result.name(), list.join(", "));
        for index in arity..count {
            let kind = self.any_type();
            let start = kind.wrap(&format!("note({})", self.number()));
            text += &format!("{} v{index} = {start};\n", kind.name());
            self.locals.push(kind);
        }
        text += &(self.attempt(2) + &self.block(1));
        for (index, kind) in self.locals.iter().enumerate() {
            text += &format!("note({});\n", kind.fold(&format!("v{index}")));
        }
        self.functions.push((result, parameters));
        format!("{text}return {};\n}}\n", self.value(result))
    }

    /// Changes a local, and cannot throw.
    fn update(&mut self) -> String {
        let (name, kind) = self.local();
        let (a, b) = (self.value(kind), self.value(kind));
        match kind {
            _ if self.rng.random_ratio(1, 4) => format!("{name} = {a};\n"),
            Type::Unsigned | Type::Vector => format!("{name} = {name} * 3 + ({a} ^ {b} >> 3);\n"),
            _ => format!("{name} = {};\n", kind.wrap(&format!("unsigned({a} * {b} + {name})"))),
        }
    }

    /// Gives a call's result to a local, which keeps its old value if the call throws.
    fn assignment(&mut self) -> String {
        let (name, kind) = self.local();
        let callee = self.rng.random_range(0..=self.functions.len() * 3 / 2);
        let (call, result) = match self.functions.get(callee) {
            Some(&(result, _)) => (self.call(callee), result),
            None => (format!("risk({})", self.number()), Type::Unsigned),
        };
        let new = if result == kind { "r".into() } else { kind.wrap(&result.fold("r")) };
        let (block, old) = (format!("{{ auto r = {call}; {name} = {new}; }}"), kind.fold(&name));
        match self.rng.random_ratio(1, 3) {
            true => format!("try {block} catch (...) {{ caught++; note({old}); }}\n"),
            false => block + "\n",
        }
    }

    fn attempt(&mut self, depth: u32) -> String {
        let mut text = format!("try {{\n{}{}}}", self.assignment(), self.block(depth));
        let certain = self.rng.random_range(0..HANDLERS.len());
        for (index, (parameter, code)) in HANDLERS.into_iter().enumerate() {
            if index == certain || self.rng.random_ratio(1, 3) {
                let (seen, body) = (self.number(), self.block(depth / 2));
                text +=
                    &format!(" catch ({parameter}) {{\ncaught++;\nnote({code} + {seen});\n{body}");
                if self.rng.random_ratio(1, 3) {
                    text += &format!("if ({} & 1) throw;\n", self.number());
                }
                text += "}";
            }
        }
        text + "\n"
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.rng.random_range(1..4)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let (number, inner) = (self.number(), depth.saturating_sub(1));
        match self.rng.random_range(0..if depth == 0 { 3 } else { 9 }) {
            0 | 1 => self.update(),
            2 => self.assignment(),
            3 | 4 => self.attempt(inner),
            5 | 6 => {
                let (leave, body) = (self.update(), self.block(inner) + &self.assignment());
                format!("{{\nGuard guard{{[&] {{\nnote({number});\n{leave}}}}};\n{body}}}\n")
            }
            7 => {
                let (body, stop) = (self.block(inner), self.number());
                format!(
                    "for (unsigned n = {number} % 3 + 1; n--;) {{\n{body}\
                     if ({stop} % 5 == 0) break;\n}}\n"
                )
            }
            _ => {
                let [a, b, c, d] = [inner, 0, 0, 0].map(|depth| self.block(depth));
                format!(
                    "switch ({number} % 6) {{\ncase 0:\n{a}break;\ncase 1:\n{b}case 2:\n{c}break;\n\
                     case 3:\n{d}break;\ncase 4:\nthrow Base{{{number}}};\n}}\n"
                )
            }
        }
    }
}
