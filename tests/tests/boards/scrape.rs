//! The server example, scraped by a real Prometheus, which answers the manual's own queries.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use jouletrace::Report;
use jouletrace_tests::sim::{Board, Simulator};
use jouletrace_tests::{Metrics, install_drivers};
use serde_json::Value;

use crate::outcome::{assert_near, node};
use crate::workload::sleep_ms;

const MANUAL: &str = include_str!("../../../docs/servers.md");

/// A process that ends with the test, however that does.
struct Service {
    process: Child,
    url: String,
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Service {
    fn example(folder: &Path) -> Self {
        let test = std::env::current_exe().unwrap();
        let mut process = Command::new(test.parent().unwrap().join("../examples/server"))
            .arg("127.0.0.1:0")
            .current_dir(folder)
            .env_clear()
            .envs(install_drivers(folder, Some(Board::a100().into())))
            .stdout(Stdio::piped())
            .spawn()
            .expect("`cargo build --example server` has been run");
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let line = lines.next().unwrap().unwrap();
        let url = line.strip_prefix("listening on ").expect(&line).to_owned();
        Self { process, url }
    }

    fn prometheus(folder: &Path, target: &str) -> Self {
        // The manual's own, with this server's port, and as often as a test can wait for.
        let config = blocks("yaml")[0]
            .replace("127.0.0.1:3000", target.trim_start_matches("http://"))
            .replace("15s", "1s");
        fs::write(folder.join("prometheus.yml"), config).unwrap();
        let log = folder.join("prometheus.log");
        let process = Command::new("prometheus")
            .args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"])
            .arg("--web.listen-address=127.0.0.1:0")
            .current_dir(folder)
            .stderr(File::create(&log).unwrap())
            .spawn()
            .expect("prometheus is on the PATH");
        let url = String::new();
        let mut service = Self { process, url };
        service.url = eventually("Prometheus to start", || {
            let log = fs::read_to_string(&log).unwrap();
            let (_, rest) = log.split_once("msg=\"Listening on\" address=")?;
            let address = rest.split_whitespace().next()?;
            log.contains("ready to receive")
                .then(|| format!("http://{address}"))
        });
        service
    }

    fn get(&self, path: &str) -> String {
        let response = minreq::get(format!("{}/{path}", self.url)).send().unwrap();
        assert_eq!(response.status_code, 200, "{:?}", response.as_str());
        response.as_str().unwrap().to_owned()
    }

    /// The value of a query's one result, if it has any.
    fn query(&self, query: &str) -> Option<f64> {
        let mut promtool = Command::new("promtool");
        promtool.args(["query", "instant", "-o", "json", &self.url, query]);
        let output = promtool.env("NO_PROXY", "127.0.0.1").output().unwrap();
        assert!(output.status.success(), "{query}: {output:?}");
        let results: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
        assert!(results.len() <= 1, "{query}: {results:?}");
        results.first()?["value"][1].as_str()?.parse().ok()
    }
}

fn blocks(language: &str) -> Vec<&'static str> {
    let blocks = MANUAL.split("```").skip(1).step_by(2);
    blocks
        .filter_map(|block| block.strip_prefix(language))
        .collect()
}

fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    for _ in 0..400 {
        match attempt() {
            Some(found) => return found,
            None => sleep_ms(300),
        }
    }
    panic!("waited in vain for {what}")
}

fn assert_promtool_accepts(page: &str, folder: &Path) {
    fs::write(folder.join("page"), page).unwrap();
    let mut promtool = Command::new("promtool");
    let page = File::open(folder.join("page")).unwrap();
    let output = promtool.args(["check", "metrics"]).stdin(page).output();
    let output = output.expect("promtool is on the PATH");
    assert!(output.status.success(), "{output:?}");
}

#[test]
#[ignore = "needs prometheus and promtool"]
#[allow(unsafe_code)]
fn the_manuals_queries_give_the_true_joules_per_token() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let mut server = Service::example(folder);
    let machine = Simulator::open(folder).unwrap();
    let scrape = || Metrics::parse(&server.get("metrics"));
    let decode_s = || scrape().sum("time_seconds_total", &[("function", "decode")]);

    // A series needs a sample before the requests, or `rate` misses the first of them.
    server.get("generate/4");
    let prometheus = Service::prometheus(folder, &server.url);
    let query = |query| prometheus.query(query);
    let tokens_seen = || query("jouletrace_count_total");
    eventually("the first scrape", || {
        query("jouletrace_energy_joules_total")
    });
    let (start, warm_up_s) = (machine.now(), decode_s().unwrap());
    let mut tokens = 0;
    while machine.now() < start + 4.0 {
        let n = 8 + tokens % 23;
        server.get(&format!("generate/{n}"));
        tokens += n;
        sleep_ms(100);
    }
    let (end, tokens) = (machine.now(), f64::from(tokens));
    // Only `decode` draws more than the idle power, and that goes on through its calls.
    let idle_s = end - start - (decode_s().unwrap() - warm_up_s);
    let idle_w = machine.machine().boards[0].idle_w;
    let joules = machine.observe(0, |board, _| board.true_energy(start, end)) - idle_w * idle_s;
    eventually("the last token", || {
        tokens_seen().filter(|&seen| seen == tokens + 4.0)
    });
    sleep_ms(1200);

    let [of_decode, of_board, high] = blocks("promql")[..] else {
        panic!("a query of the manual is not tested");
    };
    let [of_decode, of_board, high] = [of_decode, of_board, high].map(|q| query(q).expect(q));
    println!(
        "J/token: {of_decode}, at most {high}; {} true",
        joules / tokens
    );
    assert_near(of_decode, joules / tokens, 0.05, "joules per token");
    assert!(of_decode < of_board && of_decode < high);
    let resets = "sum(resets(jouletrace_self_energy_joules_total[5m]))";
    assert_eq!(query(resets), Some(0.0));
    assert_promtool_accepts(&server.get("metrics"), folder);

    // SAFETY: `kill` touches no memory, and the id is the child's until it is waited for.
    unsafe { libc::kill(server.process.id().cast_signed(), libc::SIGTERM) };
    assert_eq!(server.process.wait().unwrap().signal(), Some(libc::SIGTERM));
    let mut report = Report::load(folder.join("profile.json")).unwrap();
    let counted = node(&report, "decode").count("token").unwrap().value;
    assert_eq!((report.complete, counted.as_f64()), (true, tokens + 4.0));

    report.roots[0].label = Some("a\"b\\n\n{c=\"d\"} 1\r# é".into());
    assert_promtool_accepts(&report.to_prometheus(), folder);
}
