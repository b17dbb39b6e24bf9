//! A hand file is refused, or gives a finite pose at any time.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(path) = noyes::haptics::HandPath::from_bytes(bytes) {
        for time in [-1.0, 0.0, 1e-300, 0.3, 1.0, 1e9] {
            let pose = path.pose_at(time);
            assert!(pose.position.is_finite() && pose.turn.is_finite());
        }
    }
});
