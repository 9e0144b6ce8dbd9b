//! A folder of PNGs: some frames of each encode, their reference frames, and their maps.

use std::fs;
use std::path::{Path, PathBuf};

use super::OutputFile;
use super::image::{Heat, Image};
use super::names::tags;
use crate::compare::with_stills;
use crate::{Area, ComparisonError, Error, Outcome, Pick, Result, Still};

/// Writes the picked frames of each encode into a folder, which is made if it is missing, and
/// returns the files' paths.
///
/// Frame 48 of `720p.mp4` gives `720p.000048.reference.png`, `720p.000048.encode.png`, and a file
/// such as `720p.000048.vif.png` for each of its [maps](Still::maps). A frame that cannot be shown
/// is an error, once the others have been written.
///
/// ```no_run
/// let outcomes = vmaf::Comparison::new("master.mov").encode("720p.mp4").run()?;
/// vmaf::save_maps(&outcomes, &vmaf::Pick::Worst(5), "maps")?;
/// # Ok::<(), vmaf::ComparisonError>(())
/// ```
pub fn save_maps(
    outcomes: &[Outcome],
    pick: &Pick,
    folder: impl AsRef<Path>,
) -> Result<Vec<PathBuf>, ComparisonError> {
    let folder = folder.as_ref();
    make_folder(folder).map_err(ComparisonError::of("cannot write the maps"))?;
    let names: Vec<_> = outcomes.iter().map(|outcome| Path::new(outcome.encode())).collect();
    let (mut wanted, mut stems) = (Vec::new(), Vec::new());
    for (outcome, tag) in outcomes.iter().zip(tags(&names)) {
        for frame in pick.frames(outcome) {
            wanted.push((outcome, frame));
            stems.push(format!("{}.{frame:06}", tag.display()));
        }
    }
    let written = with_stills(&wanted, |place, still| save(&still, folder, &stems[place]));
    Ok(written.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
}

pub(crate) fn make_folder(folder: &Path) -> Result<()> {
    let failure =
        |cause| Error::system(format!("write into the folder {}", folder.display()), cause);
    fs::create_dir_all(folder)
        .and_then(|()| tempfile::tempfile_in(folder).map(drop))
        .map_err(failure)
}

fn save(still: &Still, folder: &Path, stem: &str) -> Result<Vec<PathBuf>> {
    let write = |kind: &str, description: &str, image: &Image| {
        let path = folder.join(format!("{stem}.{kind}.png"));
        OutputFile::open(&path)?.write(|out| image.write_png(description, out)).map(|()| path)
    };
    let picture = still.encode().format();
    let area = Area::of(picture);
    let whole = |picture| Image::of(picture, area, [area.width, area.height]);
    let encode = whole(still.encode())?;
    let mut paths = vec![
        write("reference", "The reference, as it was scored", &whole(still.reference())?)?,
        write("encode", "The encode, as it was scored", &encode)?,
    ];
    for map in still.maps()? {
        let (title, meaning, score) = (map.title(), map.meaning(), map.score());
        let description = format!("{title} {score:.6}: {meaning}, from 0 to {}", map.severe());
        paths.push(write(map.name(), &description, &encode.under(Heat { map: &map, picture }))?);
    }
    Ok(paths)
}
