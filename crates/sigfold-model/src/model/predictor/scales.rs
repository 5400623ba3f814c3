//! The scales on which a file may be read for a model.

use sigfold_data::{Detection, RawExpression, Scale};

use crate::{Model, Result};

/// With this many genes, values that are all small can only be logarithms.
const MIN_GENOME_WIDE_GENE_COUNT: usize = 200;

/// Returns the possible scales of a file that declares none, the model's own first. There are
/// several only if the training distribution can distinguish them.
pub fn list_candidate_scales(model: &Model, file: &RawExpression) -> Result<Vec<Scale>> {
    let training_scale = model.expected_distribution().scale;
    let logged =
        if training_scale.is_logged() { training_scale } else { training_scale.to_working_scale() };
    let unlogged = if training_scale == Scale::Counts { training_scale } else { Scale::Linear };
    let is_panel = file.genes.len() < MIN_GENOME_WIDE_GENE_COUNT;
    if model.is_scale_free() {
        return Ok(vec![select_ranking_scale(model, file)?]);
    }
    if matches!(training_scale, Scale::Centred | Scale::Ct) {
        return Ok(vec![training_scale]);
    }
    if !model.has_reference_distribution() {
        let detection = Detection::new_strict(&file.values);
        // log2(x + 1) is the default of `define`; any other scale was declared.
        let is_declared = training_scale != Scale::Log2p1;
        return Ok(vec![match detection.candidates {
            [scale @ (Scale::Counts | Scale::Linear)] => *scale,
            [_] if !training_scale.is_logged() && is_panel => unlogged,
            [_] => logged,
            _ if is_declared => training_scale,
            _ => return Err(detection.to_error(&file.name)),
        }]);
    }
    Ok(match Detection::new(&file.values).candidates {
        [Scale::Counts] if training_scale != Scale::Counts => vec![Scale::Linear, Scale::Counts],
        // One corrupt value must not turn a sample of logarithms into linear values.
        [Scale::Counts | Scale::Linear] => vec![unlogged, logged],
        // Ct values may happen to fit on a scale that the model does not expect.
        [Scale::Ct, ..] => vec![if training_scale.is_logged() { logged } else { unlogged }],
        [_] if training_scale.is_logged() || !is_panel => vec![logged],
        _ if training_scale.is_logged() => vec![logged, unlogged],
        _ => vec![unlogged, logged],
    })
}

/// Selects the scale for a rank-based model. All scales order genes alike, except Ct (reversed).
fn select_ranking_scale(model: &Model, file: &RawExpression) -> Result<Scale> {
    let (distribution, detection) = (model.expected_distribution(), Detection::new(&file.values));
    let has_large_training_values = distribution.means.iter().any(|&mean| mean > 18.0);
    Ok(match (detection.candidates, distribution.scale) {
        ([Scale::Ct, ..], Scale::Ct) => Scale::Ct,
        ([Scale::Ct, _, ..], Scale::Log2) if has_large_training_values => Scale::Log2,
        ([Scale::Ct, _, ..], _) => return Err(detection.to_error(&file.name)),
        ([Scale::Log2, ..], Scale::Ct)
            if file.values.values().iter().all(|value| value.is_nan() || *value > 0.0) =>
        {
            let reason = "the model was trained on Ct values, and these could be logarithms";
            return Err(
                Detection { candidates: &[Scale::Ct, Scale::Log2], reason }.to_error(&file.name)
            );
        }
        ([Scale::Counts], training_scale) if training_scale != Scale::Counts => Scale::Linear,
        ([Scale::Log2 | Scale::Log2p1, ..], training_scale) if training_scale != Scale::Ct => {
            training_scale.to_working_scale()
        }
        (candidates, _) => candidates[0],
    })
}
