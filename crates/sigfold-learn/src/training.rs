//! The data that a method can access while it is fitted.

mod alignment;
mod inner_folds;
mod problem;
mod set;

pub(crate) use alignment::Alignment;
pub(crate) use inner_folds::{InnerFold, iter_inner_folds};
pub use problem::RegressionProblem;
pub(crate) use set::STEPS_PER_FIT;
pub use set::{FitMode, TrainingSet};

pub use crate::family::Regression;
