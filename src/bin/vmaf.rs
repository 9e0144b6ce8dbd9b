//! The `vmaf` command. It lives in the library, so that the Python package can carry it too.

fn main() -> std::process::ExitCode {
    vmaf::cli::main(std::env::args_os()).into()
}
