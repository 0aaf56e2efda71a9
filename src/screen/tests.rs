use super::{transcript::Excerpt, *};

fn screen(cols: u16, rows: u16, output: &str) -> Screen {
    let mut screen = Screen::new(cols, rows);
    screen.feed(output.as_bytes());
    screen
}

#[test]
fn editing_sequences_agree_with_another_emulator() {
    let outputs = [
        "hello\r\nworld\x1b[1;3H\x1b[K!",
        "abcdef\x1b[3D\x1b[2@X\x1b[P",
        "1\r\n2\r\n3\r\n4\x1b[2;3r\x1b[3H\n\nx\x1b[r",
        "1\r\n2\r\n3\x1b[2H\x1b[Lnew\x1b[H\x1b[M",
        "main\x1b[?1049h\x1b[Halt\x1b[?1049l!",
        "0123456789abc\tx\x08y",
        "日本語\x1b[1;2Hx e\u{301}",
        "123456789日",
        "a\x1b7\x1b[3;3Hb\x1b8c\x1bMd\x1b[2;1H\x1b[2X",
    ];
    for output in outputs {
        let (ours, mut theirs) = (screen(10, 4, output), vt100::Parser::new(4, 10, 0));
        theirs.process(output.as_bytes());
        let rows: Vec<_> = theirs.screen().rows(0, 10).map(|row| row.trim_end().to_string()).collect();
        let (y, x) = theirs.screen().cursor_position();
        assert_eq!((ours.rows_text(0..4), ours.cursor()), (rows.join("\n"), (x.into(), y.into())), "{output:?}");
    }
}

#[test]
fn rarer_sequences_do_what_a_vt220_does() {
    for (output, text) in [
        ("a\x1bkecho\x1b\\b", "ab"),
        ("\x1b(0lqk`~\x1b(Bq \x1b)0\x0ex\x0fx", "┌─┐◆·q │x"),
        ("\x1b[3g\x1b[3G\x1bH\x1b[6G\x1bH\r\ta\tb\tc", "  a  b   c"),
        ("\x1b[9G\x1b[g\x1b[4G\x1bH\x1b[10G\x1b[Za\r\x1b[2Ib", "   a     b"),
        ("a\x1b[1\"q\x1b[0mb\x1b[2\"qc\r\nd\x1b[?2J", " b"),
        ("\x1b[1\"qa\x1b[0\"qb\r\x1b[?K\r\n\x1b[1\"qc\x1b[2K", "a"),
        ("\r\nold\x1b#8x", "xEEEEEEEEE\nEEEEEEEEEE"),
        ("\r\nold\x1b[?3hnew", "new"),
        ("\x1b7ab\x1b[?1049h\x1b[?1049l\x1b8c", "abc"),
    ] {
        let mut bytewise = Screen::new(10, 2);
        output.bytes().for_each(|byte| bytewise.feed(&[byte]));
        assert_eq!([screen(10, 2, output).text(), bytewise.text()], [text, text], "{output:?}");
    }
}

#[test]
fn colour_arguments_are_not_taken_for_attributes() {
    let screen = screen(10, 1, "\x1b[48;2;2;7;2ma\x1b[2;38:2::128:128:128mb\x1b[22;38;5;248mc");
    let styles: Vec<_> =
        screen.row(0).cells().iter().map(|c| (c.style.dim(), c.style.colour().is_mid_grey())).collect();
    assert_eq!(styles, [(false, false), (true, true), (false, true)]);
}

#[test]
fn the_transcript_joins_wrapped_rows_across_the_history() {
    let screen = screen(5, 2, "$ abcdefgh\r\n50%\r100%\r\nend");
    let excerpt = screen.transcript(Position { row: 0, col: 2 }, Position::END);
    assert_eq!(excerpt, Excerpt { text: "abcdefgh\n100%\nend".into(), truncated: false });
}

#[test]
fn the_history_is_bounded_and_says_so() {
    let screen = screen(80, 5, &format!("{}\r\n", "x".repeat(70)).repeat(40_000));
    let excerpt = screen.transcript(Position::default(), Position::END);
    assert!(excerpt.truncated && (700_000..1_100_000).contains(&excerpt.text.len()));
}

#[test]
fn a_flood_in_bulk_gives_the_same_as_a_byte_at_a_time() {
    let line = |n: usize| match n % 50 {
        17 => "\ttab\u{9b}\r\n".into(),
        33 => "\x1b[Aup\r\n".into(),
        _ => {
            format!("{n} {}日本語 e\u{301}{}\r\n", ["\x1b[2;31m", "", "\x1b[0m", "\x1b[7m"][n % 4], "x".repeat(n % 23))
        }
    };
    let output: String = (0..400).map(line).collect();
    let (whole, mut slow) = (screen(12, 5, &output), Screen::new(12, 5));
    output.bytes().for_each(|byte| slow.feed(&[byte]));
    assert!(whole.rows_scrolled() < slow.rows_scrolled(), "nothing was skimmed");
    assert_eq!(whole.position(), slow.position());
    assert_eq!(whole.repaint(), slow.repaint());
    assert_eq!(
        whole.transcript(Position::default(), Position::END),
        slow.transcript(Position::default(), Position::END)
    );
}

#[test]
fn a_character_may_be_cut_anywhere() {
    let mut screen = Screen::new(10, 1);
    "é日🚀".bytes().chain([0xe6, b'x']).for_each(|byte| screen.feed(&[byte]));
    assert_eq!(screen.text(), "é日🚀\u{fffd}x");
}

#[test]
fn status_reports_keep_a_record_for_each_id() {
    let mut screen = screen(10, 1, "\x1b]7501;state=idle:app=x\x07\x1b]7501;state=blocked:id=a/b\x1b\\");
    assert_eq!(screen.reports().status(), Some(ReportedState::Blocked));
    screen.feed(b"\x1b]7501;state=done: state = clear :id=a\x07\x1b]7501;state=clear:id=\x07");
    assert_eq!(screen.reports().status(), Some(ReportedState::Idle));
}

#[test]
fn a_repaint_gives_the_same_picture() {
    let first = screen(10, 3, "\x1b[?1049h\x1b[?2004h\x1b]0;t\x07a\x1b[2m日\x1b[3;2H\x1b[31mz");
    let second = screen(10, 3, &first.repaint());
    assert_eq!(
        (first.fingerprint(0), first.cursor(), first.modes()),
        (second.fingerprint(0), second.cursor(), second.modes())
    );
}

#[test]
fn a_picture_keeps_backgrounds_and_attributes() {
    use super::Colour::{Default, Indexed, Rgb};
    let first = screen(10, 3, "\x1b[1;4;91;42ma\x1b[22;24;3;39;48:2::1:2:3mb\x1b[0;105;58;5;1mc");
    let runs = first.runs().concat();
    let styles: Vec<_> = runs.iter().map(|run| (run.colour, run.background, &run.attributes[..])).collect();
    assert_eq!(
        styles,
        [(Indexed(9), Indexed(2), &[1, 4][..]), (Default, Rgb(1, 2, 3), &[3]), (Default, Indexed(13), &[])]
    );
    assert_eq!(screen(10, 3, &first.repaint()).runs(), [runs]);
}

#[test]
fn queries_are_answered_only_where_nobody_else_does() {
    let queries = "ab\x1b[6n\x1b[?u\x1b[?2004h\x1b[?2004$p\x1b[?9$p\x1b[18t\x1b]11;?\x1b\\\x1b[c";
    let mut windowless = Screen::new(10, 3);
    windowless.answer_queries();
    windowless.feed(queries.as_bytes());
    let answers = "\x1b[1;3R\x1b[?2004;1$y\x1b[?9;0$y\x1b[8;3;10t\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[?62;22c";
    assert_eq!([windowless.take_answers(), screen(10, 3, queries).take_answers()], [answers, ""]);
}

#[test]
fn all_that_a_program_has_set_can_be_undone() {
    let mut first =
        screen(10, 4, "$ vim\r\n\x1b[?1049h\x1b[?1;1002;1006;2004h\x1b[?25l\x1b[>1u\x1b[>4;2mtext\x1b]0;cut");
    let mut second = screen(10, 4, &first.repaint());
    assert_eq!(first.modes(), second.modes());
    second.feed(first.undo().as_bytes());
    assert_eq!((second.text(), second.cursor(), second.modes().kitty_flags()), ("$ vim".into(), (0, 1), 0));
    assert!(second.repaint().matches("\x1b[?").count() == 0 && second.modes().modify_other_keys == 0);
}

#[test]
fn a_resize_rewraps_and_the_cursor_stays_with_its_text() {
    let mut screen = screen(10, 4, "one\r\n0123日本e\u{301}89abc\r\n$ ");
    screen.resize(5, 4);
    assert_eq!((screen.text(), screen.cursor()), ("0123\n日本e\u{301}\n89abc\n$".into(), (2, 3)));
    screen.resize(20, 4);
    assert_eq!((screen.text(), screen.cursor()), ("one\n0123日本e\u{301}89abc\n$".into(), (2, 2)));
}

#[test]
fn blank_space_gives_way_except_in_tmux() {
    for (blank_space, text) in [(BlankSpace::GivesWay, "abcd\nef\ng\n$"), (BlankSpace::Stays, "g\n\n$")] {
        let mut screen = screen(10, 5, "abcdef\r\ng     \r\n$ ");
        screen.set_blank_space(blank_space);
        screen.resize(4, 5);
        assert_eq!(screen.text(), text);
    }
}

#[test]
fn only_the_main_screen_is_rewrapped_also_while_it_is_hidden() {
    let mut screen = screen(10, 3, "abcdefgh\x1b[?1049h\x1b[H12345678");
    screen.resize(5, 3);
    assert_eq!(screen.text(), "12345");
    screen.feed(b"\x1b[?1049l!");
    assert_eq!(screen.text(), "abcde\nfgh!");
}

#[test]
fn what_was_cleared_away_does_not_come_back() {
    let mut screen = screen(10, 2, "1\r\n2\r\n3\x1b[H\x1b[2Ja\r\nb\r\nc");
    screen.resize(10, 6);
    assert_eq!(screen.text(), "a\nb\nc");
}

#[test]
fn a_line_that_is_drawn_anew_after_a_resize_is_not_joined_to_its_old_start() {
    let mut screen = screen(10, 4, "$ abcdef");
    screen.resize(6, 4);
    screen.feed(b"\r\x1b[K$ abcd \r\x1b[Kef");
    assert_eq!(screen.before_cursor(), "$ abcdef");
}

#[test]
fn positions_hold_in_a_line_whose_start_has_left_the_history() {
    let mut screen = screen(80, 5, &"x".repeat(1_500_001));
    let before = screen.position();
    screen.feed("日本".repeat(300).as_bytes());
    screen.resize(33, 9);
    let rest = screen.transcript(before, Position::END);
    assert_eq!(rest, Excerpt { text: "日本".repeat(300), truncated: false });
    assert!(screen.transcript(Position::default(), before).truncated);
}

#[test]
fn a_repaint_keeps_wrapped_lines_and_a_pending_wrap() {
    let mut first = screen(10, 4, "abcd日本 12345");
    first.resize(5, 4);
    let mut second = screen(5, 4, &first.repaint());
    second.feed(b"6");
    assert_eq!(second.transcript(Position::default(), Position::END).text, "abcd日本 123456");
}

#[test]
fn an_emoji_and_its_skin_tone_are_one_character() {
    let screen = screen(10, 2, "👍🏽x 🏽");
    assert_eq!((screen.text().as_str(), screen.cursor()), ("👍🏽x 🏽", (6, 0)));
}

#[test]
fn text_after_a_malformed_sequence_is_read_like_any_other() {
    let mut screen = Screen::new(10, 2);
    screen.feed(b"\x1b[/3]a\x87b");
    assert_eq!(screen.text(), "a\u{fffd}b");
}

/// What a new viewer of this size has after it has caught up, with its scrollback brought back on screen.
fn all_that_a_viewer_gets(source: &Screen, height: u16) -> Screen {
    let output = Mirror::with_scrollback().catch_up(source);
    let mut viewer = screen(source.cols() as u16, source.height() as u16, &output);
    viewer.resize(source.cols() as u16, height);
    viewer
}

#[test]
fn styles_survive_the_history_whether_lines_are_skimmed_or_laid_out() {
    let line = "a\x1b[1;31mé界 \x1b[38:5:200mlong enough to wrap  \x1b[22m\r\nstill\x1b[m plain\r\n\r\n";
    let output = line.repeat(8) + "end";
    let tall = screen(12, 60, &output);
    let mut slow = Screen::new(12, 3);
    output.bytes().for_each(|byte| slow.feed(&[byte]));
    let visible = |screen: &Screen| {
        let cells = (0..screen.height()).flat_map(|y| screen.row(y).cells().to_vec());
        cells.filter(|cell| !cell.is_blank()).collect::<Vec<_>>()
    };
    for mut source in [screen(12, 3, &output), slow] {
        assert_eq!(visible(&all_that_a_viewer_gets(&source, 60)), visible(&tall));
        source.resize(7, 9);
        source.resize(12, 4);
        assert_eq!(visible(&all_that_a_viewer_gets(&source, 60)), visible(&tall));
    }
}

#[test]
fn old_lines_lose_their_colour_before_their_text_and_an_erased_scrollback_is_not_shown() {
    let mut source = screen(20, 3, &"\x1b[38;2;1;2;3mx\x1b[m\r\n".repeat(30_000));
    let output = Mirror::with_scrollback().catch_up(&source);
    assert_eq!(output.matches('x').count(), 30_000);
    assert!((5000..15_000).contains(&output.matches("2;1;2;3m").count()));
    source.feed(b"\x1b[H\x1b[2J\x1b[3Jnew");
    assert_eq!(all_that_a_viewer_gets(&source, 9).text(), "new");
}

#[test]
fn a_viewer_of_another_size_gets_what_fits_and_only_what_is_new() {
    let (mut source, mut mirror) = (screen(10, 4, "1\r\n2\r\n3\r\n4\r\n0123456789\r\n$"), Mirror::with_scrollback());
    let mut viewer = screen(5, 2, &mirror.fit(&source, 5, 2));
    assert_eq!((viewer.text(), viewer.cursor()), ("01234\n$".into(), (1, 1)));
    assert_eq!(mirror.fit(&source, 5, 2), "");
    source.feed(b"\r\n");
    viewer.feed(mirror.fit(&source, 5, 2).as_bytes());
    assert_eq!(viewer.transcript(Position::default(), Position::END).text.trim_end(), "1\n2\n3\n$");
}
