//! Running the Java programs of this folder with HBase on the class path.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use tempfile::TempDir;

use crate::table::Done;

/// `dir` takes HBase's settings; no server is started.
fn command(dir: &Path, program: &str) -> Command {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut command = Command::new(project.join("tools/hbase"));
    command.arg("java").arg(dir).arg(project.join("mount-tests/interop").join(program));
    command
}

/// Returns what the program printed.
pub fn run(dir: &Path, program: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let output = command(dir, program).args(arguments).output().expect("tools/hbase starts");
    assert!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A running `RunSteps.java`.
pub struct HBase {
    process: Child,
    answers: BufReader<ChildStdout>,
    _dir: TempDir,
}

impl HBase {
    pub fn start() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let mut command = command(dir.path(), "RunSteps.java");
        command.arg(dir.path().join("root")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().expect("tools/hbase starts");
        Self { answers: BufReader::new(process.stdout.take().unwrap()), process, _dir: dir }
    }

    /// Returns an answer for each step.
    pub fn run(&mut self, history: &[Done]) -> Vec<String> {
        let lines = String::from_iter(history.iter().flat_map(|done| [&done.line, "\n"])) + "\n";
        self.process
            .stdin
            .as_mut()
            .unwrap()
            .write_all(lines.as_bytes())
            .expect("RunSteps.java reads its steps");
        let answers = Vec::from_iter((&mut self.answers).lines().take(history.len()).map(Result::unwrap));
        assert_eq!(answers.len(), history.len(), "RunSteps.java ended early");
        answers
    }
}

impl Drop for HBase {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// Both answers, from the last cell that they share.
pub fn contrast(ours: &str, theirs: &str) -> String {
    let same = ours.split(' ').zip(theirs.split(' ')).take_while(|(ours, theirs)| ours == theirs).count();
    let [ours, theirs] = [ours, theirs]
        .map(|cells| Vec::from_iter(cells.split(' ').skip(same.saturating_sub(1)).take(5)).join(" "));
    format!("  cellfs: {ours}\n  HBase:  {theirs}")
}
