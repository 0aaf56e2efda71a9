//! What each escape sequence does. `vte` finds them; this gives them their meaning.

use super::{
    grid::{Cursor, Grid},
    modes::{Modes, Reports},
    status_traffic::StatusTraffic,
    tab_stops::TabStops,
};
use std::slice;
use vte::{Params, Perform};

pub struct Emulator {
    pub grid: Grid,
    pub modes: Modes,
    pub reports: Reports,
    pub status_traffic: StatusTraffic,
    /// True once the parser is known to be between sequences.
    pub at_ground: bool,
    /// The last sequence was `ESC k`, which begins a window's name for tmux and screen.
    pub has_begun_title: bool,
    /// Answers to queries, for the program; `None` while a real terminal gives them.
    pub answers: Option<String>,
}

impl Perform for Emulator {
    fn print(&mut self, ch: char) {
        self.at_ground = true;
        self.grid.print(ch);
    }

    fn execute(&mut self, byte: u8) {
        self.at_ground = matches!(byte, super::CAN | super::SUB);
        self.grid.control(byte);
    }

    fn osc_dispatch(&mut self, params: &[&[u8]], bell_terminated: bool) {
        self.reports.osc(params);
        self.status_traffic.osc(params, bell_terminated);
        self.answer_osc(params, bell_terminated);
        self.at_ground = bell_terminated;
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _ignore: bool, byte: u8) {
        self.at_ground = true;
        let grid = &mut self.grid;
        match (intermediates, byte) {
            ([], b'7') => grid.saved = grid.cursor,
            ([], b'8') => grid.restore_cursor(grid.saved),
            ([], b'D') => grid.line_feed(),
            ([], b'E') => {
                grid.cursor.x = 0;
                grid.line_feed();
            }
            ([], b'H') => grid.tab_stops.set(grid.column(), true),
            ([], b'=' | b'>') => self.modes.application_keypad = byte == b'=',
            ([], b'k') => self.has_begun_title = true,
            ([b'#'], b'8') => grid.fill_with_e(),
            ([], b'M') => grid.reverse_line_feed(),
            ([], b'c') => {
                grid.show_alternate(false);
                grid.cursor = Cursor::default();
                grid.clear();
                grid.tab_stops = TabStops::default();
                self.modes = Modes::default();
                self.reports.forget();
                self.soft_reset();
            }
            (&[slot @ (b'(' | b')')], name) => grid.cursor.charsets.designate(slot, name),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], ignore: bool, action: char) {
        self.at_ground = true;
        if ignore {
            return;
        }
        if action == 'm' && intermediates.is_empty() {
            return self.grid.cursor.style.apply(params.iter());
        }
        let mut values = params.iter().map(|param| param[0]);
        let (first, second) = (values.next().unwrap_or(0), values.next().unwrap_or(0));
        if matches!(action, 'c' | 'n' | 'p' | 'q' | 't') {
            self.answer_csi(intermediates, action, first);
        }
        match (intermediates, action) {
            ([], 'c') if first == 0 => self.status_traffic.fenced = true,
            ([], _) => self.edit(action, first.into(), second.into()),
            ([b'?'], 'h' | 'l') => params.iter().for_each(|param| self.set_mode(param[0], action == 'h')),
            ([b'?'], 'J' | 'K') => self.grid.erase_unprotected(first.into(), action == 'J'),
            ([b'"'], 'q') => self.grid.cursor.style.protect(first == 1),
            ([b'>'], 'm') if first == 4 || first == 0 => self.modes.modify_other_keys = second,
            (&[operator @ (b'>' | b'<' | b'=')], 'u') => self.modes.change_kitty(operator, first, second),
            ([b' '], 'q') => self.modes.cursor_shape = first,
            ([b'!'], 'p') => self.soft_reset(),
            _ => {}
        }
    }

    fn terminated(&self) -> bool {
        self.at_ground
    }
}

impl Emulator {
    /// Carries out the sequence that `bytes` start with, if it is a whole one that only moves, erases or styles, and
    /// returns its length. A repaint is little else, and `vte` takes three times as long over these.
    pub fn take_simple(&mut self, bytes: &[u8]) -> Option<usize> {
        let (mut values, mut rest) = ([0_u16; 16], bytes.strip_prefix(b"\x1b[")?);
        for last in 0..values.len() {
            let (value, after) = short_number(rest);
            values[last] = value;
            let (&end, after) = after.split_first()?;
            rest = after;
            match end {
                b';' => continue,
                b'm' => self.grid.cursor.style.apply(values[..=last].iter().map(slice::from_ref)),
                b'A'..=b'Z' => self.edit(end.into(), values[0].into(), values[1].into()),
                _ => return None,
            }
            return Some(bytes.len() - rest.len());
        }
        None
    }

    fn edit(&mut self, action: char, first: usize, second: usize) {
        let grid = &mut self.grid;
        let (count, x, y, cols) = (first.max(1), grid.column(), grid.cursor.y, grid.cols);
        match action {
            'A' => grid.move_rows(-(count as isize)),
            'B' | 'e' => grid.move_rows(count as isize),
            'C' | 'a' => grid.cursor.x = (x + count).min(cols - 1),
            'D' => grid.cursor.x = x.saturating_sub(count),
            'E' | 'F' => {
                grid.move_rows(if action == 'E' { count as isize } else { -(count as isize) });
                grid.cursor.x = 0;
            }
            'G' | '`' => grid.cursor.x = count.min(cols) - 1,
            'H' | 'f' => grid.move_to(second.max(1) - 1, count - 1),
            'd' => grid.move_to(x, count - 1),
            'I' => grid.cursor.x = grid.tab_stops.after(x, count, cols - 1),
            'Z' => grid.cursor.x = grid.tab_stops.before(x, count),
            'g' if first == 0 => grid.tab_stops.set(x, false),
            'g' if first == 3 => grid.tab_stops.clear(cols),
            'J' => grid.erase_screen(first),
            'K' => grid.erase_line(first),
            'L' => grid.insert_rows(y, count),
            'M' => grid.delete_rows(y, count),
            'S' => grid.scroll_up(count),
            'T' => grid.insert_rows(grid.region.start, count),
            '@' => grid.row().insert_blanks(x, count.min(cols), cols),
            'P' => grid.row().delete(x, count),
            'X' => grid.rows[y].erase(x..cols.min(x + count), grid.cursor.style.erased()),
            'b' => (0..count.min(cols)).for_each(|_| grid.print(grid.last_char)),
            'h' | 'l' if first == 4 => grid.insert = action == 'h',
            'r' => {
                let end = if second == 0 { grid.rows.len() } else { second.min(grid.rows.len()) };
                if count < end {
                    grid.region = count - 1..end;
                    grid.move_to(0, 0);
                }
            }
            's' => grid.saved = grid.cursor,
            'u' => grid.restore_cursor(grid.saved),
            _ => {}
        }
    }

    fn set_mode(&mut self, mode: u16, on: bool) {
        match mode {
            // The width is the window's to decide, so only the side effects of 80 or 132 columns apply.
            3 => self.grid.start_afresh(),
            6 => {
                self.grid.origin = on;
                self.grid.move_to(0, 0);
            }
            7 => self.grid.autowrap = on,
            47 | 1047 | 1049 => {
                self.grid.show_alternate(on);
                self.modes.alt_screen = on;
            }
            _ => self.modes.set(mode, on),
        }
    }

    fn soft_reset(&mut self) {
        let grid = &mut self.grid;
        (grid.autowrap, grid.insert, grid.origin) = (true, false, false);
        grid.region = 0..grid.rows.len();
        grid.cursor = Cursor { x: grid.cursor.x, y: grid.cursor.y, ..Cursor::default() };
        (self.modes.cursor_hidden, self.modes.application_cursor) = (false, false);
    }
}

/// The number that up to four digits at the start of `bytes` make, and what follows them.
fn short_number(mut bytes: &[u8]) -> (u16, &[u8]) {
    let mut value = 0;
    for _ in 0..4 {
        let [digit @ b'0'..=b'9', rest @ ..] = bytes else { break };
        (value, bytes) = (value * 10 + u16::from(digit - b'0'), rest);
    }
    (value, bytes)
}
