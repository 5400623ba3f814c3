//! The linear methods on real cohorts. The thresholds are slightly below glmnet's performance.

use crate::workspace::TestWorkspace;

#[test]
#[ignore = "needs the real cohorts"]
fn the_elastic_net_predicts_the_venetoclax_auc() {
    let workspace = TestWorkspace::with_data();
    workspace.run(
        "fit elastic-net --expr @beataml2/expression.tsv.gz --samples @beataml2/response_auc.tsv \
         --outcome Venetoclax -o out",
    );
    assert!(workspace.read_performance("out", "elastic-net", "held-out")[0] >= 0.75);
}

#[test]
#[ignore = "needs the real cohorts"]
fn ridge_discriminates_low_from_high_venetoclax_ic50() {
    let workspace = TestWorkspace::with_data();
    workspace.run(
        "fit ridge --expr @beataml2/expression.tsv.gz --samples @beataml2/response_ic50.tsv \
         --outcome Venetoclax --cut 1,10 -o out",
    );
    assert!(workspace.read_performance("out", "ridge", "held-out")[0] >= 0.89);
}

#[test]
#[ignore = "needs the real cohorts"]
fn the_held_out_c_index_of_a_two_channel_cohort_is_far_below_the_apparent_one() {
    let workspace = TestWorkspace::with_data();
    workspace.run(
        "fit elastic-net --expr @gse425-bullinger/expression.tsv.gz \
         --samples @gse425-bullinger/samples.tsv --time os_days --event os_event -o out",
    );
    let [_, low, high] = workspace.read_performance("out", "elastic-net", "held-out");
    assert!(low < 0.61 && 0.61 < high);
    assert!(workspace.read_performance("out", "elastic-net", "apparent")[0] > high);
}
