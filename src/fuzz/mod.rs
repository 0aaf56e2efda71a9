//! What must hold for any input. The targets in `fuzz/` and the property tests both call these.

mod actor;
mod referee;
mod session;

pub use session::session;

use crate::{
    hooks::{MarkFilter, Piece},
    input::{Classifier, parse_keys},
    protocol::fifo,
    screen::{BlankSpace, Position, Screen},
};

/// The first bytes choose two sizes and where the output is cut.
pub fn screen(data: &[u8]) {
    let Some((&[cols, rows, next_cols, next_rows, step], output)) = data.split_first_chunk() else { return };
    let [mut whole, mut cut] = [(); 2].map(|()| Screen::new((cols % 40).into(), (rows % 12).into()));
    whole.feed(output);
    for piece in output.chunks(usize::from(step % 7) + 1) {
        cut.feed(piece);
    }
    assert_eq!(whole.repaint(), cut.repaint());
    whole.resize((next_cols % 40).into(), (next_rows % 12).into());
    check_bounds(&whole);
    whole.feed(output);
    check_bounds(&whole);
    rewrapping(data);
}

fn check_bounds(screen: &Screen) {
    let (x, y) = screen.cursor();
    assert!(x <= screen.cols() && y < screen.height());
    assert!((0..screen.height()).all(|y| screen.row(y).cells().len() <= screen.cols()));
    let text = screen.transcript(Position::default(), Position::END).text + &screen.before_cursor();
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
}

/// Each pair of bytes prints a piece of text or is a new size. No size may change the text, or move a position in it.
fn rewrapping(data: &[u8]) {
    const PIECES: [&str; 7] = ["a", "0123456789", "日本", "e\u{301}", "   ", "\r\n", "end\r\n"];
    let (mut resized, mut wide) = (Screen::new(7, 3), Screen::new(2000, 3));
    resized.set_blank_space([BlankSpace::GivesWay, BlankSpace::Stays][data.len() % 2]);
    let mut positions = vec![Position::default()];
    for &[first, second] in data.as_chunks().0.iter().take(150) {
        if first % 4 == 0 {
            resized.resize((second % 23 + 1).into(), (first / 4 % 6 + 1).into());
            check_bounds(&resized);
        } else {
            let piece = PIECES[usize::from(second) % PIECES.len()].as_bytes();
            resized.feed(piece);
            wide.feed(piece);
        }
        assert_eq!(resized.position(), wide.position());
        positions.push(resized.position());
    }
    for (&from, &to) in positions.iter().zip(positions.iter().skip(5).chain([&Position::END])) {
        assert_eq!(resized.transcript(from, to), wide.transcript(from, to));
    }
}

pub fn marks(data: &[u8]) {
    let filter = |step: usize| {
        let (mut filter, mut output, mut marks) = (MarkFilter::new("N"), Vec::new(), Vec::new());
        let mut take = |piece: Piece| match piece {
            Piece::Output(bytes) => output.extend_from_slice(bytes),
            Piece::Mark(mark) => marks.push(mark),
        };
        for piece in data.chunks(step) {
            filter.feed(piece, &mut take);
        }
        filter.release(&mut take);
        (output, marks)
    };
    let whole = filter(usize::MAX);
    assert_eq!(whole, filter(1));
    assert!(whole.0 == data || memchr::memmem::find(data, b";nexus=N;").is_some());
}

pub fn fifo(data: &[u8]) {
    let batch = fifo::parse(data);
    assert!(batch.lines.is_empty() || !batch.torn && data.ends_with(b"\n"));
    assert!(batch.lines.iter().all(|line| crate::deliver::text::check(line).is_ok()));
    assert!(batch.frames.iter().all(|frame| !frame.send_id.contains(['/', '.'])));
}

/// Both directions: key names to bytes, and bytes told apart with none lost.
pub fn keys(data: &[u8]) {
    let mut screen = Screen::new(1, 1);
    screen.feed([&b""[..], b"\x1b[?1h", b"\x1b[>4;2m", b"\x1b[>9u"][data.len() % 4]);
    for stroke in parse_keys(&String::from_utf8_lossy(data)).unwrap_or_default() {
        assert!(stroke.encode(screen.modes()).len() <= data.len() * 3 + 16);
    }
    let (mut classifier, mut again) = (Classifier::default(), Vec::new());
    for piece in data.chunks(3) {
        classifier.feed(piece, |_, bytes| again.extend_from_slice(bytes));
    }
    classifier.give_up(|_, bytes| again.extend_from_slice(bytes));
    assert_eq!(again, data);
}

#[cfg(test)]
pub(crate) mod tests {
    use proptest::{
        prelude::*,
        sample::select,
        test_runner::{Config, RngSeed},
    };

    pub fn seeded(cases: u32) -> Config {
        Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
    }

    /// Random bytes, mixed with the pieces that the parsers look for.
    fn soup(pieces: &'static str) -> impl Strategy<Value = Vec<u8>> {
        let known = select(pieces.split('|').collect::<Vec<_>>()).prop_map(|piece| piece.as_bytes().to_vec());
        let piece = prop_oneof![4 => known, 1 => any::<u8>().prop_map(|byte| vec![byte]), 1 => any::<u8>().prop_map(|byte| vec![0xff, byte])];
        prop::collection::vec(piece, 0..120).prop_map(|pieces| pieces.concat())
    }

    const OUTPUT: &str = "\x1b[|\x1b]|\x1b|?|;|1|2|9|65535|1049h|1049l|6h|7l|H|J|K|L|M|P|@|X|b|r|m|S|T|A|\r\n|\x08|\t|\x07|日|\u{301}|abc|\
        ❯ |› |> |┃  |>>> |────────|\x1b[?2004h|\x1b]133;B;nexus=N;1;primary\x07|\x1b]133;C;nexus=N;1;\x07|\x1b]133;D;nexus=N;1;0;/\x07";

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn screen(data in soup(OUTPUT)) { super::screen(&data) }

        #[test]
        fn rewrapping(data in prop::collection::vec(any::<u8>(), 0..300)) { super::rewrapping(&data) }

        #[test]
        fn marks(data in soup("\x1b]133;|\x1b|B|C|D|;nexus=N;|1;|%|%0A|\x07|\n|primary")) { super::marks(&data) }

        #[test]
        fn fifo(data in soup("\x1e|\n|ls|{\"version\":1,\"deadline_ms\":1,\"send_id\":\"|../|s-1|\"}")) { super::fifo(&data) }

        #[test]
        fn keys(data in soup("ctrl+|M-|^|double_|esc|*|3|'|\"|\\| |é|5ms|\x1b|[|]|200~|201~|;5u|M|\x07")) { super::keys(&data) }

        #[test]
        fn session(data in soup(OUTPUT)) { super::session(&data) }
    }
}
