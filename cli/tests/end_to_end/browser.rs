//! Headless Chromium, driven through ChromeDriver.

use base64::prelude::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

/// WebDriver's codes for the keys that type nothing.
pub mod key {
    pub const TAB: char = '\u{e004}';
    pub const ENTER: char = '\u{e007}';
    pub const ESCAPE: char = '\u{e00c}';
    pub const END: char = '\u{e010}';
    pub const RIGHT: char = '\u{e014}';
    pub const DOWN: char = '\u{e015}';
}

pub struct Browser {
    driver: Child,
    agent: ureq::Agent,
    session: String,
    _profile: TempDir,
}

impl Browser {
    pub fn start() -> Browser {
        let mut driver = Command::new("chromedriver");
        let mut driver = driver
            .arg("--port=0")
            .stdout(Stdio::piped())
            .spawn()
            .expect("ci/setup --test installs it");
        let port = BufReader::new(driver.stdout.as_mut().unwrap())
            .lines()
            .find_map(|line| {
                Some(
                    line.ok()?
                        .split_once("successfully on port ")?
                        .1
                        .trim_end_matches('.')
                        .to_owned(),
                )
            });
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .into();
        let profile = TempDir::new().unwrap();
        let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --disable-dev-shm-usage";
        let mut args: Vec<String> = quiet.split(' ').map(Into::into).collect();
        args.push(format!("--user-data-dir={}", profile.path().display()));
        // Chromium does not start as root with its sandbox.
        args.extend(
            rustix::process::geteuid()
                .is_root()
                .then(|| "--no-sandbox".into()),
        );
        let session = format!(
            "http://127.0.0.1:{}/session",
            port.expect("ChromeDriver says where it listens")
        );
        let mut browser = Browser {
            driver,
            agent,
            session,
            _profile: profile,
        };
        let options = json!({ "goog:chromeOptions": { "args": args }, "goog:loggingPrefs": { "browser": "ALL" } });
        let started = browser.post("", json!({ "capabilities": { "alwaysMatch": options } }));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        browser.resize(1280, 720);
        browser
    }

    /// Sets the size of what the window shows of the page.
    pub fn resize(&self, width: u32, height: u32) {
        let params =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        let command = json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": params });
        self.post("/goog/cdp/execute", command);
    }

    /// Presses the browser's own button: `back`, `forward` or `refresh`.
    pub fn go(&self, button: &str) {
        self.post(&format!("/{button}"), json!({}));
    }

    /// Presses each key in turn.
    pub fn press(&self, keys: &[char]) {
        let strokes = keys
            .iter()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        let keyboard =
            json!({ "type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>() });
        self.post("/actions", json!({ "actions": [keyboard] }));
    }

    /// Whether the first element that the selector finds can be seen whole, once the page is drawn.
    #[track_caller]
    pub fn shows(&self, selector: &str) -> bool {
        let script = "const [selector, answer] = arguments;
            const element = document.querySelector(selector);
            const observer = new IntersectionObserver(([seen]) => answer(seen.intersectionRatio > 0.99));
            observer.observe(element);";
        self.post(
            "/execute/async",
            json!({ "script": script, "args": [selector] }),
        ) == true
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        value_of(
            self.agent
                .post(format!("{}{path}", self.session))
                .send(body.to_string())
                .unwrap(),
        )
    }

    pub fn open(&self, page: &Path) {
        self.post(
            "/url",
            json!({ "url": format!("file://{}", page.display()) }),
        );
    }

    /// Clicks, as a user would, the first element that the selector finds whose text starts so.
    #[track_caller]
    pub fn click(&self, selector: &str, text: &str) {
        let find = "return [...document.querySelectorAll(arguments[0])].find(it => it.textContent.startsWith(arguments[1]))";
        let found = self.script(find, json!([selector, text]));
        let element = found
            .as_object()
            .and_then(|it| it.values().next()?.as_str());
        self.post(
            &format!(
                "/element/{}/click",
                element.unwrap_or_else(|| panic!("no {selector} has {text}"))
            ),
            json!({}),
        );
    }

    pub fn script(&self, script: &str, args: Value) -> Value {
        self.post("/execute/sync", json!({ "script": script, "args": args }))
    }

    pub fn texts(&self, selector: &str) -> Vec<String> {
        self.read(selector, "it.textContent")
    }

    /// The whole line of code round each element.
    pub fn lines(&self, selector: &str) -> Vec<String> {
        self.read(selector, "it.closest('.line').textContent")
    }

    fn read(&self, selector: &str, text: &str) -> Vec<String> {
        let script =
            format!("return [...document.querySelectorAll(arguments[0])].map(it => {text})");
        serde_json::from_value(self.script(&script, json!([selector]))).unwrap()
    }

    /// Saves `NAME.png` in the tests' folder of the build, and checks that the page loaded nothing and raised no error.
    #[track_caller]
    pub fn finish(&self, name: &str) {
        let picture = value_of(
            self.agent
                .get(format!("{}/screenshot", self.session))
                .call()
                .unwrap(),
        );
        let picture = BASE64_STANDARD.decode(picture.as_str().unwrap()).unwrap();
        std::fs::write(
            format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR")),
            picture,
        )
        .unwrap();
        assert_eq!(
            self.post("/se/log", json!({ "type": "browser" })),
            json!([])
        );
        assert_eq!(
            self.script("return performance.getEntriesByType('resource')", json!([])),
            json!([])
        );
    }
}

#[track_caller]
fn value_of(mut response: ureq::http::Response<ureq::Body>) -> Value {
    let text = response.body_mut().read_to_string().unwrap();
    assert!(response.status().is_success(), "{text}");
    serde_json::from_str::<Value>(&text).unwrap()["value"].take()
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
