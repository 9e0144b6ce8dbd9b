//! Writes `vmaf.h` and `vmaf_cuda.h`, from the sources in `src/capi`, to the folder that it is given.

use std::error::Error;
use std::path::{Path, PathBuf};

use cbindgen::{Builder, Config};

struct Header {
    name: &'static str,
    summary: &'static str,
    includes: &'static str,
    /// Files of `src/capi`, in the order in which a reader needs them.
    sources: &'static [&'static str],
    /// Types that no function names.
    extra_types: &'static [&'static str],
}

const HEADERS: [Header; 2] = [
    Header {
        name: "vmaf",
        summary: "\
/* The VMAF video quality metric, with libvmaf's C interface.
 *
 * Open a context, add models and features, submit pictures, end the video, read scores, close.
 *
 * A function that returns `int` gives 0, or a negative errno code after it has logged the cause. A
 * pointer that is NULL where that is not allowed gives `-EINVAL`. Strings are copied. No call ends
 * the process or depends on the locale. */",
        includes: "#include <stddef.h>\n#include <stdint.h>\n\n#include \"version.h\"",
        sources: &[
            "log",
            "context",
            "model",
            "dictionary",
            "colour",
            "picture",
            "wrap",
            "convert",
            "scores",
            "version",
        ],
        extra_types: &["VmafModelFlags"],
    },
    Header {
        name: "vmaf_cuda",
        summary: "/* Scoring on an NVIDIA GPU. No CUDA header or library is needed to build with this. */",
        includes: "#include \"vmaf.h\"",
        sources: &["cuda"],
        extra_types: &[],
    },
];

impl Header {
    fn text(&self) -> Result<String, Box<dyn Error>> {
        let here = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut config = Config::from_file(here.join("cbindgen.toml"))?;
        config.header = Some(self.summary.to_owned());
        config.include_guard = Some(format!("LIBVMAF_{}_H", self.name.to_uppercase()));
        config.after_includes = Some(self.includes.to_owned());
        config.export.include = self.extra_types.iter().map(|&name| name.to_owned()).collect();

        let sources =
            self.sources.iter().map(|name| here.join(format!("../../src/capi/{name}.rs")));
        let mut text = Vec::new();
        let builder = sources.fold(Builder::new().with_config(config), Builder::with_src);
        builder.generate()?.write(&mut text);
        // The prototypes are exactly libvmaf's, which mark its own types as const only in a
        // conversion's source and target.
        Ok(String::from_utf8(text)?
            .replace("const struct Vmaf", "struct Vmaf")
            .replace("const Vmaf", "Vmaf")
            .replace("struct VmafPicture *src", "const struct VmafPicture *src")
            .replace(
                "struct VmafPictureConvertTarget *",
                "const struct VmafPictureConvertTarget *",
            ))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: headers FOLDER")?);
    for header in HEADERS {
        std::fs::write(folder.join(header.name).with_extension("h"), header.text()?)?;
    }
    Ok(())
}
