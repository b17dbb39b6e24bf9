//! An order of stages, with conditions and loops, that either back end runs with no host between.

use super::stage::Stage;
use crate::error::Result;

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    Stage {
        stage: Stage,
        /// What `bench` reports its time under.
        group: &'static str,
        /// It does nothing unless the clock's phase has all of these bits.
        guard: u32,
    },
    Loop {
        /// It goes on while the phase has any of these bits.
        phases: u32,
        body: Schedule,
    },
    /// Neither writes what the other reads, so a GPU may run them at once.
    Pair([Schedule; 2]),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schedule(pub(super) Vec<Task>);

impl Schedule {
    pub fn of(group: &'static str, stages: &[Stage]) -> Self {
        Self(stages.iter().map(|&stage| Task::Stage { stage, group, guard: 0 }).collect())
    }

    pub fn sequence(parts: impl IntoIterator<Item = Self>) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }

    /// Lets a GPU run both at once. Neither may write what the other reads.
    pub fn beside(self, other: Self) -> Self {
        if self.0.is_empty() || other.0.is_empty() {
            return Self::sequence([self, other]);
        }
        Self(vec![Task::Pair([self, other])])
    }

    /// Leaves it out of a scene that has no use for it.
    pub fn only_if(self, is_needed: bool) -> Self {
        if is_needed { self } else { Self::default() }
    }

    /// Its stages do nothing unless the clock is in this phase.
    pub fn in_phase(self, phase: u32) -> Self {
        let guarded = |task| match task {
            Task::Stage { stage, group, guard } => {
                Task::Stage { stage, group, guard: guard | phase }
            }
            Task::Loop { phases, body } => Task::Loop { phases, body: body.in_phase(phase) },
            Task::Pair(pair) => Task::Pair(pair.map(|branch| branch.in_phase(phase))),
        };
        Self(self.0.into_iter().map(guarded).collect())
    }

    /// Repeats it while the clock's phase has any of these bits. Its last stage must be a single
    /// thread's, and so must the stage before the loop, if there is one: those test the condition.
    pub fn repeat_while(self, phases: u32) -> Self {
        Self(vec![Task::Loop { phases, body: self }])
    }

    /// Follows the schedule on the host. `run` runs a stage, and returns the phase after it.
    pub fn walk(
        &self,
        phase: &mut u32,
        run: &mut impl FnMut(Stage, &'static str) -> Result<u32>,
    ) -> Result<()> {
        for task in &self.0 {
            match *task {
                Task::Stage { stage, group, guard } if *phase & guard == guard => {
                    *phase = run(stage, group)?
                }
                Task::Stage { .. } => {}
                Task::Loop { phases, ref body } => {
                    while *phase & phases != 0 {
                        body.walk(phase, run)?;
                    }
                }
                Task::Pair(ref pair) => pair.iter().try_for_each(|one| one.walk(phase, run))?,
            }
        }
        Ok(())
    }

    /// Each group once, in the schedule's order.
    pub fn groups(&self) -> Vec<&'static str> {
        let mut groups = Vec::new();
        for task in &self.0 {
            let own = match task {
                Task::Stage { group, .. } => vec![*group],
                Task::Loop { body, .. } => body.groups(),
                Task::Pair(pair) => pair.iter().flat_map(Self::groups).collect(),
            };
            own.into_iter()
                .for_each(|group| groups.extend((!groups.contains(&group)).then_some(group)));
        }
        groups
    }
}
