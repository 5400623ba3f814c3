//! Parses arbitrary text as a model file. A model that loads is described and scores a sample.
#![no_main]

use sigfold_core::{Model, analyses::show};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(model) = Model::from_json(text, "input") {
        show::describe_model(&model);
        let sample_scores = model.scorer.score(&vec![5.0; model.scorer.genes().len()]);
        assert_eq!(sample_scores.scores.len(), model.outcomes.len());
        assert_eq!(sample_scores.details.len(), model.scorer.list_detail_names().len());
    }
});
