//! FFmpeg's names for the ways in which samples are arranged.

use std::str::FromStr;

use vmaf::Layout;

#[derive(Clone, Copy, PartialEq)]
pub enum Arrangement {
    /// Luma, and then any planes of chroma.
    Planar(Layout),
    /// Luma, and a plane in which the chroma takes turns: Cr first, if it `is_swapped`.
    SemiPlanar { layout: Layout, is_swapped: bool },
    /// The places of green, blue and red, which is the library's order.
    Rgb([usize; 3]),
}

#[derive(Clone, Copy)]
pub struct PixelFormat {
    pub arrangement: Arrangement,
    pub depth: Option<u32>,
}

pub const RGB: Arrangement = Arrangement::Rgb([1, 2, 0]);

impl FromStr for PixelFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.to_ascii_lowercase();
        let name = name.strip_suffix("le").unwrap_or(&name);
        let name = name.strip_suffix("f32").or(name.strip_suffix("f16")).unwrap_or(name);
        planar(name).or_else(|| semi_planar(name)).or_else(|| packed_rgb(name)).ok_or_else(|| {
            format!(
                "expected a pixel format such as gray, yuv420p, yuv422p10le, nv12, p010, rgb, bgra \
                 or gbrp, and found {text:?}"
            )
        })
    }
}

fn planar(name: &str) -> Option<PixelFormat> {
    let name = name.replace("yuvj", "yuv").replace("yuva", "yuv").replace("gbrap", "gbrp");
    let families = [
        ("gray", Arrangement::Planar(Layout::Yuv400)),
        ("yuv420p", Arrangement::Planar(Layout::Yuv420)),
        ("yuv422p", Arrangement::Planar(Layout::Yuv422)),
        ("yuv444p", Arrangement::Planar(Layout::Yuv444)),
        ("gbrp", Arrangement::Rgb([0, 1, 2])),
    ];
    families.into_iter().find_map(|(family, arrangement)| {
        let depth = match name.strip_prefix(family)? {
            "" => None,
            digits => Some(digits.parse().ok()?),
        };
        Some(PixelFormat { arrangement, depth })
    })
}

fn semi_planar(name: &str) -> Option<PixelFormat> {
    let layout = match name {
        "nv12" | "nv21" | "p010" | "p012" | "p016" => Layout::Yuv420,
        "nv16" | "p210" | "p212" | "p216" => Layout::Yuv422,
        "nv24" | "nv42" | "p410" | "p412" | "p416" => Layout::Yuv444,
        _ => return None,
    };
    let arrangement =
        Arrangement::SemiPlanar { layout, is_swapped: matches!(name, "nv21" | "nv42") };
    Some(PixelFormat {
        arrangement,
        depth: name[2..].parse().ok().filter(|_| name.starts_with('p')),
    })
}

fn packed_rgb(name: &str) -> Option<PixelFormat> {
    let (order, depth) = match name.strip_suffix("48").or(name.strip_suffix("64")) {
        Some(order) => (order, Some(16)),
        None => (name.strip_suffix("24").unwrap_or(name), None),
    };
    let is_known = ["rgb", "bgr"].contains(&order.trim_matches(['a', '0'])) && order.len() <= 4;
    let places = [order.find('g')?, order.find('b')?, order.find('r')?];
    is_known.then_some(PixelFormat { arrangement: Arrangement::Rgb(places), depth })
}
