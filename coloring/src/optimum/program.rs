//! An integer program: minimize a sum with no negative cost, subject to rows `sum >= least`.

use std::fmt::Write;

use regcolor_core::id;
use regcolor_core::index::{Id, IdVec, Lists};

id!(pub(super) Variable(u32));

/// A quantity of the model. Many are known without solving anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Term {
    Zero,
    One,
    Unknown(Variable),
}

/// A variable is a whole number from 0 to `most`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Column {
    /// What it stands for, which begins its name in a file.
    pub(super) role: &'static str,
    pub(super) cost: f64,
    pub(super) most: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    /// Each coefficient is 1 or -1.
    pub(super) terms: Vec<(Variable, f64)>,
    pub(super) least: f64,
}

#[derive(Debug, Default)]
pub(super) struct Program {
    pub(super) columns: IdVec<Variable, Column>,
    pub(super) rows: Vec<Row>,
    /// What every solution costs.
    pub(super) constant: f64,
}

/// A value for each variable.
#[derive(Clone, Debug, Default)]
pub(super) struct Point(pub(super) IdVec<Variable, f64>);

impl Point {
    pub(super) fn value(&self, term: Term) -> f64 {
        match term {
            Term::Zero => 0.0,
            Term::One => 1.0,
            Term::Unknown(variable) => self.0[variable],
        }
    }
}

impl Program {
    /// A new variable from 0 to `most`.
    pub(super) fn count(&mut self, role: &'static str, cost: f64, most: usize) -> Term {
        Term::Unknown(self.columns.push(Column { role, cost, most: most as f64 }))
    }

    /// A new variable that is 0 or 1.
    pub(super) fn binary(&mut self, role: &'static str, cost: f64) -> Term {
        self.count(role, cost, 1)
    }

    /// Adds `price` times `term` to the objective.
    pub(super) fn charge(&mut self, term: Term, price: f64) {
        match term {
            Term::Zero => {}
            Term::One => self.constant += price,
            Term::Unknown(variable) => self.columns[variable].cost += price,
        }
    }

    /// Demands that the sum of `larger` is at least `margin` above the sum of `smaller`.
    pub(super) fn at_least(&mut self, larger: &[Term], smaller: &[Term], margin: f64) {
        let mut row = Row { terms: Vec::new(), least: margin };
        let signed = larger.iter().map(|&it| (it, 1.0)).chain(smaller.iter().map(|&it| (it, -1.0)));
        for (term, sign) in signed {
            match term {
                Term::Zero => {}
                Term::One => row.least -= sign,
                Term::Unknown(variable) => row.terms.push((variable, sign)),
            }
        }
        // A value that goes round a loop untouched meets itself.
        for &term in smaller.iter().filter(|term| larger.contains(term)) {
            row.terms.retain(|it| Term::Unknown(it.0) != term);
        }
        let worst = -(row.terms.iter().filter(|it| it.1 < 0.0).count() as f64);
        if worst < row.least {
            self.rows.push(row);
        }
    }

    pub(super) fn objective(&self, point: &Point) -> f64 {
        self.constant + self.columns.iter().zip(&*point.0).map(|(c, x)| c.cost * x).sum::<f64>()
    }

    /// The part of the program that is not solved by zeros, and the old name of each variable.
    ///
    /// No cost is negative, so a variable leaves 0 only to help a row. A row needs help only if
    /// zeros fail it, or if a variable that works against it may leave 0.
    pub(super) fn core(&self) -> (Self, IdVec<Variable, Variable>) {
        let opposed = self.rows.iter().enumerate().flat_map(|(index, row)| {
            row.terms.iter().filter(|it| it.1 < 0.0).map(move |it| (it.0, index))
        });
        let opposed = Lists::group(self.columns.len(), opposed);
        let mut pending: Vec<usize> =
            (0..self.rows.len()).filter(|&index| self.rows[index].least > 0.0).collect();
        let mut needs_help = vec![false; self.rows.len()];
        let mut may_rise = IdVec::filled(false, self.columns.len());
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut needs_help[index], true) {
                for &(variable, sign) in &self.rows[index].terms {
                    if sign > 0.0 && !std::mem::replace(&mut may_rise[variable], true) {
                        pending.extend(&opposed[variable]);
                    }
                }
            }
        }

        let old: IdVec<Variable, Variable> = may_rise.ids().filter(|&it| may_rise[it]).collect();
        let mut new = IdVec::filled(None, self.columns.len());
        for it in old.ids() {
            new[old[it]] = Some(it);
        }
        let rename = |row: &Row| Row {
            terms: row.terms.iter().filter_map(|it| Some((new[it.0]?, it.1))).collect(),
            least: row.least,
        };
        let rows = self.rows.iter().zip(needs_help).filter(|it| it.1).map(|it| rename(it.0));
        let columns = old.iter().map(|&it| self.columns[it]).collect();
        (Self { columns, rows: rows.collect(), constant: self.constant }, old)
    }

    pub(super) fn name(&self, variable: Variable) -> String {
        format!("{}_{}", self.columns[variable].role, variable.index())
    }

    /// The program in CPLEX's LP format. Readers disagree on constants in an objective, so a
    /// variable `one` carries ours.
    pub(super) fn to_lp(&self) -> String {
        let mut out = format!("Minimize\n score: {:e} one\n", self.constant);
        let mut line = |text: std::fmt::Arguments<'_>| _ = writeln!(out, "{text}");
        for variable in self.columns.ids() {
            line(format_args!("  + {:e} {}", self.columns[variable].cost, self.name(variable)));
        }
        line(format_args!("Subject To\n unit: one = 1"));
        for (number, row) in self.rows.iter().enumerate() {
            let signed = |it: &(Variable, f64)| {
                format!(" {} {}", if it.1 > 0.0 { '+' } else { '-' }, self.name(it.0))
            };
            let lines = row.terms.chunks(8).map(|few| few.iter().map(signed).collect::<String>());
            let sum = lines.collect::<Vec<_>>().join("\n ");
            let sum = if sum.is_empty() { " 0 one" } else { &sum };
            line(format_args!(" row_{number}:{sum} >= {}", row.least));
        }
        line(format_args!("Bounds"));
        for variable in self.columns.ids() {
            line(format_args!(" 0 <= {} <= {}", self.name(variable), self.columns[variable].most));
        }
        line(format_args!("General\n one"));
        for variable in self.columns.ids() {
            line(format_args!(" {}", self.name(variable)));
        }
        out + "End\n"
    }
}
