//! The models of many null draws in one fold, as one scorer.

use sigfold_model::{SampleScores, Scorer, scorers::gcei::classify_vote};
use sigfold_stats::{
    Matrix,
    voting::{FeatureValues, VoteRule},
};

use crate::{
    methods::gcei::fit::{GceiData, scale_genes},
    training::TrainingSet,
};

/// One cluster as fitted in one draw.
#[derive(Clone)]
pub struct ClusterRule {
    pub vote: VoteRule,
    /// The index of the group that counts the cluster, and the threshold of the cluster's vote.
    pub count: Option<(usize, Option<f64>)>,
}

/// Outputs, for each draw in order, the vote of each cluster and then the count of each group.
pub struct DrawScorer {
    genes: Vec<String>,
    quartiles: Vec<Option<[f64; 2]>>,
    draws: Vec<Vec<ClusterRule>>,
    group_count: usize,
}

impl DrawScorer {
    /// `genes` are the rows of `training` from which `data` was built.
    pub fn new(
        training: &TrainingSet,
        genes: &[usize],
        data: GceiData,
        draws: Vec<Vec<ClusterRule>>,
        group_count: usize,
    ) -> Self {
        let genes = genes.iter().map(|&gene| training.genes()[gene].clone()).collect();
        Self { genes, quartiles: data.quartiles, draws, group_count }
    }
}

impl Scorer for DrawScorer {
    fn genes(&self) -> &[String] {
        &self.genes
    }

    fn score(&self, values: &[f64]) -> SampleScores {
        self.score_rows(&Matrix::from_rows(values.len(), [values])).remove(0)
    }

    fn score_rows(&self, samples: &Matrix) -> Vec<SampleScores> {
        let (mut values, sample_count) = (samples.transpose(), samples.row_count());
        scale_genes(&mut values, &self.quartiles);
        let features = FeatureValues::new(values);
        let mut scores = Matrix::zeros(0, sample_count);
        for rules in &self.draws {
            let mut counts = Matrix::zeros(self.group_count, sample_count);
            for rule in rules {
                let votes = rule.vote.compute_votes(&features);
                if let Some((group, threshold)) = rule.count {
                    let pairs = counts.row_mut(group).iter_mut().zip(&votes);
                    pairs.for_each(|(count, &vote)| *count += classify_vote(vote, threshold));
                }
                scores.push_row(&votes);
            }
            counts.rows().for_each(|row| scores.push_row(row));
        }
        scores.transpose().rows().map(|row| row.to_vec().into()).collect()
    }
}
