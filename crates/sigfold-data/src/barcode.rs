//! TCGA barcodes, which identify a patient, a sample, or a portion of a sample.

use std::collections::HashMap;

/// The tumour sample types, in order of preference to represent a patient: primary solid,
/// primary in blood and in marrow, new primary, recurrent, metastatic.
const TUMOUR_TYPES: [u8; 10] = [1, 3, 9, 5, 2, 4, 40, 6, 7, 8];

/// A barcode of TCGA or TARGET, in any letter case and with dots or underscores for hyphens.
///
/// ```
/// let barcode = sigfold_data::table::Barcode::parse("tcga.ab.2802.03A.01T").unwrap();
/// assert_eq!((barcode.patient.as_str(), barcode.sample_type), ("TCGA-AB-2802", Some(3)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Barcode {
    /// The first three fields.
    pub patient: String,
    /// 1 to 9 are tumours, 10 to 19 normal tissue.
    pub sample_type: Option<u8>,
    full_id: String,
}

impl Barcode {
    /// Parses a barcode; `None` for any other id.
    pub fn parse(id: &str) -> Option<Self> {
        id.get(..4).filter(|prefix| {
            ["tcga", "targ"].iter().any(|project| project.eq_ignore_ascii_case(prefix))
        })?;
        let full_id = id.to_uppercase().replace(['.', '_'], "-");
        let fields: Vec<&str> = full_id.split('-').collect();
        let (&[project, site, participant], rest) = fields.split_first_chunk()?;
        let sample_type = match rest.first() {
            Some(field) => Some(field.get(..2)?.parse().ok()?),
            None => None,
        };
        let is_valid = full_id.is_ascii()
            && matches!(
                (project, site.len(), participant.len()),
                ("TCGA", 2, 4) | ("TARGET", 2, 6)
            );
        is_valid.then(|| Self {
            patient: fields[..3].join("-"),
            sample_type,
            full_id: full_id.clone(),
        })
    }

    /// Returns the tumour type's rank, where lower is preferred; `None` for non-tumour samples.
    fn get_tumour_rank(&self) -> Option<usize> {
        self.sample_type.map_or(Some(0), |sample_type| {
            TUMOUR_TYPES.iter().position(|&tumour| tumour == sample_type)
        })
    }

    /// Returns whether each id is a barcode that does not represent its patient: normal tissue, or
    /// a tumour after the first by sample type and then by barcode.
    pub fn flag_secondary(ids: &[String]) -> Vec<bool> {
        let barcodes: Vec<Option<Self>> = ids.iter().map(|id| Self::parse(id)).collect();
        let mut representatives: HashMap<&str, (usize, &str)> = HashMap::new();
        for barcode in barcodes.iter().flatten() {
            if let Some(candidate) =
                barcode.get_tumour_rank().map(|rank| (rank, barcode.full_id.as_str()))
            {
                representatives
                    .entry(&barcode.patient)
                    .and_modify(|best| *best = candidate.min(*best))
                    .or_insert(candidate);
            }
        }
        // Without any tumour sample, the other samples are the intended subject of the analysis.
        let is_secondary = |barcode: &Self| {
            !representatives.is_empty()
                && representatives
                    .get(&*barcode.patient)
                    .is_none_or(|best| best.1 != barcode.full_id)
        };
        barcodes.iter().map(|barcode| barcode.as_ref().is_some_and(is_secondary)).collect()
    }

    /// Returns for each of `ids` the rows whose barcode is of the same sample or, where either side
    /// names only patients, of the tumour that represents the patient.
    pub(crate) fn match_rows(ids: &[String], cells: &[&str]) -> Vec<Vec<usize>> {
        let barcodes: Vec<Option<Self>> = ids.iter().map(|id| Self::parse(id)).collect();
        let mut patients_by_code: HashMap<&str, Vec<&str>> = HashMap::new();
        for patient in barcodes.iter().flatten().map(|barcode| barcode.patient.as_str()) {
            patients_by_code.entry(&patient[patient.len() - 4..]).or_default().push(patient);
        }
        // Supplements often give the last four characters alone.
        let are_codes = cells.iter().all(|cell| cell.len() == 4 || crate::cell::is_missing(cell));
        let parse_short_code = |cell: &str| {
            let patients = patients_by_code.get(&*cell.to_uppercase()).filter(|_| are_codes)?;
            Self::parse(patients[0])
                .filter(|_| patients.iter().all(|patient| *patient == patients[0]))
        };
        let mut rows: HashMap<String, Vec<(usize, Self)>> = HashMap::new();
        for (row, cell) in cells.iter().enumerate() {
            if let Some(barcode) = Self::parse(cell).or_else(|| parse_short_code(cell)) {
                rows.entry(barcode.patient.clone()).or_default().push((row, barcode));
            }
        }
        let find_rows = |(barcode, is_secondary): (&Option<Self>, bool)| {
            let barcode = barcode.as_ref()?;
            let compute_distance = |other: &Self| match (barcode.sample_type, other.sample_type) {
                (Some(a), Some(b)) if a == b => Some(usize::from(
                    !barcode.full_id.starts_with(&other.full_id)
                        && !other.full_id.starts_with(&barcode.full_id),
                )),
                (Some(_), Some(_)) => None,
                (Some(_), None) => (!is_secondary).then_some(2),
                (None, _) => other.get_tumour_rank(),
            };
            let rows = rows.get(&barcode.patient)?;
            let min_distance = rows.iter().filter_map(|row| compute_distance(&row.1)).min()?;
            Some(
                rows.iter()
                    .filter(|row| compute_distance(&row.1) == Some(min_distance))
                    .map(|row| row.0)
                    .collect(),
            )
        };
        barcodes
            .iter()
            .zip(Self::flag_secondary(ids))
            .map(|pair| find_rows(pair).unwrap_or_default())
            .collect()
    }
}
