//! Going on under other conditions.

use std::sync::Arc;

use super::core::solute_field;
use super::{Simulation, State};
use crate::error::{Result, check};
use crate::model::{Model, Substance};

/// Shares what any particle holds beyond saturation among those below it, in proportion to their deficits.
fn spread_excess(amounts: &mut [i64], substance: &Substance) -> Result<()> {
    let saturation = substance.saturation();
    let sum = |part: fn(i64) -> i64| {
        amounts.iter().map(|amount| i128::from(part(amount - saturation))).sum()
    };
    let (mut excess, mut deficit): (i128, i128) =
        (sum(|over| over.max(0)), sum(|over| -over.min(0)));
    check!(
        excess <= deficit,
        "the liquid already holds more {} than it could then, and Noyes grows no crystals",
        substance.name
    );
    for amount in amounts {
        let own_deficit = i128::from((saturation - *amount).max(0));
        let share = excess * own_deficit / deficit.max(1);
        *amount = (*amount).min(saturation) + share as i64;
        excess -= share;
        deficit -= own_deficit;
    }
    Ok(())
}

impl State {
    /// For a model that differs from its own only in its conditions.
    pub(crate) fn fitted_to(mut self, model: &Model) -> Result<Self> {
        // The solver's own state follows from the old conditions.
        self.solver = None;
        for (index, substance) in model.substances.iter().enumerate() {
            let mut amounts: Vec<i64> = self.columns.get(&solute_field(index))?;
            spread_excess(&mut amounts, substance)?;
            self.columns.put(&solute_field(index), &amounts);
        }
        Ok(self)
    }
}

impl Simulation {
    /// Goes on as such a model. If that is refused, it goes on as it was.
    pub(crate) fn change_to(&mut self, model: Arc<Model>) -> Result<()> {
        let state = self.state()?.fitted_to(&model)?;
        *self = Self::restore(model, &state, self.backend())?;
        Ok(())
    }
}
