//! Finds the detail that fills a triangle budget without passing it.

use super::draft::{Draft, Drafter};
use super::metric::Dither;
use crate::error::{Error, Result};
use crate::settings::{Detail, Length};

/// The search ends once this share of the budget is used.
const FULL: f64 = 0.95;
/// Lengths this close together are not worth telling apart.
const CLOSE: f32 = 1.02;
/// Longer than any edge, in any unit.
const LONGEST: f32 = 1e18;

struct Search<'a> {
    drafter: &'a Drafter<'a>,
    budget: u64,
    /// The fullest draft so far that fits.
    best: Draft,
}

/// The draft at `asked` if that fits, else an evenly coarser one. With `start`, an edge length is searched for from
/// there instead, finer or coarser.
pub(crate) fn fit(drafter: &Drafter, budget: u64, asked: Detail, start: Option<Length>) -> Result<Draft> {
    let mut first = None;
    if start.is_none_or(|start| Detail::EdgeLength(start) != asked) {
        first = drafter.draft(asked, Dither::NONE, budget).ok();
        if let Some(draft) = first.take_if(|draft| draft.triangles() <= budget) {
            return Ok(draft);
        }
    }
    let over = first.map(|draft| draft.triangles());
    let best = drafter.draft(Detail::Level(0), Dither::NONE, u64::MAX)?;
    if best.triangles() > budget {
        let least = best.triangles();
        return Err(Error::TooBig(format!(
            "the cage alone has {least} triangles, over the budget of {budget}: raise the budget"
        )));
    }
    let mut search = Search { drafter, budget, best };
    match (asked, start) {
        (Detail::Level(asked), _) => {
            for level in 1..asked {
                if !search.fits(Detail::Level(level), Dither::NONE) {
                    break;
                }
            }
        }
        (_, Some(start)) => search.lengths(start, None),
        (Detail::EdgeLength(length), None) => search.lengths(length, Some(over)),
    }
    Ok(search.best)
}

impl Search<'_> {
    /// The triangles at a detail, or `None` if there are far too many.
    fn count(&mut self, detail: Detail, dither: Dither) -> Option<u64> {
        let draft = self.drafter.draft(detail, dither, self.budget).ok()?;
        let count = draft.triangles();
        if (self.best.triangles() + 1..=self.budget).contains(&count) {
            self.best = draft;
        }
        Some(count)
    }

    fn fits(&mut self, detail: Detail, dither: Dither) -> bool {
        self.count(detail, dither).is_some_and(|count| count <= self.budget)
    }

    fn is_full(&self) -> bool {
        self.best.triangles() as f64 >= FULL * self.budget as f64
    }

    /// `known` is the count at `start`, if that has been tried.
    fn lengths(&mut self, start: Length, mut known: Option<Option<u64>>) {
        let at = |value: f32| Detail::EdgeLength(start.with_value(value));
        let budget = self.budget;
        // The midpoints that n-gons need may not fit.
        let Some(least) = self.count(at(LONGEST), Dither::NONE).filter(|&least| least <= budget) else { return };
        let (mut length, mut too_short, mut fitting, mut last) = (start.value(), 0.0, f32::INFINITY, None);
        while !self.is_full() && fitting > CLOSE * too_short && length > 1e-5 * start.value() && length < LONGEST {
            let count = known.take().unwrap_or_else(|| self.count(at(length), Dither::NONE));
            if count.is_some_and(|count| count <= budget) {
                fitting = length;
            } else {
                too_short = length;
            }
            // Above the least, the count goes with the inverse square of the length, between steps.
            let excess = count.map_or(f32::INFINITY, |count| {
                (count.saturating_sub(least) as f32 + 1.0) / (0.975 * (budget - least) as f32 + 1.0)
            });
            let factor = if count == last.take() { excess.powi(8) } else { excess.sqrt() };
            (length, last) = (length * factor.clamp(0.25, 4.0), count);
            length = if too_short > 0.0 && fitting.is_finite() {
                let margin = (fitting / too_short).sqrt().sqrt();
                length.clamp(too_short * margin, fitting / margin)
            } else {
                length.max(CLOSE * too_short).min(fitting / CLOSE)
            };
        }

        // Like faces all gain a segment at the same length. Only some of them may, then.
        let (mut low, mut high) = (0.0f32, 1.0);
        while !self.is_full() && too_short > 0.0 && fitting.is_finite() && high - low > 1e-3 {
            let dither = Dither { share: low.midpoint(high), factor: too_short / fitting };
            if self.fits(at(fitting), dither) {
                low = dither.share;
            } else {
                high = dither.share;
            }
        }
    }
}
