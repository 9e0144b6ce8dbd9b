//! Borrows the memory of a Python array, through DLPack or NumPy's array interface.

use std::ffi::c_void;

use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType};
use dlpark::python::consumer::stream;
use dlpark::python::{DlpackStream, ImportRequest, ImportedDlpack, StreamArg};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use vmaf::{ArrayStream, Element, Live};

use crate::error::{Raise, bad_input};
use crate::gpus;

/// One dimension of an array.
#[derive(Clone, Copy)]
pub struct Axis {
    pub len: usize,
    /// In bytes.
    pub stride: isize,
}

/// Where an array's elements are.
#[derive(Clone)]
pub struct Array {
    pub address: u64,
    pub axes: Vec<Axis>,
    pub element: Element,
    pub is_on_gpu: bool,
}

/// Keeps an array's memory valid. NumPy's is kept by the object itself.
pub type Loan = Option<ImportedDlpack>;

impl Array {
    /// One that is on a GPU is made ready on the stream that `live` reads it on.
    pub fn borrow(object: &Bound<PyAny>, live: &mut Live) -> PyResult<(Self, Loan)> {
        // NumPy before 2.1 cannot lend a read-only array by DLPack.
        match object.getattr_opt(intern!(object.py(), "__array_interface__"))? {
            Some(interface) => Ok((Self::of_interface(&interface)?, None)),
            None => Self::of_dlpack(object, live),
        }
    }

    fn of_interface(interface: &Bound<PyAny>) -> PyResult<Self> {
        let element = match &*interface.get_item("typestr")?.extract::<String>()? {
            "|u1" => Element::U8,
            "<u2" | "<i2" => Element::U16,
            "<f2" => Element::F16,
            "<f4" => Element::F32,
            "<f8" => Element::F64,
            other => {
                let numpy = interface.py().import("numpy")?;
                return Err(wrong_type(&numpy.call_method1("dtype", (other,))?.to_string()));
            }
        };
        let (address, _is_read_only): (u64, bool) = interface.get_item("data")?.extract()?;
        let shape: Vec<usize> = interface.get_item("shape")?.extract()?;
        let strides: Option<Vec<isize>> = interface.get_item("strides")?.extract()?;
        Ok(Self { address, axes: axes(&shape, strides, element), element, is_on_gpu: false })
    }

    fn of_dlpack(object: &Bound<PyAny>, live: &mut Live) -> PyResult<(Self, Loan)> {
        let request = ImportRequest::new(object.as_borrowed())?;
        let DLDevice { device_type, device_id } = request.device()?;
        let consumer = match device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST => None,
            DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => {
                let gpu = object.py().detach(|| gpus::open(device_id as u32)).raise()?;
                Some(Consumer(live.stream_on(&gpu).raise()?))
            }
            DLDeviceType(other) => {
                return Err(bad_input(format!(
                    "expected an array in host memory or on a CUDA device, and found one on \
                     DLPack's device type {other}; move it to the CPU"
                )));
            }
        };
        let loan = request.import(consumer.as_ref().map(|stream| stream as _), None)?;
        let tensor = loan.validate().map_err(|error| bad_input(error.to_string()))?;
        let element = element_of(tensor.dtype())?;
        let shape: Vec<_> = tensor.shape().iter().map(|&len| len as usize).collect();
        let in_bytes = |&stride: &i64| stride as isize * element.bytes() as isize;
        let strides = tensor.strides().map(|strides| strides.iter().map(in_bytes).collect());
        let array = Self {
            address: tensor.data_ptr() as u64 + tensor.byte_offset(),
            axes: axes(&shape, strides, element),
            element,
            is_on_gpu: consumer.is_some(),
        };
        Ok((array, Some(loan)))
    }

    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.len).collect()
    }

    /// The array at `index` along `axis`, which it then lacks.
    pub fn at(&self, axis: usize, index: usize) -> Self {
        let mut slice = self.clone();
        let stride = slice.axes.remove(axis).stride;
        slice.address = slice.address.wrapping_add_signed(index as i64 * stride as i64);
        slice
    }
}

/// With no strides, the array is in C order.
fn axes(shape: &[usize], strides: Option<Vec<isize>>, element: Element) -> Vec<Axis> {
    let compact = |axis: usize| shape[axis + 1..].iter().product::<usize>() * element.bytes();
    let stride = |axis| strides.as_ref().map_or(compact(axis) as isize, |strides| strides[axis]);
    shape.iter().enumerate().map(|(axis, &len)| Axis { len, stride: stride(axis) }).collect()
}

fn element_of(DLDataType { code, bits, lanes }: DLDataType) -> PyResult<Element> {
    let kind = match code {
        DLDataTypeCode::UINT => "uint",
        DLDataTypeCode::INT => "int",
        DLDataTypeCode::FLOAT => "float",
        DLDataTypeCode::BFLOAT => "bfloat",
        DLDataTypeCode::COMPLEX => "complex",
        DLDataTypeCode::BOOL => "bool",
        _ => "another type of width ",
    };
    match (kind, bits, lanes) {
        ("uint", 8, 1) => Ok(Element::U8),
        // PyTorch has few operations on uint16, so deep samples are often held as int16.
        ("uint" | "int", 16, 1) => Ok(Element::U16),
        ("float", 16, 1) => Ok(Element::F16),
        ("bfloat", 16, 1) => Ok(Element::Bf16),
        ("float", 32, 1) => Ok(Element::F32),
        ("float", 64, 1) => Ok(Element::F64),
        _ => Err(wrong_type(&format!("{kind}{bits}"))),
    }
}

fn wrong_type(found: &str) -> PyErr {
    let expected = "uint8, uint16, int16 or floats from 0 to 1";
    PyTypeError::new_err(format!("expected samples of {expected}, and found {found}"))
}

struct Consumer<'a>(&'a ArrayStream);

// SAFETY: the stream is borrowed, and is in the primary context of the array's device.
unsafe impl DlpackStream for Consumer<'_> {
    fn as_python_arg(&self, _: Python, _: DLDevice) -> PyResult<StreamArg> {
        Ok(stream::cuda(self.0.handle()))
    }

    unsafe fn wait_for_producer(&self, _: DLDevice, producer: *mut c_void) -> PyResult<bool> {
        // SAFETY: the caller vouches for the producer's stream.
        unsafe { self.0.follow(producer) }.map(|()| true).raise()
    }
}
