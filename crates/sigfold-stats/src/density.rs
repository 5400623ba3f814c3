//! A Gaussian kernel density estimate, and the threshold that separates its peaks.

use crate::summary;

const GRID_SIZE: usize = 512;
/// The minimum height of the second peak relative to the first, and the minimum proportion of the
/// values on each side of the antimode.
const MIN_PROPORTION: f64 = 0.1;

/// A density on a uniform grid.
#[derive(Clone, Debug)]
pub struct Density {
    /// The grid, which extends three bandwidths beyond the values.
    pub x: Vec<f64>,
    /// The density at each grid point.
    pub y: Vec<f64>,
    /// The antimode between the two highest peaks if the density is bimodal, else the highest peak.
    pub threshold: f64,
    /// Whether `threshold` is an antimode.
    pub is_bimodal: bool,
}

impl Density {
    /// Estimates the density with Silverman's bandwidth, as R's `bw.nrd0`, skipping NaN.
    /// Returns `None` if the remaining values are constant.
    pub fn new(values: &[f64]) -> Option<Self> {
        let values: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        let (sd, [low, high]) = (
            summary::compute_sd(&values).filter(|&sd| sd > 0.0)?,
            summary::compute_quartiles(&values)?,
        );
        let n = values.len() as f64;
        let bandwidth =
            0.9 * if high > low { sd.min((high - low) / 1.34) } else { sd } * n.powf(-0.2);
        let (min, max) = crate::simd::find_range(&values);
        let step = (max - min + 6.0 * bandwidth) / (GRID_SIZE - 1) as f64;
        let x: Vec<f64> =
            (0..GRID_SIZE).map(|index| min - 3.0 * bandwidth + index as f64 * step).collect();
        let compute_density = |x: &f64| {
            let z_scores =
                values.iter().map(|value| (x - value) / bandwidth).filter(|z| z.abs() < 8.0);
            z_scores.map(|z| (-0.5 * z * z).exp()).sum::<f64>()
                / (n * bandwidth * std::f64::consts::TAU.sqrt())
        };
        let y: Vec<f64> = x.iter().map(compute_density).collect();

        let mut peaks: Vec<usize> = (1..GRID_SIZE - 1)
            .filter(|&index| y[index] > y[index - 1] && y[index] >= y[index + 1])
            .collect();
        peaks.sort_by(|&a, &b| y[b].total_cmp(&y[a]));
        let first_peak = *peaks.first()?;
        let second_peak = peaks.get(1).filter(|&&index| y[index] >= MIN_PROPORTION * y[first_peak]);
        let antimode = second_peak.and_then(|&index| {
            (first_peak.min(index)..first_peak.max(index)).min_by(|&a, &b| y[a].total_cmp(&y[b]))
        });
        let antimode = antimode.filter(|&index| {
            let above_count = values.iter().filter(|&&value| value > x[index]).count() as f64;
            above_count.min(n - above_count) >= MIN_PROPORTION * n
        });
        Some(Self {
            threshold: x[antimode.unwrap_or(first_peak)],
            is_bimodal: antimode.is_some(),
            x,
            y,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distribution::compute_normal_quantile;

    fn make_normal_sample(n: usize, centre: f64) -> Vec<f64> {
        (0..n)
            .map(|index| centre + compute_normal_quantile((index as f64 + 0.5) / n as f64))
            .collect()
    }

    #[test]
    fn the_threshold_separates_equal_peaks_and_ignores_a_small_group() {
        let bimodal =
            Density::new(&[make_normal_sample(50, 0.0), make_normal_sample(50, 6.0)].concat())
                .unwrap();
        assert!(bimodal.is_bimodal && (bimodal.threshold - 3.0).abs() < 0.03);
        assert!((bimodal.y.iter().sum::<f64>() * (bimodal.x[1] - bimodal.x[0]) - 1.0).abs() < 1e-3);
        let unimodal = Density::new(&[make_normal_sample(92, 0.0), vec![9.0; 8]].concat()).unwrap();
        assert!(!unimodal.is_bimodal && unimodal.threshold.abs() < 0.03);
        assert!(Density::new(&[1.0, 1.0, f64::NAN]).is_none());
    }
}
