use std::time::Duration;

use deepreef_protocol::EventKind;
use deepreef_report::Playback;
use serde_json::json;

use crate::log::{Log, alone};

#[test]
fn pauses_are_kept_up_to_a_cap_and_text_comes_word_by_word() {
    let text = "many words\n".repeat(500);
    let mut log = Log::default();
    log.start("Go.", alone()).request("worker", "cheap", None).request("worker", "cheap", None);
    log.add("model_replied", json!({ "agent": "worker", "step": 2, "message": { "text": text } }));
    // A long wait, and then a clock that was set back.
    log.events[2].time = 3_600_000;

    let (mut playback, mut typed) = (Playback::default(), String::new());
    let pauses = log.events.into_iter().map(|event| {
        let beats = playback.beats(event);
        for beat in &beats {
            if let EventKind::TextDelta { text, .. } = &beat.event {
                typed += text;
            }
        }
        beats.iter().map(|beat| beat.pause).sum::<Duration>().as_millis()
    });
    assert_eq!(Vec::from_iter(pauses), [0, 100, 2000, 2000]);
    assert_eq!(typed, text);
}
