//! Rules that merge the levels of a column.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Table;
use crate::{
    Error, Factor, Result,
    labels::{is_misspelling, is_placeholder, normalise_label},
};

/// A rule such as `stage:I=I,IA,IB;II-IV=*`. `*` matches all unlisted levels except placeholders
/// such as `unknown`; without it they keep their names. Missing values stay missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Grouping(pub String);

/// The group of each level of a column.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LevelMap {
    /// The column's name.
    pub column: String,
    /// The group of each level, in any letter case; null if the level counts as missing.
    pub levels: BTreeMap<String, Option<String>>,
    /// The group of every other level; without one, they keep their names. A fit lists the levels
    /// that `*` matched instead, so only a model of format 1 has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other: Option<String>,
}

impl Grouping {
    /// The name of the column that the rule changes.
    pub fn column(&self) -> &str {
        self.0.split(':').next().unwrap_or_default().trim()
    }

    /// Parses the rule, without expanding `*`.
    pub fn parse(&self) -> Result<LevelMap> {
        let create_syntax_error = || {
            let hint = "Write COLUMN:NAME=A,B;OTHER=C,D, with * for all remaining levels.";
            Error::new("the rule cannot be read", hint).with_location(self.format_flag())
        };
        let (_, rules) = self.0.split_once(':').ok_or_else(create_syntax_error)?;
        let mut map =
            LevelMap { column: self.column().to_owned(), levels: BTreeMap::new(), other: None };
        for rule in rules.split(';').filter(|rule| !rule.trim().is_empty()) {
            let (name, members) = rule.split_once('=').ok_or_else(create_syntax_error)?;
            let name = Some(name.trim().to_owned());
            for member in members.split(',').map(str::trim) {
                if member == "*" {
                    map.other.clone_from(&name);
                } else if map.find_group(member).is_some() {
                    let problem = format!("`{member}` is listed twice");
                    return Err(Error::new(problem, "Put each level in one group.")
                        .with_location(self.format_flag()));
                } else {
                    map.levels.insert(member.to_owned(), name.clone());
                }
            }
        }
        Ok(map)
    }

    /// Returns the rule with `*` replaced by the levels that it matches in `table`, and the
    /// listed levels that no sample has.
    pub fn resolve(&self, table: &Table) -> Result<(LevelMap, Vec<String>)> {
        let mut map = self.parse()?;
        let column = table.require_column(self.column(), &self.format_flag())?;
        let factor = column.to_factor();
        let absent_levels: Vec<String> =
            map.levels.keys().filter(|level| factor.find_level(level).is_none()).cloned().collect();
        if let Some(wildcard_group) = map.other.take() {
            self.check_wildcard(&map, &factor, &absent_levels)?;
            for level in factor.levels() {
                if map.find_group(level).is_some() {
                    continue;
                }
                // A level with the name of a group belongs to it.
                let same_name_group = map
                    .levels
                    .values()
                    .flatten()
                    .find(|group| group.eq_ignore_ascii_case(level))
                    .cloned();
                let group = same_name_group.or_else(|| {
                    (!is_placeholder(level, factor.levels())).then(|| wildcard_group.clone())
                });
                map.levels.insert(level.clone(), group);
            }
        }
        Ok((LevelMap { column: column.name().to_owned(), ..map }, absent_levels))
    }

    /// Rejects a rule whose `*` would match a level that was meant for a listed group.
    fn check_wildcard(
        &self,
        map: &LevelMap,
        factor: &Factor,
        absent_levels: &[String],
    ) -> Result<()> {
        let iter_unlisted =
            || factor.levels().iter().filter(|level| map.find_group(level).is_none());
        for member in absent_levels {
            let is_similar = |level: &&String| {
                normalise_label(level) == normalise_label(member) || is_misspelling(member, level)
            };
            let is_group_empty = map.levels.iter().all(|(level, group)| {
                *group != map.levels[member] || absent_levels.contains(level)
            });
            if let Some(level) = iter_unlisted()
                .find(is_similar)
                .or(iter_unlisted().next().filter(|_| is_group_empty))
            {
                let problem =
                    format!("no sample has `{member}`, and * would take levels such as `{level}`");
                let hint = format!(
                    "Spell the levels as the column does: {}.",
                    crate::format_truncated_list(factor.levels(), 12)
                );
                return Err(Error::new(problem, hint).with_location(self.format_flag()));
            }
        }
        Ok(())
    }

    fn format_flag(&self) -> String {
        format!("--group '{}'", self.0)
    }
}

impl LevelMap {
    /// Rewrites the column, if `table` has it.
    pub fn apply(&self, table: &mut Table) -> Result<()> {
        let Some(column) = table.find_column(&self.column) else { return Ok(()) };
        let (factor, name) = (column.require_consistent()?.to_factor(), column.name().to_owned());
        let get_group = |level: &String| {
            self.find_group(level)
                .cloned()
                .unwrap_or_else(|| Some(self.other.as_ref().unwrap_or(level).clone()))
        };
        let groups: Vec<Option<String>> = factor.levels().iter().map(get_group).collect();
        table.set_column(&name, factor.codes().iter().map(|code| groups[(*code)?].clone()));
        Ok(())
    }

    fn find_group(&self, level: &str) -> Option<&Option<String>> {
        let level = level.to_uppercase();
        self.levels
            .iter()
            .find(|(listed, _)| listed.to_uppercase() == level)
            .map(|(_, group)| group)
    }
}
