//! A snapshot's manifest must be readable, and so must the files that it lists.

use super::diagnosis::{Examiner, describe};
use super::files::LOSS;
use super::steps::Step;
use super::{Fault, Finding};
use crate::layout::paths;
use crate::layout::snapshot::{ListedFile, Manifest};

impl Examiner<'_> {
    pub(super) fn check_snapshots(&mut self) {
        for (name, manifest) in &self.survey.snapshots {
            match manifest {
                Ok(manifest) => self.check_snapshot(manifest),
                Err(cause) if self.scope.is_none() => {
                    self.find(
                        Finding::new(
                            Fault::Snapshot,
                            None,
                            describe(cause),
                            "set the snapshot aside. The files that only it needed are deleted an hour later",
                        )
                        .at([paths::snapshot(name)]),
                    );
                    self.set_aside(paths::snapshot(name));
                }
                Err(_) => {}
            }
        }
    }

    fn check_snapshot(&mut self, manifest: &Manifest) {
        let is_lost = |file: &mut ListedFile| {
            file.id
                .resolve()
                .is_some_and(|(_, target)| self.scope.is_none() && self.examined(&target).is_none())
        };
        let (mut mended, dir) = (manifest.clone(), paths::snapshot(&manifest.info.name));
        let lost: Vec<_> = mended
            .regions
            .iter_mut()
            .flat_map(|(info, files)| {
                files
                    .extract_if(.., is_lost)
                    .map(|file| (file.id.path(), info.rows.clone()))
                    .collect::<Vec<_>>()
            })
            .collect();
        self.needed.extend(mended.targets());
        if !lost.is_empty() {
            let (cause, (paths, rows)): (_, (Vec<_>, Vec<_>)) = (
                format!("snapshot {} lists a file that is missing or unreadable", manifest.info.name),
                lost.into_iter().unzip(),
            );
            let finding = Finding::new(
                Fault::Snapshot,
                Some(&manifest.info.table),
                cause,
                format!("take the file out of the snapshot. {LOSS}"),
            );
            self.find(finding.at([dir.clone()]).at(paths).in_rows(rows));
            self.set_aside(dir);
            self.step(Step::WriteManifest(mended));
        }
    }
}
