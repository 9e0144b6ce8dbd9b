"""Finds the arrays in what a caller passes as a frame. The extension reads their shapes."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from ._errors import InputError

Side = tuple[list[Any], str | None, int | None, tuple[int, int, int, int] | None]


def _is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__") or hasattr(type(value), "__array_interface__")


def _is_pyav(value: object) -> bool:
    return hasattr(value, "planes") and hasattr(value, "to_ndarray")


def is_series(value: object) -> bool:
    """Whether it gives one frame after another, as against being a frame or a batch itself."""
    if isinstance(value, list) and 2 <= len(value) <= 3 and all(map(_is_array, value)):
        # Frames have one shape, so these are planes.
        return len({tuple(getattr(item, "shape", ())) for item in value}) == 1
    is_single = _is_array(value) or _is_pyav(value) or isinstance(value, tuple | str | bytes)
    return not is_single and hasattr(value, "__iter__")


def side(value: Any, pixel_format: str | None, bitdepth: int | None) -> Side:
    if _is_pyav(value):
        return _pyav(value)
    planes = value if isinstance(value, tuple | list) else [value]
    return [_array(plane) for plane in planes], pixel_format, bitdepth, None


def _array(value: Any) -> Any:
    if not _is_array(value):
        hint = "; vmaf.compare takes files" if isinstance(value, str) else ""
        raise TypeError(
            "expected an array, a tuple of planes or a PyAV frame, "
            f"and found {type(value).__name__}{hint}"
        )
    if hasattr(value, "__dlpack__"):
        return value.detach() if getattr(value, "requires_grad", False) else value
    import numpy as np

    return np.asarray(value)


def _pyav(frame: Any) -> Side:
    name, components = frame.format.name, frame.format.components
    if not components:
        raise InputError(f"expected a PyAV frame in host memory, and found one in {name}")
    size = (components[0].bits + 7) // 8
    kind = "f" if name.endswith(("f16le", "f32le")) else "u"
    is_packed = len(frame.planes) == 1
    arrays = []
    for index, plane in enumerate(frame.planes):
        channels = sum(component.plane == index for component in components)
        if is_packed:
            channels = frame.format.padded_bits_per_pixel // (8 * size)
        axes = 3 if channels > 1 else 2
        interface = {
            "data": (plane.buffer_ptr, True),
            "typestr": f"{'|' if size == 1 else '<'}{kind}{size}",
            "shape": (plane.height, plane.width, channels)[:axes],
            "strides": (plane.line_size, channels * size, size)[:axes],
        }
        arrays.append(SimpleNamespace(__array_interface__=interface, owner=plane))
    levels = 2 if name.startswith("yuvj") else frame.color_range
    curves = (getattr(frame, tag, 2) for tag in ("color_trc", "color_primaries"))
    return arrays, name, None, (levels, frame.colorspace, next(curves), next(curves))
