//! Scores encodes against their reference: `compare REFERENCE ENCODE...`.

use vmaf::{Comparison, ComparisonError};

fn main() -> Result<(), ComparisonError> {
    let mut files = std::env::args_os().skip(1);
    let comparison = Comparison::new(files.next().unwrap_or_default());
    for outcome in files.fold(comparison, Comparison::encode).run()? {
        println!("{}: {:.2}", outcome.encode(), outcome.mean());
        outcome.notes().iter().for_each(|note| println!("  {note}"));
    }
    Ok(())
}
