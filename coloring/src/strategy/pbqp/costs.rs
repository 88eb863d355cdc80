//! The cost matrix of an edge. Many edges share one.

/// A cost for each pair of options of two nodes. An infinite cost forbids the pair.
pub(super) struct Costs {
    /// The entries row by row, and column by column.
    lines: [Vec<f64>; 2],
    size: [usize; 2],
    most_denied: [u32; 2],
    has_prices: bool,
}

impl Costs {
    /// The matrix with these `entries`, row by row.
    pub(super) fn new(columns: usize, entries: Vec<f64>) -> Self {
        let size = [entries.len() / columns, columns];
        let mut transposed = Vec::with_capacity(entries.len());
        for column in 0..columns {
            transposed.extend(entries[column..].iter().step_by(columns));
        }
        let has_prices = entries.iter().any(|&cost| cost != 0.0 && cost.is_finite());
        let lines = [entries, transposed];
        let denied =
            |line: &[f64]| line[1..].iter().filter(|cost| cost.is_infinite()).count() as u32;
        let most_denied =
            [0, 1].map(|side| lines[1 - side].chunks(size[side]).map(denied).max().unwrap_or(0));
        Self { lines, size, most_denied, has_prices }
    }

    /// The number of rows and of columns.
    pub(super) fn size(&self) -> [usize; 2] {
        self.size
    }

    /// Row `option` for side 0, and that column for side 1.
    #[inline]
    pub(super) fn line(&self, side: usize, option: usize) -> &[f64] {
        let length = self.size[1 - side];
        &self.lines[side][option * length..][..length]
    }

    /// The most options of `side`, other than option 0, that one choice on the other side forbids.
    pub(super) fn most_denied(&self, side: usize) -> u32 {
        self.most_denied[side]
    }

    /// Whether some entry is neither 0 nor infinite.
    pub(super) fn has_prices(&self) -> bool {
        self.has_prices
    }
}
