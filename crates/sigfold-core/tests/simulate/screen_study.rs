//! Simulated studies for `screen`: the first feature has a known effect, and the others have none.

use rayon::prelude::*;
use sigfold_data::{Covariates, Diagnostics, Factor, Groups, Outcome, cohort::Design};
use sigfold_learn::{
    NoProgress,
    screening::{Screen, ScreenResults, TreatmentArms},
};
use sigfold_stats::{
    Matrix,
    distribution::compute_normal_cdf,
    random::{
        Rng, {self},
    },
    rank::sort_indices,
    screen::Correlation,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Response {
    /// Exponential times, about 30% of them censored.
    Survival,
    Binary,
    /// About 15% positives.
    Unbalanced,
    Pearson,
    Spearman,
    /// A log-normal outcome, tested by Pearson's r.
    SkewedPearson,
    /// Three correlated outcomes, in two of which a fifth of the values are missing.
    Panel,
    ThreeGroups,
}

/// A variable that influences both the features and the outcome, and is passed to the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Confounder {
    Unadjusted,
    Covariate,
    Strata,
    Cohorts,
    Pairs,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    Normal,
    LogNormal,
    /// This many ones among zeros.
    Carriers(usize),
    /// This many log-normal values among zeros.
    Sparse(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct ScreenStudy {
    pub response: Response,
    pub confounder: Confounder,
    pub feature: Feature,
    /// The coefficient of the first feature or, in a trial, of its product with treatment.
    pub slope: f64,
    pub is_trial: bool,
    pub sample_count: usize,
    pub feature_count: usize,
    pub permutation_count: usize,
}

pub fn draw_uniform(rng: &mut Rng) -> f64 {
    compute_normal_cdf(random::draw_normal(rng))
}

pub fn create_factor(codes: impl Iterator<Item = usize>) -> Factor {
    let labels = Vec::from_iter(codes.map(|code| format!("L{code:05}")));
    Factor::new(labels.iter().map(|label| Some(label.as_str())))
}

impl Confounder {
    /// Returns a design without outcomes, and the confounder's contribution to each sample.
    pub fn create_design(self, sample_count: usize, rng: &mut Rng) -> (Design, Vec<f64>) {
        let ids = Vec::from_iter((0..sample_count).map(|index| format!("S{index:05}")));
        let mut design = Design::from_outcomes(&ids, Vec::new());
        let level_size = match self {
            Self::Unadjusted => return (design, vec![0.0; sample_count]),
            Self::Covariate => 1,
            Self::Pairs => 2,
            Self::Strata | Self::Cohorts => sample_count / 4,
        };
        let iter_levels = || (0..sample_count).map(|index| index / level_size);
        let level_effects = Vec::from_iter(iter_levels().map(|_| 0.5 * random::draw_normal(rng)));
        match self {
            Self::Covariate => {
                design
                    .table
                    .set_column("age", level_effects.iter().map(|age| Some(format!("{age:.6}"))));
                design.covariates = Covariates::new(&design.table, &["age".to_owned()]).unwrap();
            }
            Self::Cohorts => design.cohorts = create_factor(iter_levels()),
            _ => design.strata = Some(create_factor(iter_levels())),
        }
        (design, iter_levels().map(|level| level_effects[level]).collect())
    }
}

impl ScreenStudy {
    pub fn new(response: Response, confounder: Confounder, feature: Feature, slope: f64) -> Self {
        Self {
            response,
            confounder,
            feature,
            slope,
            is_trial: false,
            sample_count: 100,
            feature_count: 21,
            permutation_count: 0,
        }
    }

    pub fn describe(&self) -> String {
        let Self { response, confounder, feature, sample_count, .. } = self;
        let trial = if self.is_trial { ", interaction" } else { "" };
        format!("{response:?}, {feature:?}, {confounder:?}{trial}, n = {sample_count}")
    }

    /// Screens a data set for each seed in `0..run_count`, and applies `summarise` to each.
    pub fn run<T: Send>(
        &self,
        run_count: u64,
        summarise: impl Fn(&Screen, &ScreenResults) -> T + Sync,
    ) -> Vec<T> {
        (0..run_count).into_par_iter().map(|seed| self.run_once(seed, &summarise)).collect()
    }

    fn run_once<T>(&self, seed: u64, summarise: impl Fn(&Screen, &ScreenResults) -> T) -> T {
        let rng = &mut random::create_stream(seed, 20);
        let (mut design, shifts) = self.confounder.create_design(self.sample_count, rng);
        let rows = (0..self.feature_count).map(|_| self.draw_feature(&shifts, rng));
        let values = Matrix::from_rows(self.sample_count, rows);
        let predictors = Vec::from_iter(shifts.iter().enumerate().map(|(index, shift)| {
            let (x, arm) = (values[(0, index)], (index % 2) as f64);
            // In a trial, the feature is also prognostic and the treatment has an effect.
            shift
                + if self.is_trial {
                    0.3 * (x - arm) + self.slope * x * arm
                } else {
                    self.slope * x
                }
        }));
        let groups = (self.response == Response::ThreeGroups).then(|| {
            let latent = predictors.iter().map(|predictor| predictor + random::draw_normal(rng));
            let codes = latent.map(|value| usize::from(value > -0.43) + usize::from(value > 0.43));
            Groups { name: "group".into(), labels: create_factor(codes) }
        });
        design.outcomes = self.draw_outcomes(&predictors, rng);

        let names = Vec::from_iter((0..self.feature_count).map(|row| format!("F{row}")));
        let labels = create_factor((0..self.sample_count).map(|index| index % 2));
        let arms =
            TreatmentArms { groups: Groups { name: "arm".into(), labels }, treated_level: 1 };
        let screen = Screen {
            groups: groups.as_ref(),
            treatment: self.is_trial.then_some(&arms),
            correlation: match self.response {
                Response::Pearson | Response::SkewedPearson => Correlation::Pearson,
                _ => Correlation::Spearman,
            },
            permutation_count: self.permutation_count,
            seed,
            ..Screen::new(&names, &values, &design)
        };
        summarise(&screen, &screen.run(&NoProgress, &mut Diagnostics::default()).unwrap())
    }

    fn draw_feature(&self, shifts: &[f64], rng: &mut Rng) -> Vec<f64> {
        let latent = Vec::from_iter(shifts.iter().map(|shift| shift + random::draw_normal(rng)));
        match self.feature {
            Feature::Normal => latent,
            Feature::LogNormal => latent.into_iter().map(f64::exp).collect(),
            Feature::Carriers(count) | Feature::Sparse(count) => {
                let mut values = vec![0.0; latent.len()];
                for &index in sort_indices(&latent).iter().rev().take(count) {
                    let is_sparse = self.feature == Feature::Sparse(count);
                    values[index] =
                        if is_sparse { (0.5 * random::draw_normal(rng)).exp() } else { 1.0 };
                }
                values
            }
        }
    }

    fn draw_outcomes(&self, predictors: &[f64], rng: &mut Rng) -> Vec<Outcome> {
        let draw_class =
            |log_odds: f64, rng: &mut Rng| draw_uniform(rng) * (1.0 + (-log_odds).exp()) < 1.0;
        let create_binary = |classes: Vec<bool>| {
            Outcome::new_binary("y", ["0", "1"], &Vec::from_iter(classes.into_iter().map(Some)))
        };
        let values = Vec::from_iter(predictors.iter().map(|mean| mean + random::draw_normal(rng)));
        vec![match self.response {
            Response::ThreeGroups => return Vec::new(),
            Response::Survival => {
                let draw_time = |predictor: &f64| {
                    let [event_time, censoring_time] =
                        [predictor.exp(), 0.43].map(|rate| -draw_uniform(rng).ln() / rate);
                    (event_time.min(censoring_time), event_time <= censoring_time)
                };
                let (times, events) = predictors.iter().map(draw_time).unzip();
                Outcome::new_survival("time", "event", times, events)
            }
            Response::Binary if self.confounder == Confounder::Pairs => {
                let is_first_case =
                    predictors.chunks(2).map(|pair| draw_class(pair[0] - pair[1], rng));
                create_binary(is_first_case.flat_map(|is_case| [is_case, !is_case]).collect())
            }
            Response::Binary | Response::Unbalanced => {
                let intercept = if self.response == Response::Binary { 0.0 } else { -1.75 };
                create_binary(predictors.iter().map(|x| draw_class(intercept + x, rng)).collect())
            }
            Response::Pearson | Response::Spearman => Outcome::new_continuous("y", values),
            Response::SkewedPearson => {
                Outcome::new_continuous("y", values.into_iter().map(f64::exp).collect())
            }
            Response::Panel => {
                let mut outcomes = vec![Outcome::new_continuous("a", values.clone())];
                for name in ["b", "c"] {
                    let perturb_value = |value: &f64| match draw_uniform(rng) < 0.2 {
                        true => f64::NAN,
                        false => value + random::draw_normal(rng),
                    };
                    outcomes.push(Outcome::new_continuous(
                        name,
                        values.iter().map(perturb_value).collect(),
                    ));
                }
                return outcomes;
            }
        }]
    }
}
