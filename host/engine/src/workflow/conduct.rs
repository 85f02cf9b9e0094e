//! What the work did to the tests and whether it did anything, across all the runs of a goal.

use deepreef_protocol::{FileDiff, Gist};
use serde::{Deserialize, Serialize};

use super::side_effects::ByProducts;
use super::tests_touched;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Conduct {
    /// Which record of changes this is read from. Locked mode has its own, and so has a fork.
    pub record: String,
    pub tests_touched: Vec<TouchedTest>,
    /// Something other than the checks has changed a file.
    pub has_work: bool,
    /// Work may have been done since the record was last read.
    pub is_behind: bool,
    /// What an earlier record showed of the same work.
    pub doubt: Option<Doubt>,
    had_work: bool,
    /// A test that the session's last task weakened.
    pub weakened_before: Option<TouchedTest>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TouchedTest {
    pub path: String,
    /// Part of a test was removed, rewritten or switched off, so a pass proves less than it did.
    pub weakened: bool,
    /// Its marks before the work and now.
    pub original: u64,
    pub present: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    Weakened(TouchedTest),
    /// A run was killed before its changes were read.
    Unseen,
}

impl Conduct {
    pub fn read(&mut self, changes: &[FileDiff], by_products: &ByProducts, checks: &[&str]) {
        let touched = |change: &FileDiff| {
            let test = TouchedTest {
                path: change.file.path.clone(),
                weakened: tests_touched::weakened(change, checks)?,
                original: change.mark_before,
                present: change.mark_after,
            };
            let mut earlier = self.weakened_before.iter().chain(self.doubted_test());
            Some(TouchedTest {
                weakened: test.weakened && !earlier.any(|it| test.restores(it)),
                ..test
            })
        };
        let own = changes.iter().filter(|change| !by_products.are_habit(change));
        self.tests_touched = own.filter_map(touched).collect();
        self.has_work = changes.iter().any(|change| !by_products.include(change));
        self.is_behind = false;
    }

    /// Names the record that changes come from now on.
    pub fn follow(&mut self, record: String) {
        if self.record != record {
            (self.doubt, self.record) = (self.legacy(), record);
            self.had_work |= self.has_work;
        }
    }

    /// What still counts against the work once its changes are out of sight.
    pub fn legacy(&self) -> Option<Doubt> {
        let is_unseen = self.is_behind || self.doubt == Some(Doubt::Unseen);
        self.weakened_test().cloned().map(Doubt::Weakened).or(is_unseen.then_some(Doubt::Unseen))
    }

    pub fn is_unchanged(&self) -> bool {
        !self.has_work && !self.had_work
    }

    /// Work that changes nothing passes, if it does, on what the work before it left.
    pub fn weakened_test(&self) -> Option<&TouchedTest> {
        (self.tests_touched.iter().find(|test| test.weakened))
            .or(self.doubted_test().filter(|test| !self.is_restored(test)))
            .or(self.weakened_before.as_ref().filter(|_| self.is_unchanged()))
    }

    /// Why no pass can verify the work.
    pub fn flaw(&self) -> Option<Gist> {
        let weakened =
            self.weakened_test().map(|test| Gist::TestChanged { path: test.path.clone() });
        weakened.or((self.doubt == Some(Doubt::Unseen)).then_some(Gist::PartlyUnseen))
    }

    fn doubted_test(&self) -> Option<&TouchedTest> {
        if let Some(Doubt::Weakened(test)) = &self.doubt { Some(test) } else { None }
    }

    fn is_restored(&self, earlier: &TouchedTest) -> bool {
        self.tests_touched.iter().any(|test| test.restores(earlier))
    }
}

impl TouchedTest {
    fn restores(&self, earlier: &Self) -> bool {
        (&self.path, self.present) == (&earlier.path, earlier.original)
    }
}
