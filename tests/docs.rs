//! Keeps `docs/extractors.md` equal to what the registry says. `VMAF_UPDATE=1` rewrites it.

use std::fmt::{Result, Write};

use vmaf::feature::{ExtractorInfo, extractors};

const PATH: &str = "docs/extractors.md";
const MARKER: &str = "<!-- The rest is generated: VMAF_UPDATE=1 cargo test --test docs -->\n";

fn overview(page: &mut String) -> Result {
    writeln!(page, "\n| extractor | measures | minimum size | back ends |\n|---|---|---|---|")?;
    for extractor in extractors() {
        let (name, summary, size) =
            (extractor.name(), extractor.summary(), extractor.minimum_size());
        let cuda = if extractor.has_cuda() { ", CUDA" } else { "" };
        writeln!(page, "| [`{name}`](#{name}) | {summary} | {size} | scalar, SIMD{cuda} |")?;
    }
    Ok(())
}

fn section(page: &mut String, extractor: &ExtractorInfo) -> Result {
    writeln!(page, "\n## {}\n", extractor.name())?;
    if let Some(alias) = extractor.alias() {
        writeln!(page, "Also named `{alias}`.\n")?;
    }
    let metrics = extractor.metrics().iter().map(|metric| match (metric.label(), metric.name()) {
        (label, name) if label == name => format!("`{label}`"),
        (label, name) => format!("`{label}` (`{name}`)"),
    });
    let metrics = metrics.reduce(|list, metric| format!("{list}, {metric}"));
    writeln!(page, "Metrics: {}.", metrics.as_deref().unwrap_or("none"))?;
    if !extractor.options().is_empty() {
        writeln!(page, "\n| option | takes | default | suffix | effect |\n|---|---|---|---|---|")?;
    }
    for option in extractor.options() {
        let (name, takes, default) = (option.name(), option.accepts(), option.default());
        let suffix = option.suffix().map(|word| format!("`{word}`")).unwrap_or_default();
        writeln!(page, "| `{name}` | {takes} | {default} | {suffix} | {} |", option.help())?;
    }
    Ok(())
}

#[test]
fn the_manual_lists_what_the_registry_holds() {
    let current = std::fs::read_to_string(PATH).unwrap();
    let mut page = current.split_once(MARKER).unwrap().0.to_owned() + MARKER;
    overview(&mut page).unwrap();
    extractors().iter().for_each(|extractor| section(&mut page, extractor).unwrap());
    if std::env::var_os("VMAF_UPDATE").is_some() {
        std::fs::write(PATH, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(PATH).unwrap() == page,
        "{PATH} is stale: run with VMAF_UPDATE=1"
    );
}
