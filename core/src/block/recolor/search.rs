//! Finding registers for the webs that satisfy more affinities.
//!
//! For each move, the heaviest first, one end takes the register of the other. A neighbor that has
//! this register takes a free one, or else the one just left, which may drive out a further neighbor.
//! Webs that were coalesced with it follow if they can. The change is kept if it saves more than it costs.

use std::ops::Range;

use super::webs::{Affinity, Partner, Web, Webs, slice};
use crate::analysis::Context;
use crate::index::{Id, IdVec, Lists};
use crate::machine::{Machine, Reg, RegSet};

/// The most webs that one change may recolor.
const MAX_CHANGED: usize = 16;
/// The steps that the search may take for each instruction, which keeps it linear.
const BUDGET: usize = 1000;
/// A smaller gain is an error of rounding.
const LEAST_GAIN: f32 = 1e-4;
const NO_SEGMENT: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct Search {
    notes: IdVec<Web, Notes>,
    /// For each segment, the next one of its web.
    next_segment: Vec<u32>,
    partners: Lists<Web, (Partner, f32)>,
    /// The neighbors of the webs that have been asked about.
    neighbors: Vec<Web>,
    /// The latest web whose neighbors each web was listed among.
    listed_for: IdVec<Web, Web>,
    /// The webs that the current change has recolored, each with its old register.
    journal: Vec<(Web, Reg)>,
    /// The best change so far, with the new registers.
    best: Vec<(Web, Reg)>,
    moves: Vec<Affinity>,
}

#[derive(Clone, Debug)]
struct Notes {
    first_segment: u32,
    segments: u32,
    neighbors: Option<Range<u32>>,
    /// The register that the web was last offered in vain.
    refused: Option<Reg>,
}

struct Trial<'a> {
    search: &'a mut Search,
    webs: &'a mut Webs,
    machine: &'a Machine,
    /// The steps that are left.
    budget: isize,
}

impl Search {
    pub(super) fn run(&mut self, cx: &Context<'_>, webs: &mut Webs) {
        let mut moves = std::mem::take(&mut self.moves);
        moves.clear();
        moves
            .extend(webs.affinities.iter().filter(|it| webs.regs[it.web] != reg(webs, it.partner)));
        if !moves.is_empty() {
            self.prepare(webs);
            moves.sort_by_key(|it| std::cmp::Reverse(it.weight.to_bits()));
            let budget = (BUDGET * cx.function().insts().len()) as isize;
            let mut trial = Trial { search: self, webs, machine: cx.machine(), budget };
            for affinity in &moves {
                trial.coalesce(affinity);
            }
        }
        self.moves = moves;
    }

    fn prepare(&mut self, webs: &Webs) {
        let count = webs.regs.len();
        self.notes.reset(
            Notes { first_segment: NO_SEGMENT, segments: 0, neighbors: None, refused: None },
            count,
        );
        self.next_segment.clear();
        self.next_segment.extend(webs.segments.iter().zip(0..).map(|(segment, number)| {
            let notes = &mut self.notes[segment.web];
            notes.segments += 1;
            std::mem::replace(&mut notes.first_segment, number)
        }));
        let forth = webs.affinities.iter().map(|it| (it.web, (it.partner, it.weight)));
        let back = webs
            .affinities
            .iter()
            .filter_map(|it| Some((it.partner.web()?, (Partner::Web(it.web), it.weight))));
        self.partners.regroup(count, forth.chain(back));
        self.neighbors.clear();
        self.listed_for.reset(Web::NONE, count);
    }
}

impl Partner {
    fn web(self) -> Option<Web> {
        match self {
            Self::Web(web) => Some(web),
            Self::Fixed(_) => None,
        }
    }
}

#[inline]
fn reg(webs: &Webs, partner: Partner) -> Reg {
    match partner {
        Partner::Web(web) => webs.regs[web],
        Partner::Fixed(reg) => reg,
    }
}

impl Trial<'_> {
    /// Gives both ends one register, if that is a gain. The end with fewer segments is tried first,
    /// and the other only if that leaves something to win.
    fn coalesce(&mut self, &Affinity { web, partner, weight }: &Affinity) {
        let regs = [self.webs.regs[web], reg(self.webs, partner)];
        if regs[0] == regs[1] || self.budget < 0 {
            return;
        }
        let mut offers = [Some((web, regs[1])), partner.web().zip(Some(regs[0]))];
        offers.sort_by_key(|it| it.map(|it| self.search.notes[it.0].segments));
        let mut most = LEAST_GAIN;
        self.search.best.clear();
        for (web, reg) in offers.into_iter().flatten() {
            if most > weight - LEAST_GAIN || self.search.notes[web].refused == Some(reg) {
                continue;
            }
            match self.recolor(web, reg, 0.0).filter(|&gain| gain > most) {
                Some(gain) => {
                    let Search { best, journal, .. } = &mut *self.search;
                    most = gain;
                    best.clear();
                    best.extend(journal.iter().map(|&(web, _)| (web, self.webs.regs[web])));
                }
                None => self.search.notes[web].refused = Some(reg),
            }
            self.undo(0);
        }
        for &(web, reg) in &self.search.best {
            self.webs.regs[web] = reg;
        }
    }

    /// Gives `reg` to `web`, and other registers to the neighbors that have it. Returns the weight
    /// of the moves that this saves. Returns `None` if it cannot be done, or would lose more than
    /// `credit`, and the caller must then undo it.
    fn recolor(&mut self, web: Web, reg: Reg, credit: f32) -> Option<f32> {
        let journal = &self.search.journal;
        if !self.webs.allowed[web].contains(reg)
            || journal.len() == MAX_CHANGED
            || journal.iter().any(|it| it.0 == web)
        {
            return None;
        }
        // `hope` is the part of the loss that partners can make good by following.
        let (old, mut gain, mut hope) = (self.webs.regs[web], 0.0, 0.0);
        for &(partner, weight) in &self.search.partners[web] {
            let theirs = self::reg(self.webs, partner);
            if theirs == reg {
                gain += weight;
            } else if theirs == old {
                gain -= weight;
                hope += if partner.web().is_some_and(|it| self.webs.allowed[it].contains(reg)) {
                    weight
                } else {
                    0.0
                };
            }
        }
        self.budget -= self.search.partners[web].len() as isize;
        if credit + gain + hope <= 0.0 || self.budget < 0 {
            return None;
        }
        self.search.journal.push((web, old));
        self.webs.regs[web] = reg;

        let mut rest = self.neighbors(web);
        while let Some(offset) = self.first_in(reg, &rest) {
            let neighbor = self.search.neighbors[rest.start as usize + offset];
            rest.start += offset as u32 + 1;
            let refuge = self.best_free(neighbor).unwrap_or(old);
            gain += self.recolor(neighbor, refuge, credit + gain + hope)?;
        }

        for index in self.search.partners.span(web).filter(|_| hope > 0.0) {
            if let (Partner::Web(partner), _) = self.search.partners.items()[index]
                && self.webs.regs[partner] == old
            {
                let mark = self.search.journal.len();
                match self.recolor(partner, reg, 0.0) {
                    Some(more) if more > 0.0 => gain += more,
                    _ => self.undo(mark),
                }
            }
        }
        Some(gain)
    }

    /// Which of these neighbors is the first whose register overlaps `reg`.
    #[inline]
    fn first_in(&self, reg: Reg, neighbors: &Range<u32>) -> Option<usize> {
        let regs = &self.webs.regs;
        let (mut all, aliases) =
            (slice(&self.search.neighbors, neighbors).iter(), self.machine.aliases(reg));
        match self.machine.has_aliases() {
            false => all.position(|&it| regs[it] == reg),
            true => all.position(|&it| aliases.contains(regs[it])),
        }
    }

    /// The register that saves `web` the most moves, of those that no neighbor has.
    fn best_free(&mut self, web: Web) -> Option<Reg> {
        let mut allowed = self.webs.allowed[web];
        allowed.remove(self.webs.regs[web]);
        allowed.first()?;
        let span = self.neighbors(web);
        let mut is_taken = [false; RegSet::CAPACITY];
        for &neighbor in slice(&self.search.neighbors, &span) {
            is_taken[self.webs.regs[neighbor].index()] = true;
        }
        let taken = self.machine.overlapping(allowed).into_iter().filter(|it| is_taken[it.index()]);
        let free = allowed - self.machine.overlapping(taken.collect());
        free.first()?;
        let partners = &self.search.partners[web];
        let saving = |wanted: Reg| {
            partners.iter().filter(|it| reg(self.webs, it.0) == wanted).map(|it| it.1).sum::<f32>()
        };
        let liked = partners.iter().map(|it| reg(self.webs, it.0)).collect::<RegSet>() & free;
        self.budget -= (partners.len() * (1 + liked.len())) as isize;
        let best =
            liked.into_iter().map(|reg| (saving(reg), reg)).max_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|it| it.1).or(free.avoid(self.machine.callee_saved()).first())
    }

    /// Where the neighbors of `web` are listed. They are found when they are first needed.
    fn neighbors(&mut self, web: Web) -> Range<u32> {
        let Search { notes, next_segment, neighbors, listed_for, .. } = &mut *self.search;
        let mut segment = notes[web].first_segment;
        let span = notes[web].neighbors.get_or_insert_with(|| {
            let first = neighbors.len() as u32;
            listed_for[web] = web;
            while segment != NO_SEGMENT {
                self.budget -= self.webs.visit_overlapping(segment, |other| {
                    if std::mem::replace(&mut listed_for[other], web) != web {
                        neighbors.push(other);
                    }
                }) as isize;
                segment = next_segment[segment as usize];
            }
            first..neighbors.len() as u32
        });
        self.budget -= span.len() as isize;
        span.clone()
    }

    fn undo(&mut self, mark: usize) {
        for (web, reg) in self.search.journal.drain(mark..) {
            self.webs.regs[web] = reg;
        }
    }
}
