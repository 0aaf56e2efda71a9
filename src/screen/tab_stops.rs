//! The columns at which a tab stops.

const USUAL_SPACING: usize = 8;

#[derive(Debug, Default)]
pub struct TabStops {
    /// For each column from the first, whether it is a stop. Beyond these, the usual stops hold.
    chosen: Vec<bool>,
}

impl TabStops {
    fn is_at(&self, x: usize) -> bool {
        self.chosen.get(x).copied().unwrap_or(x.is_multiple_of(USUAL_SPACING))
    }

    pub fn set(&mut self, x: usize, is_stop: bool) {
        let known = self.chosen.len();
        self.chosen.extend((known..=x).map(|x| x.is_multiple_of(USUAL_SPACING)));
        self.chosen[x] = is_stop;
    }

    pub fn clear(&mut self, cols: usize) {
        self.chosen = vec![false; cols];
    }

    /// The `count`th stop right of `x`, or else `limit`.
    pub fn after(&self, x: usize, count: usize, limit: usize) -> usize {
        (x + 1..limit).filter(|&x| self.is_at(x)).nth(count - 1).unwrap_or(limit)
    }

    /// The `count`th stop left of `x`, or else the first column.
    pub fn before(&self, x: usize, count: usize) -> usize {
        (0..x).rev().filter(|&x| self.is_at(x)).nth(count - 1).unwrap_or(0)
    }
}
