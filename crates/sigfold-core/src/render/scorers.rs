//! Each scorer in text and formulas, from which a score can be computed by hand.

use sigfold_model::{
    Detail, ScorerKind,
    scorers::{
        gcei::ClusterVotes, lineage::Similarities, linear::LinearScorer, nmf::Signatures,
        pairs::PairRules, sets::GeneSetScorer,
    },
};
use sigfold_report::{Block, Cell, Table, row};
use sigfold_stats::rank;

use super::{build_weight_table, format_formulas};

const MAX_DISPLAYED_MARKERS: usize = 8;

/// Describes `scorer`. `names` are those of its scores.
pub fn describe_scorer(scorer: &ScorerKind, names: &[String]) -> Vec<Block> {
    match scorer {
        ScorerKind::Linear(scorer) => describe_linear(scorer, names),
        ScorerKind::Pairs(scorer) => describe_pairs(scorer, names),
        ScorerKind::Gcei(scorer) => describe_votes(scorer),
        ScorerKind::Lineage(scorer) => describe_similarities(scorer, names),
        ScorerKind::Sets(scorer) => describe_sets(scorer, names),
        ScorerKind::Nmf(scorer) => describe_signatures(scorer, names),
    }
}

/// Converts a sample's `detail` to a table cell.
pub fn convert_detail(detail: &Detail) -> Cell<'_> {
    match detail {
        Detail::Number(value) => value.into(),
        Detail::Integer(value) => (*value).into(),
        Detail::Label(label) => label.as_deref().into(),
    }
}

fn describe_linear(scorer: &LinearScorer, names: &[String]) -> Vec<Block> {
    let mut blocks = format_formulas(&scorer.sums, &scorer.genes, names);
    blocks.push(Block::paragraph("An unmeasured gene is imputed with its mean."));
    blocks.push(build_weight_table(&scorer.sums, "gene", &scorer.genes, names).into());
    blocks
}

fn describe_pairs(scorer: &PairRules, names: &[String]) -> Vec<Block> {
    let format_rule = |&[a, b]: &[usize; 2]| format!("[{} > {}]", scorer.genes[a], scorer.genes[b]);
    let rules: Vec<String> = scorer.pairs.iter().map(format_rule).collect();
    let mut blocks = format_formulas(&scorer.sums, &rules, names);
    blocks.push(Block::paragraph("A rule is 1 if it holds and 0 if not. With an unmeasured gene it is imputed with its mean."));
    blocks.push(build_weight_table(&scorer.sums, "rule", &rules, names).into());
    blocks
}

fn describe_sets(scorer: &GeneSetScorer, names: &[String]) -> Vec<Block> {
    let mut table = Table::new("members", "Members").header(["score", "gene", "direction"]);
    for (name, set) in names.iter().zip(&scorer.sets) {
        for (members, direction) in [(&set.up, "up"), (&set.down, "down")] {
            table = table.rows(
                members
                    .iter()
                    .map(|&gene| row![name.as_str(), scorer.genes[gene].as_str(), direction]),
            );
        }
    }
    let rule = "percentile = (rank among all genes of the sample − 0.5) / their number\n\
            score = mean percentile of the up genes − mean percentile of the down genes";
    let note = "Means are over the measured genes. A side that a set lacks counts as 0.5.";
    vec![Block::preformatted(rule), Block::paragraph(note), table.into()]
}

fn describe_votes(scorer: &ClusterVotes) -> Vec<Block> {
    let rule = format!(
        "x = (value − q1) / (q3 − q1); a gene is abnormal if x ≥ cutoff (up) or x < cutoff (down)\n\
             vote = abnormal proportion of the measured informative genes × informative / members\n\
             a cluster is abnormal if vote ≥ threshold\n\
             score = the number of abnormal clusters in the group `{}`",
        scorer.groups[0].name
    );
    let mut clusters = Table::new("cluster_rules", "Clusters").header([
        "group",
        "cluster",
        "members",
        "threshold",
        "informative",
    ]);
    for (group, cluster) in scorer
        .groups
        .iter()
        .flat_map(|group| group.clusters.iter().map(move |cluster| (group, cluster)))
    {
        let genes: Vec<&str> =
            cluster.informative.iter().map(|&gene| &*scorer.genes[gene]).collect();
        clusters.push_row(row![
            &group.name,
            &cluster.name,
            cluster.n_members,
            cluster.threshold,
            genes.join(", ")
        ]);
    }
    let members = scorer.genes.iter().zip(&scorer.members).map(|(gene, member)| {
        row![
            gene,
            if member.is_up { "up" } else { "down" },
            member.quartiles[0],
            member.quartiles[1],
            member.cutoff
        ]
    });
    let members = Table::new("member_rules", "Genes")
        .header(["gene", "direction", "q1", "q3", "cutoff"])
        .rows(members);
    vec![Block::preformatted(rule), clusters.in_terminal().into(), members.in_terminal().into()]
}

fn describe_similarities(scorer: &Similarities, names: &[String]) -> Vec<Block> {
    let (relative, similarity) = if scorer.medians.is_empty() {
        ("the log ratio", "up − down")
    } else {
        ("value − median", "up")
    };
    let rule = format!(
        "g = {relative}{}, sorted from the highest; w is a side's weight\n\
             raw = the extreme of the cumulative proportion of |g|·w minus that of |g|·(1 − w)\n\
             up, down = raw / the mean |raw| of permuted genes\n\
             similarity = {similarity}",
        if scorer.quantiles.is_empty() { "" } else { ", after the quantile step" }
    );
    let format_markers = |cell_type: usize| {
        let order = rank::sort_indices(
            &(0..scorer.weights.feature_count())
                .map(|gene| -scorer.weights.get(gene, cell_type))
                .collect::<Vec<_>>(),
        );
        order
            .iter()
            .take(MAX_DISPLAYED_MARKERS)
            .map(|&gene| &*scorer.genes[gene])
            .collect::<Vec<_>>()
            .join(", ")
    };
    let table = Table::new("cell_types", "Cell types")
        .texts("cell_type", &scorer.cell_types)
        .texts("heaviest_genes", (0..scorer.cell_types.len()).map(format_markers));
    let predictors: Vec<String> =
        scorer.predictors.iter().map(|&cell_type| scorer.cell_types[cell_type].clone()).collect();
    [
        vec![Block::preformatted(rule), table.in_terminal().into()],
        format_formulas(&scorer.sums, &predictors, names),
    ]
    .concat()
}

fn describe_signatures(scorer: &Signatures, names: &[String]) -> Vec<Block> {
    let is_scaled = scorer.units.iter().any(|&unit| unit != 1.0);
    let mut blocks = vec![Block::paragraph(format!(
        "A sample's signatures ({}) are the non-negative numbers that minimise Σ a·ln(a/â) − a + â over \
             its measured genes{}, where a is the linear expression and â the sum of loading × signature. Its \
             subtype is the one whose centroid correlates best with its standardised signatures.",
        scorer.names.join(", "),
        if is_scaled { ", each term divided by the gene's training mean" } else { "" },
    ))];
    blocks.extend(format_formulas(&scorer.sums, &scorer.names, names));
    blocks.push(tabulate_loadings(scorer).into());
    blocks
}

/// Builds `loadings.tsv`, on the linear scale of the expression.
pub fn tabulate_loadings(scorer: &Signatures) -> Table {
    let table = Table::new("loadings", "Loadings")
        .texts("gene", &scorer.genes)
        .caption("A gene's linear expression is approximated by the sum of loading × signature.");
    scorer.names.iter().zip(&scorer.loadings).fold(table, |table, (name, loadings)| {
        table
            .numbers(name, loadings.iter().zip(&scorer.units).map(|(loading, unit)| loading * unit))
    })
}
