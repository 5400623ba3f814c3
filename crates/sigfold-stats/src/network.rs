//! Networks of mutual information, after Margolin et al. (2006) and Lachmann et al. (2016).
//!
//! Each hub is scored against every other feature. Pairs above a threshold from the
//! [`InformationNull`] become edges, and the data-processing inequality then removes the weakest
//! edge of each triangle.
//!
//! ```
//! use sigfold_stats::{Matrix, network::RankedFeatures};
//!
//! // The second feature increases with the first, and the third decreases.
//! let values = Matrix::from_fn(3, 16, |row, column| [1.0, 2.0, -1.0][row] * column as f64);
//! let ranked = RankedFeatures::new(&values, &(0..16).collect::<Vec<_>>(), 1);
//! // Four of the sixteen cells of side 1/4 hold all points.
//! assert!((ranked.compute_information(0, 2) - 4.0_f64.ln()).abs() < 1e-9);
//! ```

mod graph;
mod inference;
mod information;
mod null;
mod ranked;

pub use graph::{Edge, find_components, prune_indirect_edges};
pub use inference::{Inference, InferredNetwork, Threshold, compute_min_recurrences};
pub use null::InformationNull;
pub use ranked::RankedFeatures;
