//! The `cellfs` command.

fn main() -> std::process::ExitCode {
    cellfs::cli::main()
}
