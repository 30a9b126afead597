//! Peers in Python: a process that answers each request with a line of JSON.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

use super::report::Timing;

pub struct Python {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Python {
    /// `script` is in `benches/peers`. Cargo runs a benchmark in the package's root.
    pub fn start(script: &str, threads: usize) -> Self {
        let mut command = Command::new("python3");
        command.arg(format!("benches/peers/{script}")).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.envs(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"].map(|name| (name, threads.to_string())));
        let mut process = command.spawn().expect("python3 is installed");
        Self { replies: BufReader::new(process.stdout.take().expect("it is piped")), process }
    }

    pub fn ask(&mut self, request: &Value) -> Vec<Timing> {
        writeln!(self.process.stdin.as_ref().expect("it is piped"), "{request}").expect("the peers are running");
        let mut line = String::new();
        self.replies.read_line(&mut line).expect("the peers are running");
        serde_json::from_str(&line).expect("the peers reply, or print their error above")
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // `wait` closes its input, which ends it.
        let _ = self.process.wait();
    }
}
