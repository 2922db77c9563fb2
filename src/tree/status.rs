//! `status` and `metrics`: the same figures, for people and for Prometheus.

use super::Tree;
use crate::model::{Metric, MetricKind, Timestamp};

impl Tree {
    pub(super) fn status_text(&self) -> String {
        let mut text = format!(
            "version {}\npid {}\nstore {}\nread_only {}\n",
            env!("CARGO_PKG_VERSION"),
            std::process::id(),
            self.settings.store_name,
            self.settings.read_only
        );
        if let Some(notes) = &self.settings.rescue_notes {
            text.push_str("hbase_root true\n");
            for note in notes.iter().filter(|note| note.loses_data) {
                let table = note.table.as_ref().map_or("*".to_owned(), ToString::to_string);
                text.push_str(&format!("lost {table}\t{}\n", note.cause));
            }
        }
        text.extend(self.metrics().iter().map(|metric| format!("{} {}\n", metric.name, metric.value)));
        text
    }

    pub(super) fn metrics_text(&self) -> String {
        let lines = |Metric { name, help, kind, value }| {
            let name = format!("cellfs_{name}{}", if kind == MetricKind::Counter { "_total" } else { "" });
            format!("# HELP {name} {help}.\n# TYPE {name} {kind}\n{name} {value}\n")
        };
        self.metrics().into_iter().map(lines).collect()
    }

    fn metrics(&self) -> Vec<Metric> {
        let uptime = (Timestamp::now().0 - self.started.0).max(0) as u64 / 1000;
        let mut metrics = vec![
            Metric::gauge("uptime_seconds", "Time since the store was mounted", uptime),
            Metric::gauge("inodes", "Inodes that the kernel holds", self.inodes.count() as u64),
            Metric::gauge("open_handles", "Open files and directories", self.handles.len() as u64),
            Metric::gauge("spool_bytes", "Size of the results held for scan/", self.pages.budget.used()),
            Metric::counter("errors", "Failures noted in the errors file", self.errors.total()),
        ];
        metrics.extend(
            resident_bytes().map(|bytes| Metric::gauge("resident_bytes", "Memory of the daemon", bytes)),
        );
        metrics.extend(self.db.metrics());
        metrics
    }
}

fn resident_bytes() -> Option<u64> {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}
