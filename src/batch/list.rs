//! Lists of pairs, as people and spreadsheets save them.

use std::fs::File;
use std::io::Read;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use indexmap::IndexMap;

use super::Pair;
use crate::ComparisonError;

/// Room for about a million pairs.
const MAX_SIZE: u64 = 256 << 20;
const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many rows of titles may stand above the headings.
const MAX_TITLES: usize = 20;

/// The headings of each column, the clearest first.
const REFERENCE: &[&str] = &["reference", "ref", "original", "master", "source", "src"];
const ENCODE: &[&str] = &["distorted", "dist", "dis", "encode", "encoded", "test", "file"];
const LADDER: &[&str] = &["ladder"];

struct Row {
    line: usize,
    cells: Vec<String>,
}

/// The places of the columns.
struct Columns {
    reference: usize,
    encode: usize,
    ladder: Option<usize>,
    headings: Vec<String>,
}

impl Pair {
    /// Reads a CSV file with the columns `reference` and `distorted`, and perhaps `ladder`. Any
    /// others become tags, and a list of just the two needs no headings. `-` is standard input.
    ///
    /// Paths start from the list's folder, unless more of them are found from the working one. A
    /// row that names no pair is kept, and fails in its turn.
    pub fn read_list(path: impl AsRef<Path>) -> Result<Vec<Self>, ComparisonError> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let read = match path == Path::new("-") {
            true => std::io::stdin().take(MAX_SIZE).read_to_end(&mut bytes),
            false => File::open(path).and_then(|file| file.take(MAX_SIZE).read_to_end(&mut bytes)),
        };
        let pairs = match read {
            Err(error) => Err(error.to_string()),
            Ok(size) if size as u64 == MAX_SIZE => {
                Err("it is too large for a list of pairs".into())
            }
            Ok(_) => decode(&bytes).and_then(|text| parse(&text)),
        };
        let pairs =
            pairs.map_err(|why| ComparisonError::Refused(format!("{}: {why}", path.display())))?;
        Ok(located(pairs, path.parent().unwrap_or(Path::new(""))))
    }
}

fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    match text.lines().position(|line| line.contains(['\0', char::REPLACEMENT_CHARACTER])) {
        Some(line) => Err(format!("line {} is not UTF-8 text; save it as CSV in UTF-8", line + 1)),
        None => Ok(text),
    }
}

/// Those that are not blank.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    let row = move |record: csv::StringRecord| {
        // A position is that of the blank lines before a record.
        let start = record.position().cloned().unwrap_or_else(csv::Position::new);
        let blanks = text.bytes().skip(start.byte() as usize).take_while(|&b| b == b'\n').count();
        Row { line: start.line() as usize + blanks, cells: record.iter().map(cell).collect() }
    };
    // Text in memory, with rows of any length, gives no errors.
    let rows = builder.from_reader(text.as_bytes()).into_records().flatten().map(row);
    rows.filter(|row| row.cells.iter().any(|cell| !cell.is_empty()))
}

/// Quotes are left around a cell that follows a space, or that Windows has copied as a path.
fn cell(text: &str) -> String {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text).to_owned()
}

/// The places of the cells that have the first of `names` to occur, as in "Ref. path".
fn find(cells: &[String], names: &[&str]) -> Vec<usize> {
    let is_called = |cell: &str, name: &str| {
        let letters = cell.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let endings = ["", "s", "path", "file", "filename", "filepath", "video"];
        letters.strip_prefix(name).is_some_and(|ending| endings.contains(&ending))
    };
    let places = |name| (0..cells.len()).filter(|&at| is_called(&cells[at], name)).collect();
    names.iter().copied().map(places).find(|places: &Vec<_>| !places.is_empty()).unwrap_or_default()
}

impl Columns {
    /// `None` if the row is not one of headings.
    fn of(Row { line, cells }: &Row) -> Option<Result<Self, String>> {
        let places = [REFERENCE, ENCODE, LADDER].map(|names| find(cells, names));
        let [reference, encode, ladder] = places.each_ref().map(|places| places.first().copied());
        let (reference, encode) = (reference?, encode?);
        Some(match places.iter().find(|places| places.len() > 1) {
            Some(twins) => Err(format!("line {line} has two columns of {:?}", cells[twins[0]])),
            None => Ok(Self { reference, encode, ladder, headings: cells.clone() }),
        })
    }

    fn pair(&self, Row { line, cells }: Row) -> Pair {
        let cell = |at: usize| cells.get(at).cloned().unwrap_or_default();
        let [reference, encode] = [self.reference, self.encode].map(cell);
        let surplus = cells.iter().skip(self.headings.len()).find(|cell| !cell.is_empty());
        let flaw = match surplus {
            _ if reference.is_empty() => Some("the row names no reference".into()),
            _ if encode.is_empty() => Some("the row names no encode".into()),
            Some(cell) => Some(format!("{cell:?} is in no column; does a name need quotes?")),
            None => None,
        };
        let mut tags = IndexMap::new();
        for (at, heading) in self.headings.iter().enumerate() {
            if !heading.is_empty()
                && ![self.reference, self.encode].contains(&at)
                && self.ladder != Some(at)
            {
                let is_twin = tags.contains_key(heading);
                tags.insert(
                    if is_twin { format!("{heading}_{}", at + 1) } else { heading.clone() },
                    cell(at),
                );
            }
        }
        let ladder = self.ladder.map(cell).filter(|name| !name.is_empty());
        Pair { ladder, tags, line: Some(line), flaw, ..Pair::new(reference, encode) }
    }
}

/// A row such as "# takes 1 to 3, redone", as against a pair whose reference is "#1.mov".
fn is_comment(row: &Row) -> bool {
    let is_lone = row.cells[1..].iter().all(String::is_empty);
    row.cells[0].strip_prefix('#').is_some_and(|rest| is_lone || rest.starts_with([' ', '#']))
}

/// The delimiter, the columns, and the line of their headings.
fn layout(text: &str) -> Result<(u8, Columns, usize), String> {
    let headed = DELIMITERS.into_iter().find_map(|delimiter| {
        let mut opening = rows(text, delimiter).take(MAX_TITLES + 1);
        opening.find_map(|row| Some(Columns::of(&row)?.map(|found| (delimiter, found, row.line))))
    });
    let has_two_columns = |&delimiter: &u8| {
        let first = rows(text, delimiter).find(|row| !is_comment(row));
        first.is_none_or(|row| row.cells.iter().rposition(|cell| !cell.is_empty()) == Some(1))
    };
    headed.unwrap_or_else(|| {
        let delimiter = DELIMITERS.into_iter().rev().find(has_two_columns).ok_or(
            "it needs a row of headings with `reference` and `distorted`, or just those two columns",
        )?;
        let headings = vec![String::new(); 2];
        Ok((delimiter, Columns { reference: 0, encode: 1, ladder: None, headings }, 0))
    })
}

fn parse(text: &str) -> Result<Vec<Pair>, String> {
    let (delimiter, columns, headings_line) = layout(text)?;
    let is_pair =
        |row: &Row| row.line > headings_line && row.cells != columns.headings && !is_comment(row);
    let rows: Vec<_> = rows(text, delimiter).filter(is_pair).collect();
    let Some(last) = rows.last() else { return Err("it lists no pairs".into()) };
    // An open quote takes all the later rows into its cell.
    let quotes: usize = text.lines().skip(last.line - 1).map(|l| l.matches('"').count()).sum();
    if quotes % 2 == 1 && last.cells.iter().any(|cell| cell.contains('\n')) {
        return Err(format!("a quote on line {} is never closed", last.line));
    }
    Ok(rows.into_iter().map(|row| columns.pair(row)).collect())
}

/// One folder serves the whole list, so that a missing file is never stood in for by a namesake.
fn located(mut pairs: Vec<Pair>, own: &Path) -> Vec<Pair> {
    let is_found = |folder: &Path, path: &Path| folder.join(path).exists();
    let working = Path::new("");
    for path in pairs.iter_mut().flat_map(|pair| [&mut pair.reference, &mut pair.encode]) {
        let native = PathBuf::from(path.to_string_lossy().replace('\\', MAIN_SEPARATOR_STR));
        if native != *path && !is_found(own, path) && !is_found(working, path) {
            *path = native;
        }
    }
    let found = |folder| {
        let paths = pairs.iter().flat_map(|pair| [&pair.reference, &pair.encode]);
        paths.filter(|path| !path.as_os_str().is_empty() && is_found(folder, path)).count()
    };
    let folder = if own == working || found(working) > found(own) { working } else { own };
    pairs.into_iter().map(|pair| Pair { folder: folder.into(), ..pair }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<Pair>, String> {
        parse(&decode(bytes)?)
    }

    #[test]
    fn a_list_is_the_same_however_it_was_saved() {
        let utf16 =
            "\u{feff}ref\tdist\r\né.mov\ta,1.mp4\r\n".encode_utf16().flat_map(u16::to_le_bytes);
        let texts = [
            "reference,distorted\né.mov,\"a,1.mp4\"",
            "\u{feff}sep=;\r\nMy tests;\r\n;\r\nEncoded file ; Ref. path;\r\na,1.mp4 ; \"é.mov\";\r\n;;\r\n",
            "# by hand, today\r\ré.mov\ta,1.mp4\r",
            "ref|dis\n#note\nref|dis\né.mov|a,1.mp4\n",
        ];
        for bytes in texts.map(Vec::from).into_iter().chain([utf16.collect()]) {
            let pairs = read(&bytes).unwrap();
            assert_eq!(pairs.len(), 1, "{pairs:?}");
            assert_eq!(Pair { line: None, ..pairs[0].clone() }, Pair::new("é.mov", "a,1.mp4"));
        }
    }

    #[test]
    fn other_columns_are_kept_and_bad_rows_fail_alone() {
        let pairs = read(b"crf,ref,dist,Ladder\n\n23,r,d,x264\n28,,d\n30,r,a,b,c\n").unwrap();
        assert_eq!((pairs[0].ladder.as_deref(), &*pairs[0].tags["crf"]), (Some("x264"), "23"));
        let flaws: Vec<_> = pairs.iter().map(|pair| (pair.line, pair.flaw.is_some())).collect();
        assert_eq!(flaws, [(Some(3), false), (Some(4), true), (Some(5), true)]);
    }

    #[test]
    fn a_list_in_doubt_is_refused_with_the_cause() {
        for (bytes, cause) in [
            (&b"ref,dist\nr,caf\xe9.mp4"[..], "line 2 is not UTF-8"),
            (b"ref,dist,dist\nr,a,b", "two columns"),
            (b"r,a,b", "row of headings"),
            (b"ref,dist\n", "no pairs"),
            (b"", "no pairs"),
            (b"ref,dist,note\nr,a,\"5 inch\nr,b,\n", "line 2 is never closed"),
        ] {
            assert!(read(bytes).unwrap_err().contains(cause), "{cause}");
        }
    }
}
