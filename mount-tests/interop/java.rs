//! Running the Java programs of this folder with HBase on the class path.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

/// Returns what the program printed. `dir` takes HBase's settings; no server is started.
pub fn run(dir: &Path, program: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let output = Command::new(project.join("tools/hbase"))
        .arg("java")
        .arg(dir)
        .arg(project.join("mount-tests/interop").join(program))
        .args(arguments)
        .output()
        .expect("tools/hbase starts");
    assert!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
